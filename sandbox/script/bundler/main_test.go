package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheBundlesAreFresh(t *testing.T) {
	all, err := bundles("..")
	require.NoError(t, err)
	for name, fresh := range all {
		kept, err := os.ReadFile(filepath.Join("..", name))
		require.NoError(t, err)
		if string(kept) != fresh {
			assert.Fail(t, name+" is stale: run go generate ./sandbox/script")
		}
	}
}
