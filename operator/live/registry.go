package live

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"porthole/agent/tools"
	"porthole/operator/request"
	"porthole/sandbox"
)

// Browser is a session that the Browse pane shows. Its fields must not change once it is listed.
type Browser struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Kind says whose it is: KindPerson, or whatever else lists one.
	Kind    string    `json:"kind"`
	Created time.Time `json:"created_at"`
	// Profile names the login state that it began with.
	Profile string `json:"profile,omitzero"`

	Tenant  string         `json:"-"`
	Session *tools.Session `json:"-"`
	// OnInput, if set, hears that a person is about to use it, and OnTab of each tab that they open.
	OnInput func()             `json:"-"`
	OnTab   func(*sandbox.Tab) `json:"-"`
	// Save, if set, keeps its login state as a profile.
	Save func(ctx context.Context, profile string) error `json:"-"`
}

// Use does in the browser what a person did.
func (b *Browser) Use(ctx context.Context, inputs []Input) error {
	if b.OnInput != nil {
		b.OnInput()
	}
	return Use(ctx, b.Session, inputs, b.OnTab)
}

// Registry lists the browsers on this node that no run owns. The zero value is ready.
type Registry struct {
	mu       sync.Mutex
	browsers []*Browser
}

// Add gives a browser its ID and lists it until its session ends.
func (r *Registry) Add(b *Browser) {
	b.ID, b.Created = rand.Text(), time.Now().UTC()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.browsers = append(r.open(), b)
}

// open forgets the browsers that have ended. It needs the lock.
func (r *Registry) open() []*Browser {
	r.browsers = slices.DeleteFunc(r.browsers, func(b *Browser) bool { return b.Session.Life().Err() != nil })
	return r.browsers
}

func (r *Registry) where(wanted func(*Browser) bool) []*Browser {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(append([]*Browser{}, r.open()...), func(b *Browser) bool { return !wanted(b) })
}

// List returns a tenant's browsers, oldest first.
func (r *Registry) List(tenant string) []*Browser {
	return r.where(func(b *Browser) bool { return b.Tenant == tenant })
}

// Get returns one of a tenant's browsers. Its error is a *request.Refusal.
func (r *Registry) Get(tenant, id string) (*Browser, error) {
	if found := r.where(func(b *Browser) bool { return b.Tenant == tenant && b.ID == id }); len(found) > 0 {
		return found[0], nil
	}
	return nil, request.NotFound("there is no browser %.40q on this node; it may have been closed for being idle", id)
}
