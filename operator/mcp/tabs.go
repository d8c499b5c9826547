package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"porthole/agent/tools"
	"porthole/operator/live"
	"porthole/operator/request"
	"porthole/sandbox"
	"porthole/sandbox/secret"
)

// Kind is that of a client's browser in the Browse pane.
const Kind = "mcp"

var errTabOff = errors.New("this tab has just been switched off for you")

// A loan is a person's browser, whose tabs one client may use unless they are private.
type loan struct {
	browser *sandbox.Browser
	lender  *live.Browser
}

// show gives the client a Session if it has none, and lists that in the Browse pane. It needs service.mu.
func (c *client) show() (*tools.Session, error) {
	if c.dismissed != nil || c.session != nil {
		return c.session, c.dismissed
	}
	s := c.service
	typed, err := secret.NewVault(nil) // hides from the client what a person types in its browser
	if err != nil {
		return nil, err
	}
	session := tools.NewSession(tools.Config{
		Pool: s.config.Pool, Selected: s.config.Tools, Files: c.files, SearchURL: s.config.SearchURL, ExtensionsDir: s.config.ExtensionsDir,
		Secrets: typed, Vision: true, Guest: true,
		Approve: func(ctx context.Context, intent tools.Intent) (bool, error) { return c.approve(ctx, intent.Write) },
	})
	c.session = session
	s.config.Pane.Add(&live.Browser{
		Tenant: c.Tenant, Name: c.name, Kind: Kind, Session: session,
		OnTab: func(tab *sandbox.Tab) { tab.SetPrivate(true) },
		OnInput: func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			c.setTimer()
		},
	})
	context.AfterFunc(session.Life(), func() {
		c.turn <- struct{}{}
		defer func() { <-c.turn }()
		c.clearEnded()
	})
	c.tenant.change()
	return session, nil
}

// holds reports whether a browser is the client's or lent to it. It needs service.mu.
func (c *client) holds(browser *sandbox.Browser) bool {
	return c.session != nil && slices.Contains(c.session.Browsers(), browser)
}

// borrows needs service.mu.
func (c *client) borrows(browser *sandbox.Browser) bool {
	return slices.ContainsFunc(c.loans, func(l loan) bool { return l.browser == browser })
}

// SwitchTab is the robot toggle of a tab of a browser in the Browse pane. Switching on a tab of a person's own browser
// shares it: with the client named, else the one that has that browser's other tabs, else the only one.
func (s *Service) SwitchTab(ctx context.Context, shown *live.Browser, number int, on bool, clientID string) error {
	browser := shown.Session.Current()
	var tabs []*sandbox.Tab
	if browser != nil {
		tabs = browser.Tabs()
	}
	i := slices.IndexFunc(tabs, func(tab *sandbox.Tab) bool { return tab.Number() == number })
	if i < 0 {
		return request.NotFound("this browser has no such tab")
	}
	s.sharing.Lock()
	defer s.sharing.Unlock()
	tab, holder := tabs[i], s.find(shown.Tenant, func(c *client) bool { return c.holds(browser) })
	switch {
	case !on:
		tab.SetPrivate(true)
		holder.stopActingIn(ctx, tab)
		return nil
	case shown.Kind == live.KindPerson:
		return s.share(ctx, shown, tab, holder, clientID)
	}
	tab.SetPrivate(false)
	return nil
}

// stopActingIn ends the client's call if that is under way in a tab. The client may be nil.
func (c *client) stopActingIn(ctx context.Context, tab *sandbox.Tab) {
	if front, _ := tab.Browser().Tab(ctx); c == nil || front != tab {
		return
	}
	c.service.mu.Lock()
	defer c.service.mu.Unlock()
	if c.stopAction != nil && c.session != nil && c.session.Current() == tab.Browser() {
		c.stopAction(errTabOff)
	}
}

// share lends a person's browser, if it is not yet lent, and opens one tab of it. Its tabs share their logins and
// their place in front, so only one client at a time can have any.
func (s *Service) share(ctx context.Context, lender *live.Browser, tab *sandbox.Tab, holder *client, clientID string) error {
	browser := tab.Browser()
	c, err := s.recipient(lender.Tenant, holder, clientID)
	if err != nil {
		return err
	}
	if holder != nil && holder != c {
		if slices.ContainsFunc(browser.Tabs(), func(tab *sandbox.Tab) bool { return !tab.Private() }) {
			return request.Refuse(http.StatusConflict, "already_shared", "tabs of this browser are shared with %s; switch those off first", holder.name)
		}
		holder.giveBack(ctx, browser)
	}
	s.mu.Lock()
	session, err := c.show()
	if err == nil && !c.borrows(browser) {
		browser.MakePrivate()
		c.loans = append(c.loans, loan{browser, lender})
	}
	s.mu.Unlock()
	var ref int
	if err == nil {
		ref, err = session.Borrow(ctx, browser)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil || c.session != session {
		return request.Refuse(http.StatusConflict, "not_shared", "%s could not take the tab just now; try again", c.name)
	}
	if tab.Private() {
		c.notices = append(c.notices, fmt.Sprintf(
			`A person has shared a tab of their own with you, for as long as it stays on its site. To go there, call browser-tabs with {"action": "switch", "sessionRef": "%d", "tab": %d}.`, ref, tab.Number()))
	}
	tab.Share()
	c.setTimer()
	c.tenant.change()
	return nil
}

// recipient finds the client that a tab is to be shared with.
func (s *Service) recipient(tenant string, holder *client, id string) (*client, error) {
	if id == "" && holder != nil {
		return holder, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	clients := slices.DeleteFunc(slices.Clone(s.tenant(tenant).clients), func(c *client) bool { return c.away || id != "" && c.id != id })
	switch len(clients) {
	case 0:
		return nil, request.NotFound("there is no such MCP client to share the tab with; connect one first")
	case 1:
		return clients[0], nil
	}
	return nil, request.Invalid("client", "%d MCP clients are connected: name the one to share the tab with", len(clients))
}

func (c *client) giveBack(ctx context.Context, browser *sandbox.Browser) {
	c.service.mu.Lock()
	session := c.session
	c.loans = slices.DeleteFunc(c.loans, func(l loan) bool { return l.browser == browser })
	c.service.mu.Unlock()
	if session != nil {
		session.GiveBack(ctx, browser)
	}
}
