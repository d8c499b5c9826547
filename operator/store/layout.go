package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

// format is the version of everything that is stored, by this package and by its users.
const format = 1

// mark is the first thing written to a store.
type mark struct {
	Format int `json:"format"`
	// KeyCheck is derived from the secret key, so that a node with another one is refused at once.
	KeyCheck []byte `json:"key_check"`
}

func checkFormat(found int) error {
	if found > format {
		return fmt.Errorf("the store has format %d and this Porthole reads format %d: upgrade Porthole; nothing was changed", found, format)
	}
	return nil
}

func (s *Store) openTables(ctx context.Context, replicas int) (err error) {
	if s.meta, err = s.openTable(ctx, "meta", jetstream.StreamConfig{Replicas: replicas}); err != nil {
		return err
	}
	if err := s.checkMark(ctx); err != nil {
		return err
	}
	tables := []struct {
		into   **Table
		name   string
		config jetstream.StreamConfig
	}{
		{&s.Logs, "logs", jetstream.StreamConfig{
			RePublish: &jetstream.RePublish{Source: "porthole.logs.>", Destination: livePrefix + ">"},
		}},
		{&s.Index, "index", jetstream.StreamConfig{}},
		{&s.Work, "work", jetstream.StreamConfig{MaxMsgsPerSubject: 1}},
		{&s.Files, "files", jetstream.StreamConfig{}},
		// A limit for each subject halves the size of the blocks that an erasure rewrites.
		{&s.sealed, "sealed", jetstream.StreamConfig{MaxMsgsPerSubject: 1000}},
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for _, table := range tables {
		group.Go(func() (err error) {
			table.config.Replicas = replicas
			if *table.into, err = s.openTable(groupCtx, table.name, table.config); err != nil {
				return err
			}
			return (*table.into).widen(groupCtx, replicas)
		})
	}
	group.Go(func() error { return s.meta.widen(groupCtx, replicas) })
	return group.Wait()
}

func (s *Store) openTable(ctx context.Context, name string, config jetstream.StreamConfig) (*Table, error) {
	t := &Table{store: s, prefix: "porthole." + name + "."}
	config.Name = "PORTHOLE_" + strings.ToUpper(name)
	config.Subjects = []string{t.prefix + ">"}
	// The server's own de-duplication is not used. At each start it reads again all that was written within this time.
	config.Duplicates = 100 * time.Millisecond // the least that it allows
	err := persist(ctx, openTimeout, func(ctx context.Context) (err error) {
		t.stream, err = s.js.Stream(ctx, config.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			t.stream, err = s.js.CreateStream(ctx, config)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot open the stream %s (is JetStream on, with %d or more servers?): %w", config.Name, config.Replicas, err)
	}
	return t, nil
}

// widen raises the number of a table's replicas.
func (t *Table) widen(ctx context.Context, replicas int) error {
	config := t.stream.CachedInfo().Config
	if config.Replicas >= replicas {
		return nil
	}
	config.Replicas = replicas
	if _, err := t.store.js.UpdateStream(ctx, config); err != nil {
		return fmt.Errorf("cannot give the stream %s %d replicas: %w", config.Name, replicas, err)
	}
	return nil
}

// checkMark marks a new store, and holds an old one to its mark.
func (s *Store) checkMark(ctx context.Context) error {
	const key = "mark"
	ours := mark{Format: format, KeyCheck: s.Key("check")}
	data, err := json.Marshal(ours)
	if err != nil {
		return err
	}
	if _, err := s.meta.Append(ctx, key, data, 0); !errors.Is(err, ErrConflict) {
		return err
	}
	entry, err := s.meta.Last(ctx, key)
	if err != nil {
		return err
	}
	var found mark
	if err := json.Unmarshal(entry.Data, &found); err != nil {
		return fmt.Errorf("the store's mark is damaged: %w", err)
	}
	if err := checkFormat(found.Format); err != nil {
		return err
	}
	if !bytes.Equal(found.KeyCheck, ours.KeyCheck) {
		return errors.New("the store was sealed with another --secret-key; give the one that it was made with")
	}
	return nil
}
