// Package store keeps Porthole's data in NATS JetStream, inside the process or on a cluster, and carries
// messages between nodes. It offers logs with compare-and-swap, seekable blobs and sealed collections.
//
// It knows nothing of runs, browsers or HTTP. Every entry is read from its stream's leader, so it sees each
// write that has been acknowledged, and nothing here creates a consumer.
package store

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

var (
	// ErrNotFound means that nothing is stored under a key.
	ErrNotFound = errors.New("not found")
	// ErrConflict means that a compare-and-swap lost to another write.
	ErrConflict = errors.New("changed by another writer")
	// ErrUnavailable wraps a failure of the store itself. A write that ends in it may have been stored.
	ErrUnavailable = errors.New("the store is unavailable")
)

// openTimeout leaves a cluster that was started at the same moment time to elect its leaders.
const openTimeout = 30 * time.Second

// Config says where the data is.
type Config struct {
	// Dir is the data folder of the embedded server. It is not used with a URL.
	Dir string
	// URL lists external NATS servers, with commas between.
	URL string
	// Replicas is how many servers hold each stream. It raises their number, and never lowers it.
	Replicas int
	// SecretKey seals credentials and signs links. Without a URL it may be empty: one is then kept in Dir.
	SecretKey string
	Log       zerolog.Logger
}

// Store is an open store. It is safe for concurrent use.
type Store struct {
	// Logs holds one log for each run. It is the one table that can be followed.
	Logs *Table
	// Index holds long lists under few keys.
	Index *Table
	// Work holds one value for each key: small notes of what is still to be done.
	Work *Table
	// Files holds blobs.
	Files *Table

	sealed   *Table // the heads of collections' items, apart so that erasing one rewrites little
	meta     *Table
	conn     *nats.Conn
	js       jetstream.JetStream
	embedded *embedded // nil on a cluster
	keys     keyring
	log      zerolog.Logger
	refusal  atomic.Pointer[refusal]
}

// refusal is a write that a server turned down, as it does when it is out of space.
type refusal struct {
	err error
	at  time.Time
}

// Open starts the embedded server, or connects to the external ones, and makes whatever is missing.
// It refuses a store of a newer format, or one sealed with another key, without changing it.
func Open(ctx context.Context, config Config) (*Store, error) {
	s := &Store{log: config.Log}
	if err := s.open(ctx, config); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Store) open(ctx context.Context, config Config) (err error) {
	switch {
	case config.URL != "" && config.SecretKey == "":
		return errors.New("--nats-url needs --secret-key, the same on every node; make one with: openssl rand -hex 32")
	case config.SecretKey != "" && len(config.SecretKey) < shortestKey:
		return fmt.Errorf("--secret-key needs at least %d characters; make one with: openssl rand -hex 32", shortestKey)
	case config.URL == "" && config.Replicas > 1:
		return errors.New("--replicas needs --nats-url: the embedded store is one server")
	}
	if config.URL == "" {
		err = s.startEmbedded(&config)
	} else {
		err = s.connect(config.URL)
	}
	if err != nil {
		return err
	}
	s.keys = newKeyring(config.SecretKey)
	if s.js, err = jetstream.New(s.conn); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	return s.openTables(ctx, max(config.Replicas, 1))
}

func (s *Store) connect(url string) (err error) {
	s.conn, err = nats.Connect(url,
		nats.Name("porthole"),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250*time.Millisecond),
		// A write that was reported as failed must not be sent later from a buffer.
		nats.ReconnectBufSize(-1),
		// A server that went silent is left well within a run's lease.
		nats.PingInterval(2*time.Second),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				s.log.Warn().Err(err).Msg("lost the connection to NATS")
			}
		}),
		nats.ReconnectHandler(func(conn *nats.Conn) {
			s.log.Info().Str("server", conn.ConnectedAddr()).Msg("connected to NATS again")
		}),
		nats.ErrorHandler(s.logTrouble),
	)
	if err != nil {
		return fmt.Errorf("cannot connect to --nats-url: %w", err)
	}
	if limit := s.conn.MaxPayload(); limit < 1<<20 {
		return fmt.Errorf("the NATS server's max_payload is %d bytes; Porthole needs the default, 1 MiB", limit)
	}
	return nil
}

func (s *Store) logTrouble(_ *nats.Conn, _ *nats.Subscription, err error) {
	if !errors.Is(err, nats.ErrSlowConsumer) { // a follower reads what it missed from the table
		s.log.Warn().Err(err).Msg("NATS reported an error")
	}
}

// Embedded reports whether this process is the store's only user.
func (s *Store) Embedded() bool { return s.embedded != nil }

// Copied returns when the data folder was last found to be a copy, such as a restored backup, or else zero.
// Work that was waiting in it then may have been done from the original.
func (s *Store) Copied() time.Time {
	if !s.Embedded() {
		return time.Time{}
	}
	return s.embedded.copied
}

// Servers returns the URLs of the external servers that are known so far.
func (s *Store) Servers() []string {
	if s.Embedded() {
		return nil
	}
	return s.conn.Servers()
}

// Ready says why the store cannot take new work, or returns nil.
func (s *Store) Ready() error {
	if !s.conn.IsConnected() {
		return fmt.Errorf("%w: no connection to NATS", ErrUnavailable)
	}
	if last := s.refusal.Load(); last != nil && time.Since(last.at) < 10*time.Second {
		return last.err
	}
	if s.Room() == Full {
		return fmt.Errorf("%w: its disk is nearly full; free some space, delete runs or shorten --retention", ErrUnavailable)
	}
	if s.Embedded() && s.embedded.broken.Load() {
		return fmt.Errorf("%w: a write to its disk failed; the log says why", ErrUnavailable)
	}
	return nil
}

// noteWrite returns a write's error, and lets Ready report it for a while if a server is out of space.
func (s *Store) noteWrite(err error) error {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok && outOfSpace(api) {
		s.refusal.Store(&refusal{err, time.Now()})
	}
	return err
}

// Closed reports whether the connection has ended for good, so that waiting for the store is of no use.
func (s *Store) Closed() bool { return s.conn.IsClosed() }

// Close ends the connection and stops the embedded server. Closing twice is fine.
func (s *Store) Close() {
	if s.conn != nil {
		s.conn.Close()
	}
	if s.embedded != nil {
		s.embedded.stop()
	}
}
