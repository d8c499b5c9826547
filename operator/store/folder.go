package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/djherbis/times"
	"github.com/gofrs/flock"
)

// folder is a data folder that this process has locked.
type folder struct {
	dir  string
	lock *flock.Flock
	// copied is when the folder was last found to be a copy.
	copied time.Time
}

// InFolder reports whether a folder holds an embedded store.
func InFolder(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "format"))
	return err == nil
}

// takeFolder makes dir private and locks it, unless it holds a newer format.
func takeFolder(dir string) (*folder, error) {
	if dir == "" {
		return nil, errors.New("the store needs --data-dir or --nats-url")
	}
	f := &folder{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if found, err := f.read("format"); err == nil {
		version, err := strconv.Atoi(found)
		if err != nil {
			return nil, fmt.Errorf("%s is not a Porthole data folder: its file \"format\" holds no number", dir)
		}
		if err := checkFormat(version); err != nil {
			return nil, err
		}
	}
	locked, err := false, makePrivate(dir)
	if err == nil {
		locked, err = f.lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the data folder %s (%w); name another with --data-dir", dir, err)
	}
	if !locked {
		return nil, fmt.Errorf("the data folder %s is in use: another Porthole process holds its lock; stop that one, or give another --data-dir", dir)
	}
	if _, err = f.keep("format", strconv.Itoa(format)); err == nil {
		err = f.noteOrigin()
	}
	if err != nil {
		f.release()
		return nil, err
	}
	return f, nil
}

func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if others, _ := os.ReadDir(dir); info.Mode()&fs.ModeSticky != 0 && len(others) > 0 && !InFolder(dir) {
		return errors.New("it is shared by all users, and Porthole needs a folder of its own")
	}
	// A volume that is lent to a group, as in Kubernetes, keeps its mode. Each thing in it is private.
	if err = os.Chmod(dir, 0o700); errors.Is(err, fs.ErrPermission) && info.Mode()&0o002 == 0 {
		return nil
	}
	return err
}

func (f *folder) release() {
	_ = f.lock.Unlock() // the lock goes with the process in any case
}

// read returns the line in one of the folder's files.
func (f *folder) read(name string) (string, error) {
	found, err := os.ReadFile(filepath.Join(f.dir, name))
	return strings.TrimSpace(string(found)), err
}

// keep is read for a file that it first makes with initial if there is none.
func (f *folder) keep(name, initial string) (string, error) {
	if found, err := f.read(name); !errors.Is(err, fs.ErrNotExist) {
		return found, err
	}
	return initial, f.replace(name, func(string) (string, error) { return initial, nil })
}

// replace makes a new file with the line that is given for its path. A crash leaves the whole file or the old one.
func (f *folder) replace(name string, line func(path string) (string, error)) error {
	path := filepath.Join(f.dir, name)
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return err
	}
	text, err := line(file.Name())
	if err == nil {
		_, err = file.WriteString(text + "\n")
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// origin is a file that says which file it is, and so is wrong in any copy. It is made anew at each start, or a
// restore that skips what has not changed would leave it right.
type origin struct {
	File   string    `json:"file"`
	Copied time.Time `json:"copied,omitzero"`
}

func (f *folder) noteOrigin() error {
	const name = "origin"
	if found, err := f.read(name); err == nil {
		var was origin
		is, err := identify(filepath.Join(f.dir, name))
		if err != nil {
			return err
		}
		if json.Unmarshal([]byte(found), &was) != nil || was.File != is {
			was.Copied = time.Now().UTC()
		}
		f.copied = was.Copied
	}
	err := f.replace(name, func(path string) (string, error) {
		is, err := identify(path)
		line, _ := json.Marshal(origin{is, f.copied}) // text and a time
		return string(line), err
	})
	if errors.Is(err, syscall.ENOSPC) { // a full disk must not keep the operator from deleting runs
		return nil
	}
	return err
}

// identify returns what no copy of a file has: its inode, and its birth in case the inode is used again.
func identify(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	identity := fmt.Sprint(info.Sys().(*syscall.Stat_t).Ino)
	if stamps, err := times.Stat(path); err == nil && stamps.HasBirthTime() {
		identity += fmt.Sprint(" ", stamps.BirthTime().UnixNano())
	}
	return identity, nil
}
