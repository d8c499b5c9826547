// Package scratch makes temporary folders that do not outlast a killed process for long: the next Sweep, by any
// process of the same user, removes them. It knows nothing of what they hold.
package scratch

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
	// folderPrefix is short because Chromium puts a socket, whose path is bounded, in its folder.
	folderPrefix = "porthole-t"
	lockFile     = "owner.lock"
	// tenancyFile is locked by a child process, which writes in the folder for a moment after its owner is killed.
	tenancyFile = "tenant.lock"
)

// Folder is a temporary folder, locked for as long as its owner lives.
type Folder struct {
	Path string
	lock *flock.Flock
}

// New makes a folder that only this user can open. The caller must Remove it.
func New() (*Folder, error) {
	path, err := os.MkdirTemp("", folderPrefix)
	if err != nil {
		return nil, err
	}
	// The lock takes its name only once it is held, so that a sweep never finds it free.
	unnamed := filepath.Join(path, "new.lock")
	f := &Folder{Path: path, lock: flock.New(unnamed)}
	if err = f.lock.Lock(); err == nil {
		err = os.Rename(unnamed, filepath.Join(path, lockFile))
	}
	if err != nil {
		f.Remove()
		return nil, err
	}
	return f, nil
}

// Let returns a locked file for a child process to inherit. The caller closes its own copy.
func (f *Folder) Let() (*os.File, error) {
	file, err := os.Create(filepath.Join(f.Path, tenancyFile))
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Remove tries for a while, since a process that is dying can still add a file.
func (f *Folder) Remove() {
	_, _ = backoff.Retry(context.Background(), func() (any, error) { return nil, f.removeOnce() },
		backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxTries(200))
	_ = f.lock.Close()
}

// removeOnce takes the lock last, so that a sweep finds what a kill in between leaves.
func (f *Folder) removeOnce() error {
	entries, _ := os.ReadDir(f.Path) // RemoveAll reports whatever is wrong
	for _, entry := range entries {
		if entry.Name() == lockFile {
			continue
		}
		if err := os.RemoveAll(filepath.Join(f.Path, entry.Name())); err != nil {
			return err
		}
	}
	return os.RemoveAll(f.Path)
}

// Sweep removes the folders whose owners were killed. It waits for their children that are still exiting,
// until ctx ends.
func Sweep(ctx context.Context) {
	locks, _ := filepath.Glob(filepath.Join(os.TempDir(), folderPrefix+"*", lockFile))
	var sweeps sync.WaitGroup
	for _, path := range locks {
		f := &Folder{Path: filepath.Dir(path), lock: flock.New(path, flock.SetFlag(os.O_RDONLY))}
		if free, _ := f.lock.TryLock(); free {
			sweeps.Go(func() { f.removeOnceVacated(ctx) })
		}
	}
	sweeps.Wait()
}

func (f *Folder) removeOnceVacated(ctx context.Context) {
	tenancy := flock.New(filepath.Join(f.Path, tenancyFile), flock.SetFlag(os.O_RDONLY))
	defer tenancy.Close()
	defer f.lock.Close()
	vacated, err := tenancy.TryLock()
	if !vacated && err == nil {
		vacated, err = tenancy.TryLockContext(ctx, 20*time.Millisecond)
	}
	if vacated || errors.Is(err, fs.ErrNotExist) {
		f.Remove()
	}
}
