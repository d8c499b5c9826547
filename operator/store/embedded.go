package store

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
)

// embedded is a NATS server inside the process, and the lock on its folder.
type embedded struct {
	dir    string
	lock   *flock.Flock
	server *server.Server
}

// startEmbedded takes the data folder and connects to a server on it. It fills in a missing secret key.
func (s *Store) startEmbedded(config *Config) (err error) {
	if s.embedded, err = takeFolder(config.Dir); err != nil {
		return err
	}
	if config.SecretKey == "" {
		if config.SecretKey, err = s.embedded.keep("secret-key", rand.Text()+rand.Text()); err != nil {
			return err
		}
	}
	srv, err := server.NewServer(&server.Options{
		DontListen: true,
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   config.Dir,
		SyncAlways: true,
		// The server's own limit would be fixed from the space that is free now. Room watches the disk instead.
		JetStreamMaxStore:      1 << 60,
		DisableJetStreamBanner: true,
	})
	if err != nil {
		return fmt.Errorf("cannot start the store: %w", err)
	}
	s.embedded.server = srv
	srv.SetLogger(serverLog{config.Log}, false, false)
	srv.Start()
	if !srv.JetStreamEnabled() {
		return fmt.Errorf("cannot start the store in %s; the log says why", config.Dir)
	}
	s.conn, err = nats.Connect("", nats.InProcessServer(srv), nats.MaxReconnects(-1), nats.ErrorHandler(s.logTrouble))
	return err
}

// takeFolder makes dir private and locks it, unless it holds a newer format.
func takeFolder(dir string) (*embedded, error) {
	if dir == "" {
		return nil, errors.New("the store needs --data-dir or --nats-url")
	}
	if found, err := os.ReadFile(filepath.Join(dir, "format")); err == nil {
		version, err := strconv.Atoi(string(bytes.TrimSpace(found)))
		if err != nil {
			return nil, fmt.Errorf("%s is not a Porthole data folder: its file \"format\" holds no number", dir)
		}
		if err := checkFormat(version); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return nil, fmt.Errorf("cannot use --data-dir: %w", err)
	}
	e := &embedded{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if locked, err := e.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot lock --data-dir: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("the data folder %s is in use: another Porthole process holds its lock; stop that one, or give another --data-dir", dir)
	}
	_, err := e.keep("format", strconv.Itoa(format))
	return e, err
}

// keep returns the line in a file of the folder, which it first makes with initial if there is none.
func (e *embedded) keep(name, initial string) (string, error) {
	path := filepath.Join(e.dir, name)
	found, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(found)), err
	}
	// A crash must leave the whole file or none.
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(initial + "\n")
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	return initial, os.Rename(file.Name(), path)
}

func (e *embedded) stop() {
	if e.server != nil {
		e.server.Shutdown()
		e.server.WaitForShutdown()
	}
	_ = e.lock.Unlock() // the lock goes with the process in any case
}

// serverLog passes on what the embedded server has to say about trouble.
type serverLog struct{ log zerolog.Logger }

func (serverLog) Noticef(string, ...any) {}
func (serverLog) Debugf(string, ...any)  {}
func (serverLog) Tracef(string, ...any)  {}

func (l serverLog) Warnf(format string, v ...any)  { l.log.Warn().Msgf("store: "+format, v...) }
func (l serverLog) Errorf(format string, v ...any) { l.log.Error().Msgf("store: "+format, v...) }
func (l serverLog) Fatalf(format string, v ...any) { l.Errorf(format, v...) }
