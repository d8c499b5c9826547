package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"porthole/sandbox"
	"porthole/sandbox/devtools"
	"porthole/sandbox/guard"
)

func init() {
	measure("guard", func(ctx context.Context, r *rig) error {
		if err := guardCost(ctx, r, "http"); err != nil {
			return err
		}
		return guardCost(ctx, r, "https")
	})
}

const (
	resources = 100
	// pairsEach is how many pairs of loads make one repetition. A single pair differs more by chance than by the guard.
	pairsEach = 5
)

// guardCost loads one page from two servers in one browser: from the first through the guard, and from the second past
// it. On loopback no network time hides the guard's, so this is its worst case.
func guardCost(ctx context.Context, r *rig, scheme string) error {
	guarded, direct := newHeavySite(scheme), newHeavySite(scheme)
	defer guarded.Close()
	defer direct.Close()
	// The guard would refuse the second server, so a load from there shows that it went past.
	g, err := guard.New([]string{guarded.URL}, "--allow-network")
	if err != nil {
		return err
	}
	launcher := filepath.Join(r.scratch, "browser-"+scheme)
	script := fmt.Sprintf("#!/bin/sh\nexec %q \"$@\" --ignore-certificate-errors '--proxy-bypass-list=<-loopback>;%s'\n", r.Browser, direct.Listener.Addr())
	if err := os.WriteFile(launcher, []byte(script), 0o700); err != nil {
		return err
	}
	pool := sandbox.NewPool(sandbox.Config{Path: launcher, NoSandbox: true, Guard: g})
	defer pool.Close()
	browser, err := pool.Take(ctx, sandbox.Options{})
	if err != nil {
		return err
	}

	for round := range 1 + r.Repeat {
		r.quiet(ctx)
		took := map[*heavySite]float64{}
		for range pairsEach {
			for _, site := range []*heavySite{guarded, direct} {
				ms, err := site.load(ctx, browser)
				if err != nil {
					return err
				}
				took[site] += ms / pairsEach
			}
		}
		if round > 0 {
			r.results.own(fmt.Sprintf("A page of %d resources by %s, past the guard, ms", resources, scheme), took[direct])
			r.results.own(fmt.Sprintf("What the guard adds by %s, %%", scheme), 100*(took[guarded]/took[direct]-1))
		}
	}
	return nil
}

// A heavySite serves a page with scripts, styles and pictures of 10 KB each, none of which has been seen before.
type heavySite struct {
	*httptest.Server
	served atomic.Int32
}

func newHeavySite(scheme string) *heavySite {
	padding := strings.Repeat("x", 10_000)
	kinds := []struct{ tag, contentType, body string }{
		{`<script defer src="%s"></script>`, "text/javascript", "//" + padding},
		{`<link rel=stylesheet href="%s">`, "text/css", "/*" + padding + "*/"},
		{`<img src="%s">`, "image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><!--` + padding + `--></svg>`},
	}
	s, mux := &heavySite{}, http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html>")
		for i := range resources {
			fmt.Fprintf(w, kinds[i%len(kinds)].tag, fmt.Sprintf("/%d/%s", i%len(kinds), rand.Text()))
		}
	})
	for i, kind := range kinds {
		mux.HandleFunc(fmt.Sprintf("/%d/", i), func(w http.ResponseWriter, _ *http.Request) {
			s.served.Add(1)
			w.Header().Set("Content-Type", kind.contentType)
			fmt.Fprint(w, kind.body)
		})
	}
	if s.Server = httptest.NewUnstartedServer(mux); scheme == "https" {
		s.EnableHTTP2 = true
		s.StartTLS()
	} else {
		s.Start()
	}
	return s
}

// load returns the milliseconds to the page's load event, by the page's own clock.
func (s *heavySite) load(ctx context.Context, browser *sandbox.Browser) (ms float64, err error) {
	s.served.Store(0)
	tab, err := browser.Tab(ctx)
	if err != nil {
		return 0, err
	}
	if _, err := tab.Navigate(ctx, s.URL+"/?"+rand.Text()); err != nil {
		return 0, err
	}
	if err := tab.WaitLoaded(ctx); err != nil {
		return 0, err
	}
	timed, err := cdp.Call(ctx, tab, runtime.Evaluate, runtime.EvaluateParams{Expression: `performance.getEntriesByType("navigation")[0].loadEventStart`})
	if err != nil {
		return 0, err
	}
	if err := devtools.Decode(timed.Result.Value, &ms); err != nil {
		return 0, err
	}
	if served := s.served.Load(); ms == 0 || served != resources {
		return 0, fmt.Errorf("the page loaded %d of %d resources in %v ms", served, resources, ms)
	}
	return ms, nil
}
