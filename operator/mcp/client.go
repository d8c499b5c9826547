package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
)

// Why a client's calls were ended.
var (
	errLeft     = errors.New("the client has left")
	errStopping = errors.New("the service is shutting down")
)

// A client is one MCP session.
type client struct {
	Caller
	service  *Service
	tenant   *tenant
	peer     *sdk.ServerSession
	id, name string
	files    *files

	// turn is held by whatever uses the browser: a call with the view that follows it, or its closing.
	turn chan struct{}
	// seen is the browser whose latest view the client has had, so that the next may show only changes. It needs turn.
	seen *sandbox.Browser

	// Guarded by service.mu.
	session     *tools.Session // nil until it is needed, and after a rest
	loans       []loan
	stopAction  context.CancelCauseFunc // ends the call that has turn
	counted     bool                    // among service.browsers
	calls       map[context.Context]context.CancelCauseFunc
	notices     []string // for its next reply
	connections int      // HTTP requests that are open
	dropped     bool     // its event stream has ended, and nothing has come since
	away        bool     // it stayed so for the whole grace
	dismissed   error
	timer       *time.Timer
}

// join makes a client of a session that is being initialized.
func (s *Service) join(caller Caller, peer *sdk.ServerSession, params *sdk.InitializeParams) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errStopping
	}
	t := s.tenant(caller.Tenant)
	if len(t.clients) >= maxClients {
		i := slices.IndexFunc(t.clients, func(c *client) bool { return c.session == nil && c.connections == 0 && len(c.calls) == 0 })
		if i < 0 {
			return fmt.Errorf("at most %d MCP clients can be connected: close one first", maxClients)
		}
		go t.clients[i].dismiss(errLeft)
		t.clients = slices.Delete(t.clients, i, i+1)
	}
	info := cmp.Or(params.ClientInfo, &sdk.Implementation{})
	c := &client{
		Caller: caller, service: s, tenant: t, peer: peer, files: &files{},
		id: strings.ToLower(rand.Text()), name: text.Clip(text.Line(cmp.Or(info.Title, info.Name, "An MCP client")), 60),
		turn: make(chan struct{}, 1), calls: map[context.Context]context.CancelCauseFunc{},
	}
	t.clients, s.peers[peer] = append(t.clients, c), c
	t.change()
	s.work.Go(func() {
		_ = peer.Wait() // however it ended, the client has gone
		c.leave()
	})
	return nil
}

// dismiss ends the client's session, which waits for its calls, so those are ended first.
func (c *client) dismiss(cause error) {
	c.service.mu.Lock()
	c.dismissed = cause
	c.interruptLocked(cause)
	c.service.mu.Unlock()
	_ = c.peer.Close() // nobody is left to tell
}

// leave clears away a client whose session has ended.
func (c *client) leave() {
	s, t := c.service, c.tenant
	s.mu.Lock()
	c.dismissed = errLeft
	c.interruptLocked(errLeft)
	c.setTimer()
	delete(s.peers, c.peer)
	t.clients = slices.DeleteFunc(t.clients, func(other *client) bool { return other == c })
	t.grants = slices.DeleteFunc(t.grants, func(g Grant) bool { return g.Client == c.id })
	t.change()
	s.mu.Unlock()
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	c.rest("")
	c.files.clear()
}

// interrupt ends the calls that are under way.
func (c *client) interrupt(cause error) {
	c.service.mu.Lock()
	defer c.service.mu.Unlock()
	c.interruptLocked(cause)
}

func (c *client) interruptLocked(cause error) {
	for _, cancel := range c.calls {
		cancel(cause)
	}
}

// connect counts an HTTP request until it is done. Many clients leave with no word but the end of their event stream.
func (c *client) connect(isStream bool) (done func()) {
	s := c.service
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.away {
		c.tenant.change()
	}
	c.connections++
	c.dropped, c.away = false, false
	c.setTimer()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		c.connections--
		c.dropped = c.dropped || isStream
		c.setTimer()
	}
}

// setTimer starts the wait after which the browser is closed, if there is one now. It needs service.mu.
func (c *client) setTimer() {
	if c.timer != nil {
		c.timer.Stop()
		c.timer = nil
	}
	gone, wait := c.dropped && c.connections == 0, c.service.config.Idle
	if gone {
		wait = c.service.config.Grace
	}
	if c.dismissed != nil || c.away || !gone && len(c.calls) > 0 {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(wait, func() {
		c.expire(gone, func() bool { return c.timer == timer })
	})
	c.timer = timer
}

// expire closes the browser of a client that is idle or gone, unless due, asked under service.mu, says that it is back.
func (c *client) expire(gone bool, due func() bool) {
	s := c.service
	s.mu.Lock()
	if gone && due() {
		c.away = true
		c.interruptLocked(errLeft)
		c.tenant.change()
	}
	s.mu.Unlock()

	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	s.mu.Lock()
	away, idle := c.away, due()
	if idle && !away && c.hostsPerson() {
		c.setTimer()
		idle = false
	}
	s.mu.Unlock()
	switch {
	case away:
		c.rest("Your browser was closed when your connection dropped, with its tabs and logins.")
		c.files.clear()
	case idle:
		c.rest(fmt.Sprintf("Your browser was closed after %v without a call, with its tabs and logins.", s.config.Idle))
	}
}

// hostsPerson reports whether a person has a tab of their own in the client's browser. It needs service.mu.
func (c *client) hostsPerson() bool {
	return c.session != nil && slices.ContainsFunc(c.session.Browsers(), func(b *sandbox.Browser) bool {
		return !c.borrows(b) && b.HasPrivateTabs()
	})
}

// clearEnded lets go of a Session whose browser has died, or that a person has closed. It needs turn.
func (c *client) clearEnded() {
	c.service.mu.Lock()
	session := c.session
	c.service.mu.Unlock()
	if session != nil && session.Life().Err() != nil {
		c.rest(fmt.Sprintf("Your browser has gone, with its tabs and logins: %v.", context.Cause(session.Life())))
	}
}

// open returns the client's Session, which may then take a browser. It needs turn, and a settle after it.
func (c *client) open() (*tools.Session, error) {
	c.clearEnded()
	s := c.service
	s.mu.Lock()
	defer s.mu.Unlock()
	if !c.counted {
		if s.browsers >= s.config.MaxBrowsers {
			return nil, fmt.Errorf("no browser is free: this server holds at most %d for MCP clients (--max-runs); try again when one has closed its own", s.config.MaxBrowsers)
		}
		c.counted = true
		s.browsers++
	}
	return c.show()
}

// settle gives up the client's place among the browsers if it has none after all. It needs turn.
func (c *client) settle() {
	c.service.mu.Lock()
	defer c.service.mu.Unlock()
	if c.counted && (c.session == nil || c.session.Current() == nil) {
		c.counted = false
		c.service.browsers--
	}
}

// rest closes the client's browsers and gives back what it has borrowed, and says so in its next reply. It needs turn.
func (c *client) rest(notice string) {
	const patience = 10 * time.Second
	s := c.service
	s.mu.Lock()
	session := c.session
	if c.counted || len(c.loans) > 0 {
		c.notices = []string{notice}
	}
	for _, l := range c.loans {
		l.browser.MakePrivate()
	}
	c.session, c.loans, c.seen = nil, nil, nil
	c.tenant.change()
	s.mu.Unlock()
	if session != nil {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if err := session.Close(ctx); err != nil {
			s.config.Log.Debug().Err(err).Msg("an MCP client's browser did not close cleanly")
		}
	}
	c.settle()
}
