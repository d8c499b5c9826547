//go:build e2e || soak

// Package faults does to real processes what the world does: it kills them, stops them, fills their disks and takes
// their store away. Each test then checks that nothing accepted was lost, and that nothing was bought twice.
package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"porthole/cmd/porthole/portholetest"
)

// patience bounds every wait, generously.
const patience = 3 * time.Minute

// The programs under test.
var porthole, natsServer string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "faults")
	if err == nil {
		err = build(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, errors.Join(err, os.RemoveAll(dir)))
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	m.Run()
}

func build(dir string) (err error) {
	natsServer = filepath.Join(dir, "nats-server")
	if out, err := exec.Command("go", "build", "-ldflags=-w", "-o", natsServer, "github.com/nats-io/nats-server/v2").CombinedOutput(); err != nil {
		return fmt.Errorf("building nats-server: %w\n%s", err, out)
	}
	porthole, err = portholetest.Build(dir)
	return err
}

// eventually waits until check returns nil.
func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	require.NoError(t, retry(context.Background(), check), what)
}

// retry is eventually for any goroutine. It returns the last error if patience runs out.
func retry(ctx context.Context, try func() error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := try()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return err
		}
	}
}

// await returns what a channel gives next.
func await[T any](t *testing.T, what string, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(patience):
		require.FailNow(t, "waited in vain for "+what)
	}
	return value
}
