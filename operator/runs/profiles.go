package runs

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"porthole/agent"
	"porthole/agent/tools"
	"porthole/operator/request"
	"porthole/operator/store"
	"porthole/sandbox"
	"porthole/stream"
)

// Profiles lists a tenant's profiles, by name.
func (s *Service) Profiles(ctx context.Context, tenant string) ([]store.Item, error) {
	items, err := s.profiles.List(ctx, tenant)
	return items, refusal("", err)
}

// DeleteProfile erases a profile. A run that has a copy of it goes on, and does not save that.
func (s *Service) DeleteProfile(ctx context.Context, tenant, name string) error {
	err := s.profiles.Delete(ctx, tenant, name)
	if errors.Is(err, store.ErrNotFound) {
		return request.NotFound("there is no profile %.255q", name)
	}
	return refusal("", err)
}

// Profile is one session's own copy of a named login state. Its methods may be called at the same time.
type Profile struct {
	s            *Service
	tenant, name string

	mu      sync.Mutex
	state   sandbox.State
	rev     store.Rev        // of the stored profile that this was copied from, or last saved as
	browser *sandbox.Browser // that holds a newer state, or nil
	lost    error            // why a browser that has been closed left no state
}

// OpenProfile copies a profile. One that does not exist yet is empty.
func (s *Service) OpenProfile(ctx context.Context, tenant, name string) (*Profile, error) {
	state, rev, err := s.profiles.Get(ctx, tenant, name)
	if err = ignoreMissing(err); err != nil {
		return nil, fmt.Errorf("the profile %q could not be read: %w", name, err)
	}
	return &Profile{s: s, tenant: tenant, name: name, state: state, rev: rev}, nil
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
	rev, err := p.s.profiles.Swap(ctx, p.tenant, p.name, p.state, p.rev)
	if rev != 0 { // even if the older one could not be erased yet, which the next save does
		p.rev = rev
		return nil
	}
	if errors.Is(err, store.ErrConflict) {
		return refuse(http.StatusConflict, "profile_changed", "another run saved it first, or it was deleted")
	}
	return refuse(http.StatusServiceUnavailable, "profile_not_saved", err)
}

// login is a run's profile, if it has one, and whether the run is to save it.
type login struct {
	profile *Profile
	save    bool
}

// openLogin gives a continued run the profile that its browser has, which it saves if it names it or the last run did.
func (e *execution) openLogin(req *request.Request) (l login, err error) {
	switch {
	case e.kept != nil:
		return login{e.kept.login.profile, *req.SaveProfile && (e.kept.login.save || req.Profile != "")}, nil
	case req.Profile != "":
		l.save = *req.SaveProfile
		err = e.s.insist(e.ctx, e.ref, func() (err error) {
			l.profile, err = e.s.OpenProfile(e.ctx, e.ref.Tenant, req.Profile)
			return err
		})
	}
	return l, err
}

func (e *execution) saveLogin(result agent.Result) {
	if !e.login.save || result.Status != stream.Completed {
		return
	}
	if refused, ok := errors.AsType[*request.Refusal](e.login.profile.Save(e.ctx)); ok {
		e.report(stream.Failure(refused.Code, refused.Message, false))
	}
}
