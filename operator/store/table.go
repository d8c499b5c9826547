package store

import (
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// MaxEntry is the most bytes that an entry holds. Larger things are blobs.
const MaxEntry = 512 << 10

// writeHeader identifies one call of Append, so that it can tell its own entry from a rival's.
const writeHeader = "Porthole-Write"

// Rev is the place of an entry in its table. Later entries have higher ones, and zero stands for none.
type Rev uint64

// Entry is one stored value.
type Entry struct {
	Key  string
	Rev  Rev
	Time time.Time
	Data []byte

	write string
}

// Table holds a list of entries for each key. A key has levels with dots between; in a pattern, * stands for
// one level and > for all the rest. The server keeps every key in memory, so many entries should share few keys.
type Table struct {
	store  *Store
	stream jetstream.Stream
	prefix string
}

// Append adds an entry if the key's last one is at after, and otherwise returns ErrConflict.
// However often it has to try, it adds at most one.
func (t *Table) Append(ctx context.Context, key string, data []byte, after Rev) (Rev, error) {
	return t.AppendAs(ctx, rand.Text(), key, data, after)
}

// AppendAs is Append under a name that no other write has. After ErrUnavailable it may be called again with
// the same name, and succeeds if the entry was stored the first time.
func (t *Table) AppendAs(ctx context.Context, name, key string, data []byte, after Rev) (rev Rev, err error) {
	err = persist(ctx, patience, func(ctx context.Context) error {
		message := &nats.Msg{Subject: t.prefix + key, Data: data, Header: nats.Header{writeHeader: {name}}}
		rev, err = t.publish(ctx, message, jetstream.WithExpectLastSequencePerSubject(uint64(after)))
		if api, ok := errors.AsType[*jetstream.APIError](err); !ok || api.ErrorCode != jetstream.JSErrCodeStreamWrongLastSequence {
			return err
		}
		next, err := t.Next(ctx, key, after)
		switch {
		case err == nil && next.write == name:
			rev = next.Rev
			return nil
		case err == nil, errors.Is(err, ErrNotFound):
			return ErrConflict
		}
		return err
	})
	return rev, t.store.noteWrite(err)
}

// Add adds an entry whatever came before. When it has to try again, it may leave a copy ahead of the one it returns.
func (t *Table) Add(ctx context.Context, key string, data []byte) (rev Rev, err error) {
	err = persist(ctx, patience, func(ctx context.Context) error {
		rev, err = t.publish(ctx, &nats.Msg{Subject: t.prefix + key, Data: data})
		return err
	})
	return rev, t.store.noteWrite(err)
}

func (t *Table) publish(ctx context.Context, message *nats.Msg, options ...jetstream.PublishOpt) (Rev, error) {
	ack, err := t.store.js.PublishMsg(ctx, message, append(options, jetstream.WithRetryAttempts(0))...)
	if err != nil {
		return 0, err
	}
	return Rev(ack.Sequence), nil
}

// At returns the entry at rev.
func (t *Table) At(ctx context.Context, rev Rev) (Entry, error) {
	return t.read(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return t.stream.GetMsg(ctx, uint64(rev))
	})
}

// Last returns a key's newest entry.
func (t *Table) Last(ctx context.Context, key string) (Entry, error) {
	return t.read(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return t.stream.GetLastMsgForSubject(ctx, t.prefix+key)
	})
}

// Next returns the oldest entry that matches pattern and is later than after.
func (t *Table) Next(ctx context.Context, pattern string, after Rev) (Entry, error) {
	return t.read(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return t.stream.GetMsg(ctx, uint64(after)+1, jetstream.WithGetMsgSubject(t.prefix+pattern))
	})
}

func (t *Table) read(ctx context.Context, get func(context.Context) (*jetstream.RawStreamMsg, error)) (entry Entry, err error) {
	err = persist(ctx, patience, func(ctx context.Context) error {
		message, err := get(ctx)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return ErrNotFound
		} else if err != nil {
			return err
		}
		entry = Entry{
			Key: strings.TrimPrefix(message.Subject, t.prefix), Rev: Rev(message.Sequence), Time: message.Time,
			Data: message.Data, write: message.Header.Get(writeHeader),
		}
		return nil
	})
	return entry, err
}

// Previous returns a key's newest entry that is earlier than before. The server only reads forwards,
// so this takes a number of reads that grows with the logarithm of the distance.
func (t *Table) Previous(ctx context.Context, key string, before Rev) (Entry, error) {
	var best Entry
	// The entry sought is best, or lies after best and no later than high.
	high, stride := max(before, 1)-1, Rev(2)
	for best.Rev < high {
		probe := high - min(stride, high)
		if best.Rev != 0 {
			probe = best.Rev + (high-best.Rev)/2
		}
		switch entry, err := t.Next(ctx, key, probe); {
		case err == nil && entry.Rev <= high:
			best = entry
		case err == nil, errors.Is(err, ErrNotFound):
			high, stride = probe, stride*4
		default:
			return Entry{}, err
		}
	}
	if best.Rev == 0 {
		return Entry{}, ErrNotFound
	}
	return best, nil
}

// Scan yields the entries that match pattern and are later than after, oldest first. An error ends it.
func (t *Table) Scan(ctx context.Context, pattern string, after Rev) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for {
			entry, err := t.Next(ctx, pattern, after)
			if errors.Is(err, ErrNotFound) || !yield(entry, err) || err != nil {
				return
			}
			after = entry.Rev
		}
	}
}

// Keys returns the keys that match pattern, sorted. While a cluster has no leader they may be out of date,
// so they say where to look and decide nothing.
func (t *Table) Keys(ctx context.Context, pattern string) (keys []string, err error) {
	err = persist(ctx, patience, func(ctx context.Context) error {
		info, err := t.stream.Info(ctx, jetstream.WithSubjectFilter(t.prefix+pattern))
		if err != nil {
			return err
		}
		for subject := range info.State.Subjects {
			keys = append(keys, strings.TrimPrefix(subject, t.prefix))
		}
		return nil
	})
	slices.Sort(keys)
	return keys, err
}

// Purge removes every entry that matches pattern, and leaves no marker.
func (t *Table) Purge(ctx context.Context, pattern string) error {
	return persist(ctx, patience, func(ctx context.Context) error {
		return t.stream.Purge(ctx, jetstream.WithPurgeSubject(t.prefix+pattern))
	})
}

// Remove removes the entry at rev, if it is still there.
func (t *Table) Remove(ctx context.Context, rev Rev) error {
	return t.remove(ctx, rev, t.stream.DeleteMsg)
}

// erase is Remove that also overwrites the entry on disk. It rewrites the file around the entry.
func (t *Table) erase(ctx context.Context, rev Rev) error {
	return t.remove(ctx, rev, t.stream.SecureDeleteMsg)
}

func (t *Table) remove(ctx context.Context, rev Rev, remove func(context.Context, uint64) error) error {
	return persist(ctx, patience, func(ctx context.Context) error {
		err := remove(ctx, uint64(rev))
		// The client does not pass on why the server refused.
		if errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) {
			if _, readErr := t.At(ctx, rev); errors.Is(readErr, ErrNotFound) {
				return nil
			}
		}
		return err
	})
}
