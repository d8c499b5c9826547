package storetest

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Contents returns every file under a data folder, by path. What a running store removes meanwhile is left out.
func Contents(t testing.TB, dir string) map[string][]byte {
	t.Helper()
	require.DirExists(t, dir)
	files := map[string][]byte{}
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { // which fails only if this does
		if content, err := os.ReadFile(path); err == nil { //nolint:gosec // it is the test's own folder
			files[path] = content
		}
		return nil
	})
	return files
}

// Holds reports whether any file under a data folder has some bytes in it.
func Holds[T string | []byte](t testing.TB, dir string, wanted T) bool {
	t.Helper()
	for _, content := range Contents(t, dir) {
		if bytes.Contains(content, []byte(wanted)) {
			return true
		}
	}
	return false
}
