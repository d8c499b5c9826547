package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// inlineLimit is the largest value that is kept in its item's head.
const inlineLimit = 2 << 10

// Collection holds named values of any size for each tenant, as sealed JSON. A value that is replaced or
// deleted is gone for good: its head is overwritten on disk, and the rest was sealed with a key kept only there.
type Collection[T any] struct {
	store *Store
	kind  string
}

// NewCollection returns the collection of a kind, which is a word such as "profiles".
func NewCollection[T any](s *Store, kind string) Collection[T] { return Collection[T]{s, kind} }

// Item describes a value without giving it away.
type Item struct {
	Name    string    `json:"name"`
	Size    int       `json:"size"`
	Updated time.Time `json:"updated_at"`
	Rev     Rev       `json:"-"`
}

// head is an item as it is stored.
type head struct {
	Item
	Key  string `json:"key"`
	Body Blob   `json:"body"`
}

func (c Collection[T]) key(tenant, name string) string {
	return TenantKey(tenant, c.kind, c.store.Token(name))
}

// Get returns a value and its revision, or ErrNotFound.
func (c Collection[T]) Get(ctx context.Context, tenant, name string) (value T, rev Rev, err error) {
	key := c.key(tenant, name)
	for tried := Rev(0); ; tried = rev {
		entry, err := c.store.sealed.Last(ctx, key)
		if err != nil {
			return value, 0, err
		}
		rev = entry.Rev
		value, err = c.load(ctx, entry)
		if !errors.Is(err, ErrNotFound) || rev == tried { // else it was replaced while it was being read
			return value, rev, err
		}
	}
}

func (c Collection[T]) load(ctx context.Context, entry Entry) (value T, err error) {
	h, err := c.openHead(entry)
	if err != nil {
		return value, err
	}
	sealed, err := c.store.ReadBlob(ctx, h.Body)
	if err != nil {
		return value, err
	}
	plain, err := newSealer([]byte(h.Key)).open(entry.Key, sealed)
	if err != nil {
		return value, fmt.Errorf("unsealing one of the %s: %w", c.kind, err)
	}
	err = json.Unmarshal(plain, &value)
	return value, err
}

func (c Collection[T]) openHead(entry Entry) (h head, err error) {
	plain, err := c.store.keys.sealer.open(entry.Key, entry.Data)
	if err != nil {
		return h, fmt.Errorf("unsealing one of the %s: %w", c.kind, err)
	}
	h.Rev = entry.Rev
	err = json.Unmarshal(plain, &h)
	return h, err
}

// Swap stores a value if the name's present one is at rev, or there is none and rev is zero.
// Otherwise it returns ErrConflict.
func (c Collection[T]) Swap(ctx context.Context, tenant, name string, value T, rev Rev) (Rev, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return 0, err
	}
	key := c.key(tenant, name)
	h := head{Item: Item{Name: name, Size: len(plain), Updated: time.Now().UTC()}, Key: rand.Text()}
	sealed := newSealer([]byte(h.Key)).seal(key, plain)
	if len(sealed) <= inlineLimit {
		h.Body = Inline(sealed)
	} else if h.Body, err = c.store.PutBlob(ctx, key, bytes.NewReader(sealed)); err != nil {
		return 0, err
	}
	data, err := json.Marshal(h)
	if err != nil {
		return 0, err
	}
	stored, err := c.store.sealed.Append(ctx, key, c.store.keys.sealer.seal(key, data), rev)
	switch {
	case errors.Is(err, ErrConflict):
		_ = c.store.RemoveBlob(ctx, h.Body) // without its head it cannot be opened
	case err == nil && rev != 0:
		_, err = c.eraseUpTo(ctx, key, rev)
	}
	return stored, err
}

// Put stores a value in place of whatever the name had.
func (c Collection[T]) Put(ctx context.Context, tenant, name string, value T) error {
	for {
		last, err := c.store.sealed.Last(ctx, c.key(tenant, name))
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		if _, err := c.Swap(ctx, tenant, name, value, last.Rev); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

// Delete erases a value, or returns ErrNotFound.
func (c Collection[T]) Delete(ctx context.Context, tenant, name string) error {
	found, err := c.eraseUpTo(ctx, c.key(tenant, name), ^Rev(0))
	if err == nil && !found {
		return ErrNotFound
	}
	return err
}

// eraseUpTo erases a key's values, oldest first so that none comes back, as far as the one at last.
func (c Collection[T]) eraseUpTo(ctx context.Context, key string, last Rev) (found bool, err error) {
	for entry, err := range c.store.sealed.Scan(ctx, key, 0) {
		if err != nil || entry.Rev > last {
			return found, err
		}
		found = true
		if err := c.store.sealed.erase(ctx, entry.Rev); err != nil {
			return found, err
		}
		if h, err := c.openHead(entry); err == nil {
			if err := c.store.RemoveBlob(ctx, h.Body); err != nil {
				return found, err
			}
		}
	}
	return found, nil
}

// List describes a tenant's values, by name.
func (c Collection[T]) List(ctx context.Context, tenant string) ([]Item, error) {
	newest := map[string]Item{}
	for entry, err := range c.store.sealed.Scan(ctx, TenantKey(tenant, c.kind, "*"), 0) {
		if err != nil {
			return nil, err
		}
		h, err := c.openHead(entry)
		if err != nil {
			return nil, err
		}
		newest[h.Name] = h.Item
	}
	items := slices.AppendSeq([]Item{}, maps.Values(newest))
	slices.SortFunc(items, func(a, b Item) int { return cmp.Compare(a.Name, b.Name) })
	return items, nil
}
