package store_test

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"porthole/internal/await"
	"porthole/operator/store"
	"porthole/operator/store/storetest"
)

func TestPurgedBytesLeaveTheDiskBesideOnesThatStay(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := storetest.Open(t, store.Config{Dir: dir})
	_, err := s.PutBlob(t.Context(), "profile", bytes.NewReader(make([]byte, 5000)))
	require.NoError(t, err)
	_, err = s.PutBlob(t.Context(), "run", bytes.NewReader(make([]byte, 10<<20)))
	require.NoError(t, err)
	require.NoError(t, s.Files.Purge(t.Context(), "run"))

	require.Eventually(t, func() bool {
		var used int64
		_ = filepath.Walk(dir, func(_ string, file fs.FileInfo, err error) error {
			if err == nil {
				used += file.Size()
			}
			return nil
		})
		return used < 1<<20
	}, await.Patience, 100*time.Millisecond)
}
