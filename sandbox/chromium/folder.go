package chromium

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/gofrs/flock"
)

const (
	// folderPrefix is short because Chromium puts a socket, whose path is bounded, in the folder.
	folderPrefix = "porthole-b"
	lockFile     = "owner.lock"
)

// folder is a temporary folder, locked for as long as its owner lives.
type folder struct {
	path string
	lock *flock.Flock
}

func newFolder() (*folder, error) {
	path, err := os.MkdirTemp("", folderPrefix)
	if err != nil {
		return nil, err
	}
	// The lock takes its name only once it is held, so that a sweep never finds it free.
	unnamed := filepath.Join(path, "new.lock")
	f := &folder{path: path, lock: flock.New(unnamed)}
	if err = f.lock.Lock(); err == nil {
		err = os.Rename(unnamed, filepath.Join(path, lockFile))
	}
	if err != nil {
		f.remove()
		return nil, err
	}
	return f, nil
}

// remove tries for a while, since a helper that is dying can still add a file.
func (f *folder) remove() {
	_, _ = backoff.Retry(context.Background(), func() (any, error) { return nil, os.RemoveAll(f.path) },
		backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxTries(200))
	_ = f.lock.Close()
}

// Sweep removes the folders of browsers whose service was killed.
func Sweep() {
	locks, _ := filepath.Glob(filepath.Join(os.TempDir(), folderPrefix+"*", lockFile))
	for _, path := range locks {
		lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
		if free, _ := lock.TryLock(); free {
			(&folder{path: filepath.Dir(path), lock: lock}).remove()
		}
	}
}
