package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
)

// embedded is a NATS server inside the process, and its folder.
type embedded struct {
	*folder
	log    zerolog.Logger
	server atomic.Pointer[server.Server]
	// broken says that a write to the disk has failed since the server started.
	broken      atomic.Bool
	mending     sync.WaitGroup
	stopMending func()
}

// startEmbedded takes the data folder and connects to a server on it. It fills in a missing secret key.
func (s *Store) startEmbedded(config *Config) (err error) {
	taken, err := takeFolder(config.Dir)
	if err != nil {
		return err
	}
	e := &embedded{folder: taken, log: config.Log}
	s.embedded = e
	if config.SecretKey == "" {
		if config.SecretKey, err = e.keep("secret-key", rand.Text()+rand.Text()); err != nil {
			return err
		}
	}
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
	e.release()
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
