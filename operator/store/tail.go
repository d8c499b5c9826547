package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// livePrefix is where the server repeats each entry of Logs once it is stored.
const livePrefix = "porthole.live."

// tailPoll is how long a tail trusts silence: a repeated entry is lost when a connection drops.
const tailPoll = 2 * time.Second

// Tail reads one key of Logs from its beginning, and then as it grows. One goroutine may use it.
type Tail struct {
	table  *Table
	key    string
	sub    *nats.Subscription
	cursor Rev
	behind bool // the table may hold entries that the subscription will not bring
}

// Tail begins to follow a key of Logs, which need not exist yet. The caller closes it.
func (s *Store) Tail(key string) (*Tail, error) {
	sub, err := s.conn.SubscribeSync(livePrefix + key)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return &Tail{table: s.Logs, key: key, sub: sub, behind: true}, nil
}

// Whisper sends data to whoever is following a key of Logs now, and does not store it.
func (s *Store) Whisper(key string, data []byte) {
	_ = s.conn.Publish(livePrefix+key, data) // a whisper may be lost
}

// Next waits for the next entry, or for a whisper, which has no Rev. It returns ErrNotFound once the key has
// been empty for a while. After ErrUnavailable it may be called again.
func (t *Tail) Next(ctx context.Context) (Entry, error) {
	for {
		// What has arrived comes first, so that a whisper keeps its place among the entries.
		if waiting, _, _ := t.sub.Pending(); t.behind && waiting == 0 {
			entry, err := t.table.Next(ctx, t.key, t.cursor)
			if waiting, _, _ := t.sub.Pending(); waiting > 0 {
				continue
			}
			if err == nil {
				t.cursor = entry.Rev
			}
			if !errors.Is(err, ErrNotFound) {
				return entry, err
			}
			t.behind = false
		}
		if entry, ok, err := t.listen(ctx); ok || err != nil {
			return entry, err
		}
	}
}

// listen takes one message from the subscription, and reports whether it is the next thing to return.
func (t *Tail) listen(ctx context.Context) (Entry, bool, error) {
	pollCtx, cancel := context.WithTimeout(ctx, tailPoll)
	defer cancel()
	message, err := t.sub.NextMsgWithContext(pollCtx)
	if err != nil {
		last, err := t.table.Last(ctx, t.key)
		t.behind = t.behind || last.Rev > t.cursor
		return Entry{}, false, err
	}
	rev, _ := strconv.ParseUint(message.Header.Get(jetstream.SequenceHeader), 10, 64)
	previous, _ := strconv.ParseUint(message.Header.Get(jetstream.LastSequenceHeader), 10, 64)
	entry := Entry{Key: t.key, Rev: Rev(rev), Data: message.Data}
	switch {
	case rev == 0:
		return entry, true, nil
	case Rev(previous) == t.cursor:
		t.cursor = entry.Rev
		return entry, true, nil
	}
	t.behind = t.behind || entry.Rev > t.cursor
	return Entry{}, false, nil
}

// Close stops following.
func (t *Tail) Close() {
	_ = t.sub.Unsubscribe() // it fails only when the connection has closed
}
