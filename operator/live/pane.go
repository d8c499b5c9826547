package live

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"porthole/agent/tools"
	"porthole/operator/request"
	"porthole/operator/saved"
	"porthole/sandbox"
)

// KindPerson is the kind of the browsers that Pane.Open makes.
const KindPerson = "person"

const (
	// MaxPerTenant is how many browsers of their own one tenant's people may have on a node.
	MaxPerTenant = 3
	// IdleTime is how long one of those may go without input.
	IdleTime = 15 * time.Minute

	closeTime = 10 * time.Second
)

// Pane opens browsers for people, and lists them beside any others.
type Pane struct {
	Registry
	Pool     *sandbox.Pool
	Profiles saved.Profiles
	// Max is how many may be open on this node, and Idle how long each may go without input.
	Max  int
	Idle time.Duration

	admitting sync.Mutex
}

// Open starts a browser, with a profile's login state if one is named. Its error is a *request.Refusal.
func (p *Pane) Open(ctx context.Context, tenant, profileName string) (*Browser, error) {
	profile, err := p.Profiles.Open(ctx, tenant, profileName)
	if err != nil {
		return nil, request.Invalid("profile", "%v", err)
	}
	session := tools.NewSession(tools.Config{Pool: p.Pool})
	profile.Attach(session)
	b := &Browser{
		Name: cmp.Or(profileName, "Browser"), Kind: KindPerson, Profile: profileName,
		Tenant: tenant, Session: session, Save: profile.SaveAs,
	}
	idle := time.AfterFunc(p.Idle, b.Close)
	b.OnInput = func() { idle.Reset(p.Idle) }
	context.AfterFunc(session.Life(), func() {
		idle.Stop()
		b.Close() // a browser that died still has its folder
	})

	if err := p.admit(b); err != nil {
		b.Close()
		return nil, err
	}
	tab, err := session.Tab(ctx)
	if err != nil {
		b.Close()
		return nil, request.Refuse(http.StatusServiceUnavailable, "no_browser", "%v", err)
	}
	tab.Browser().MakePrivate()
	return b, nil
}

func (p *Pane) admit(b *Browser) error {
	p.admitting.Lock()
	defer p.admitting.Unlock()
	all, own := 0, 0
	for _, other := range p.where(func(other *Browser) bool { return other.Kind == KindPerson }) {
		if all++; other.Tenant == b.Tenant {
			own++
		}
	}
	switch {
	case own >= MaxPerTenant:
		return request.Refuse(http.StatusConflict, "too_many_browsers", "you have %d browsers open, which is the most; close one first", own)
	case all >= p.Max:
		return request.Refuse(http.StatusConflict, "too_many_browsers", "this node opens at most %d browsers for people, as many as --max-runs", p.Max)
	}
	p.Add(b)
	return nil
}

// Close ends the browser's session, and returns when nothing is left of it.
func (b *Browser) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTime)
	defer cancel()
	_ = b.Session.Close(ctx) // it makes no recording, which is all that closing can lose
}
