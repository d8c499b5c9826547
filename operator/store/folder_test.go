package store_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/operator/store"
	"porthole/operator/store/storetest"
)

func TestASharedFolderIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Chmod(dir, 0o777|os.ModeSticky))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "theirs"), nil, 0o600))
	for _, unusable := range []string{dir, filepath.Join(dir, "theirs", "data")} {
		_, err := store.Open(t.Context(), store.Config{Dir: unusable})
		assert.ErrorContains(t, err, "name another with --data-dir")
	}
	info, err := os.Stat(dir)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o777), info.Mode().Perm())
}

func TestACopyOfAFolderIsKnownForOne(t *testing.T) {
	copied := func(dir string) time.Time {
		s := storetest.Open(t, store.Config{Dir: dir})
		defer s.Close()
		return s.Copied()
	}
	first, moved, backup := t.TempDir(), filepath.Join(t.TempDir(), "moved"), t.TempDir()
	assert.Zero(t, copied(first))
	require.NoError(t, os.CopyFS(backup, os.DirFS(first)))
	require.NoError(t, os.Rename(first, moved))
	assert.Zero(t, copied(moved), "a restart and a new name make no copy")

	old, err := os.ReadFile(filepath.Join(backup, "origin"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(moved, "origin"), old, 0o600))
	assert.NotZero(t, copied(moved), "a restore over the files that are there")

	found := copied(backup)
	assert.NotZero(t, found)
	assert.True(t, found.Equal(copied(backup)), "it is remembered")
}
