package saved

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"porthole/agent/tools"
	"porthole/operator/request"
	"porthole/operator/store"
	"porthole/sandbox"
)

// Profiles are named login states.
type Profiles struct {
	all store.Collection[sandbox.State]
}

// NewProfiles returns a store's profiles.
func NewProfiles(s *store.Store) Profiles {
	return Profiles{store.NewCollection[sandbox.State](s, "profiles")}
}

// List describes a tenant's profiles, by name.
func (ps Profiles) List(ctx context.Context, tenant string) ([]store.Item, error) {
	return ps.all.List(ctx, tenant)
}

// Delete erases a profile. A run that has a copy of it goes on, and does not save that.
func (ps Profiles) Delete(ctx context.Context, tenant, name string) error {
	return refuseMissing(ps.all.Delete(ctx, tenant, name), "profile", name)
}

// Profile is one session's own copy of a named login state. Its methods may be called at the same time.
type Profile struct {
	profiles     Profiles
	tenant, name string

	mu      sync.Mutex
	state   sandbox.State
	rev     store.Rev        // of the stored profile that this was copied from, or last saved as
	browser *sandbox.Browser // that holds a newer state, or nil
	lost    error            // why a browser that has been closed left no state
}

// Open copies a profile. One that does not exist yet is empty.
func (ps Profiles) Open(ctx context.Context, tenant, name string) (*Profile, error) {
	state, rev, err := ps.all.Get(ctx, tenant, name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("the profile %q could not be read: %w", name, err)
	}
	return &Profile{profiles: ps, tenant: tenant, name: name, state: state, rev: rev}, nil
}

// Attach makes a session's browser begin with the profile. If a tool closes that browser, the next goes on from it.
// It must come before the session's first browser, and again after each Rebind.
func (p *Profile) Attach(session *tools.Session) {
	config := *session.Config()
	config.Opened = func(ctx context.Context, browser *sandbox.Browser) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		if err := browser.Restore(ctx, p.state); err != nil {
			return fmt.Errorf("the profile %q could not be loaded: %w", p.name, err)
		}
		p.browser = browser
		return nil
	}
	config.Closing = func(ctx context.Context, browser *sandbox.Browser) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if browser != p.browser {
			return
		}
		if p.lost = tools.ErrClosed; session.Life().Err() == nil {
			p.lost = p.capture(ctx)
		}
		p.browser = nil
	}
	session.Rebind(config)
}

// capture needs the lock.
func (p *Profile) capture(ctx context.Context) error {
	if p.browser == nil {
		return p.lost
	}
	state, err := p.browser.Capture(ctx, p.state)
	if err == nil {
		p.state = state
	}
	return err
}

// Save stores the session's present login state, and so must come before the session is closed.
// It refuses if the state is too large, or if the profile has been saved or deleted by another since it was copied.
func (p *Profile) Save(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	refuse := func(status int, code string, why any) error {
		return request.Refuse(status, code, "the profile %q was not saved: %v", p.name, why)
	}
	if err := p.capture(ctx); errors.Is(err, sandbox.ErrStateTooLarge) {
		return refuse(http.StatusRequestEntityTooLarge, "profile_too_large", err)
	} else if err != nil {
		return refuse(http.StatusConflict, "profile_not_saved", err)
	}
	rev, err := p.profiles.all.Swap(ctx, p.tenant, p.name, p.state, p.rev)
	if rev != 0 { // even if the older one could not be erased yet, which the next save does
		p.rev = rev
		return nil
	}
	if errors.Is(err, store.ErrConflict) {
		return refuse(http.StatusConflict, "profile_changed", "another run saved it first, or it was deleted")
	}
	return refuse(http.StatusServiceUnavailable, "profile_not_saved", err)
}

// SaveAs is Save under a name, which the profile has from then on. Another profile of that name is replaced.
func (p *Profile) SaveAs(ctx context.Context, name string) error {
	replaced, err := p.profiles.Open(ctx, p.tenant, name)
	if err != nil {
		return err
	}
	p.mu.Lock()
	p.name, p.rev = name, replaced.rev
	p.mu.Unlock()
	return p.Save(ctx)
}
