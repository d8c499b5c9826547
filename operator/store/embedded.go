package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
)

// embedded is a NATS server inside the process, and the lock on its folder.
type embedded struct {
	dir    string
	lock   *flock.Flock
	log    zerolog.Logger
	server atomic.Pointer[server.Server]
	// broken says that a write to the disk has failed since the server started.
	broken      atomic.Bool
	mending     sync.WaitGroup
	stopMending func()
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
	e := s.embedded
	e.log = config.Log
	if err := e.serve(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	e.stopMending = cancel
	e.mending.Go(func() { s.mend(ctx) })
	s.conn, err = nats.Connect("", nats.InProcessServer(e), nats.ErrorHandler(s.logTrouble),
		nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond), nats.ReconnectBufSize(-1))
	return err
}

// serve starts a server on the folder, in place of the one before.
func (e *embedded) serve() error {
	e.shutDown()
	srv, err := server.NewServer(&server.Options{
		DontListen: true,
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   e.dir,
		SyncAlways: true,
		// The server's own limit would be fixed from the space that is free now. Room watches the disk instead.
		JetStreamMaxStore:      1 << 60,
		DisableJetStreamBanner: true,
		// Since every write is synced, this is only how often the room of deleted entries is given back.
		SyncInterval: 5 * time.Second,
	})
	if err != nil {
		return fmt.Errorf("cannot start the store: %w", err)
	}
	e.broken.Store(false)
	srv.SetLogger(serverLog{e.log, &e.broken}, false, false)
	srv.Start()
	e.server.Store(srv)
	if !srv.JetStreamEnabled() {
		return fmt.Errorf("cannot start the store in %s; the log says why", e.dir)
	}
	return nil
}

// InProcessConn connects to whichever server is running now.
func (e *embedded) InProcessConn() (net.Conn, error) {
	srv := e.server.Load()
	if !srv.Running() {
		return nil, nats.ErrNoServers
	}
	return srv.InProcessConn()
}

// mend starts the server again when the disk has room after a failed write. Until then it would take no other.
func (s *Store) mend(ctx context.Context) {
	e, looks := s.embedded, time.NewTicker(time.Second)
	defer looks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-looks.C:
		}
		if !e.broken.Load() || s.Room() == Full {
			continue
		}
		e.log.Warn().Msg("opening the store again after a failed write")
		if err := e.serve(); err != nil {
			e.broken.Store(true)
			e.log.Error().Err(err).Msg("could not open the store again")
		}
	}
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

func (e *embedded) shutDown() {
	if srv := e.server.Load(); srv != nil {
		srv.Shutdown()
		srv.WaitForShutdown()
	}
}

func (e *embedded) stop() {
	if e.stopMending != nil {
		e.stopMending()
		e.mending.Wait()
	}
	e.shutDown()
	_ = e.lock.Unlock() // the lock goes with the process in any case
}

// serverLog passes on what the embedded server has to say about trouble.
// It tells of a failed write in no other way: the writer gets no answer.
type serverLog struct {
	log    zerolog.Logger
	broken *atomic.Bool
}

func (serverLog) Noticef(string, ...any) {}
func (serverLog) Debugf(string, ...any)  {}
func (serverLog) Tracef(string, ...any)  {}

func (l serverLog) Warnf(format string, v ...any)  { l.log.Warn().Msgf("store: "+format, v...) }
func (l serverLog) Fatalf(format string, v ...any) { l.Errorf(format, v...) }

func (l serverLog) Errorf(format string, v ...any) {
	message := fmt.Sprintf(format, v...)
	if strings.Contains(message, "write error") || strings.Contains(message, syscall.ENOSPC.Error()) {
		l.broken.Store(true)
	}
	l.log.Error().Msg("store: " + message)
}
