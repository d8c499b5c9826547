package chromium

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/gofrs/flock"
)

const (
	// folderPrefix is short because Chromium puts a socket, whose path is bounded, in the folder.
	folderPrefix = "porthole-b"
	lockFile     = "owner.lock"
	// tenancyFile is locked by the browser itself, which writes in the folder for a moment after its owner is killed.
	tenancyFile = "browser.lock"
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

// let returns a locked file for the browser to inherit. The caller closes its own copy.
func (f *folder) let() (*os.File, error) {
	file, err := os.Create(filepath.Join(f.path, tenancyFile))
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// remove tries for a while, since a helper that is dying can still add a file.
func (f *folder) remove() {
	_, _ = backoff.Retry(context.Background(), func() (any, error) { return nil, f.removeOnce() },
		backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxTries(200))
	_ = f.lock.Close()
}

// removeOnce takes the lock last, so that a sweep finds what a kill in between leaves.
func (f *folder) removeOnce() error {
	entries, _ := os.ReadDir(f.path) // RemoveAll reports whatever is wrong
	for _, entry := range entries {
		if entry.Name() == lockFile {
			continue
		}
		if err := os.RemoveAll(filepath.Join(f.path, entry.Name())); err != nil {
			return err
		}
	}
	return os.RemoveAll(f.path)
}

// Sweep removes the folders of browsers whose service was killed. It waits for those that are still exiting,
// until ctx ends.
func Sweep(ctx context.Context) {
	locks, _ := filepath.Glob(filepath.Join(os.TempDir(), folderPrefix+"*", lockFile))
	var sweeps sync.WaitGroup
	for _, path := range locks {
		f := &folder{path: filepath.Dir(path), lock: flock.New(path, flock.SetFlag(os.O_RDONLY))}
		if free, _ := f.lock.TryLock(); free {
			sweeps.Go(func() { f.removeOnceVacated(ctx) })
		}
	}
	sweeps.Wait()
}

func (f *folder) removeOnceVacated(ctx context.Context) {
	tenancy := flock.New(filepath.Join(f.path, tenancyFile), flock.SetFlag(os.O_RDONLY))
	defer tenancy.Close()
	defer f.lock.Close()
	vacated, err := tenancy.TryLock()
	if !vacated && err == nil {
		vacated, err = tenancy.TryLockContext(ctx, 20*time.Millisecond)
	}
	if vacated || errors.Is(err, fs.ErrNotExist) {
		f.remove()
	}
}
