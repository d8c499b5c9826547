package scratch

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASweepWaitsForTheBrowserOfAKilledService(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	f, err := New()
	require.NoError(t, err)
	browser, err := f.Let()
	require.NoError(t, err)
	Sweep(t.Context())
	assert.DirExists(t, f.Path, "its owner lives")

	require.NoError(t, f.lock.Close())
	ended, end := context.WithCancel(t.Context())
	end()
	Sweep(ended)
	assert.DirExists(t, f.Path, "its browser would make it again, with no lock for a sweep to find")

	go browser.Close()
	Sweep(t.Context())
	assert.NoDirExists(t, f.Path)
}
