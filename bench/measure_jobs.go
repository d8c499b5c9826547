package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"porthole/e2e/apps"
)

// These are whole jobs on applications that others wrote.
func init() {
	measure("wiki", func(ctx context.Context, r *rig) error { return r.contest(ctx, 5, editWiki) })
	measure("widgets", func(ctx context.Context, r *rig) error {
		widgets, err := apps.StartWidgets()
		if err != nil {
			return err
		}
		defer widgets.Close()
		return r.contest(ctx, 5, func(t *trial) { fillWidgets(t, widgets) })
	})
}

func editWiki(t *trial) {
	var wiki *apps.Wiki
	if wiki, t.err = apps.StartWiki(); t.err != nil {
		return
	}
	defer wiki.Close()
	note := "We chose " + rand.Text()
	step := func(expect string, actions ...action) {
		t.act(turn{actions: actions, expect: expect, later: true, leaves: true})
	}
	t.wholeJob("DokuWiki", wiki.URL, func(front string) {
		t.openURL(front+"/doku.php", "Notes of the team")
		step("authentication credentials", press("link", "Log In", ".login a"))
		step("Kim Berg", fill("Username", "[name=u]", apps.WikiUser), fill("Password", "[name=p]", apps.WikiPassword),
			press(button, "Log In", "#dw__login button"))
		step("This topic does not exist yet", press("link", "minutes", ".wikilink2"))
		step("Edit the page and hit", press("link", "Create this page", "#dokuwiki__pagetools .create a"))
		step("Last modified", fill("", "#wiki__text", note), fill("Edit summary", "#edit__summary", "first notes"),
			press(button, "Save", "#edbtn__save"))
		step("of the current document", press("link", "Old revisions", "#dokuwiki__pagetools .revs a"))
		stored, _ := wiki.Page("minutes")
		t.stored(stored, note)
	})
}

func fillWidgets(t *trial, widgets *apps.Widgets) {
	name := rand.Text()
	step := func(expect string, actions ...action) { t.act(turn{actions: actions, expect: expect, later: true}) }
	gift := press("checkbox", "Gift wrap", "[type=checkbox]")
	t.wholeJob("React with MUI", widgets.URL, func(front string) {
		t.openURL(front+"/mui", "mui")
		step("Saved", press("tab", "Pick-up", "[role=tab] + [role=tab]"), fill("Name", "input", name), gift,
			press("switch", "Newsletter", "[role=switch]"), press("radio", "Invoice", "[value=invoice]"), press(button, "Save", "main + button"))
		t.stored(widgets.Saved("mui"), name, `"tab":1`, `"gift":true`, `"news":false`, `"pay":"invoice"`)
		step("Accept the terms?", press("tab", "Delivery", "[role=tab]"), press("radio", "Card", "[value=card]"), gift,
			press(button, "Read terms", ".MuiButton-root"))
	})
}

// stored checks what the application's server holds.
func (t *trial) stored(state []byte, wants ...string) {
	for _, want := range wants {
		if t.err == nil && !bytes.Contains(state, []byte(want)) {
			t.err = fmt.Errorf("the server lacks %s in %q", want, state)
		}
	}
}

// wholeJob records how long a job takes, less the time in which the application's server is at work.
// The job reaches that server by the address that it is given.
func (t *trial) wholeJob(name, server string, job func(front string)) {
	target, _ := url.Parse(server) // it is the address of a listener
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	watch := &stopwatch{next: forward}
	front := httptest.NewServer(watch)
	defer front.Close()
	t.open(t.site.visit("small", visit{}))
	took := t.time(func() { job(front.URL) })
	t.record(row{label: "Ten actions on " + name + ", ms less the server's own"}, took-milliseconds(watch.read()))
}

// stopwatch runs while at least one request is being served.
type stopwatch struct {
	next http.Handler

	mu    sync.Mutex
	open  int
	since time.Time
	busy  time.Duration
}

func (s *stopwatch) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.count(1)
	defer s.count(-1)
	s.next.ServeHTTP(w, r)
}

func (s *stopwatch) read() time.Duration { return s.count(0) }

func (s *stopwatch) count(change int) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if s.open > 0 {
		s.busy += now.Sub(s.since)
	}
	s.open, s.since = s.open+change, now
	return s.busy
}
