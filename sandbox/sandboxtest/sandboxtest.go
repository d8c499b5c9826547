// Package sandboxtest gives tests a real browser, and pages on loopback for it to open.
package sandboxtest

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/stretchr/testify/require"

	"porthole/sandbox"
	"porthole/sandbox/devtools"
	"porthole/sandbox/guard"
)

// Config returns the configuration of a pool whose browsers may reach loopback, and have their own sandbox if it can start.
func Config(t testing.TB) sandbox.Config {
	t.Helper()
	config, err := config()
	require.NoError(t, err)
	return config
}

var config = sync.OnceValues(func() (sandbox.Config, error) {
	loopback, err := guard.New([]string{"127.0.0.0/8", "::1/128", "localhost"}, "--allow-network")
	return sandbox.Config{Guard: loopback, NoSandbox: !sandboxStarts(loopback)}, err
})

func sandboxStarts(g *guard.Guard) bool {
	if os.Geteuid() == 0 {
		return false
	}
	pool := sandbox.NewPool(sandbox.Config{Guard: g})
	defer pool.Close()
	_, err := pool.Ready(context.Background())
	return !errors.Is(err, sandbox.ErrSandbox)
}

var shared = sync.OnceValue(func() *sandbox.Pool {
	config, _ := config()
	return sandbox.NewPool(config)
})

// Pool returns the pool that the tests of one binary share. It keeps no spare, so it needs no closing.
func Pool(t testing.TB) *sandbox.Pool {
	t.Helper()
	Config(t)
	return shared()
}

// Browser returns a browser that is closed when the test ends.
func Browser(t testing.TB, options sandbox.Options) *sandbox.Browser {
	t.Helper()
	browser, err := Pool(t).Take(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, browser.Close(context.Background())) })
	return browser
}

// Open sends the browser's active tab to an address, and returns that tab.
func Open(t testing.TB, browser *sandbox.Browser, address string) *sandbox.Tab {
	t.Helper()
	tab, err := browser.Tab(t.Context())
	require.NoError(t, err)
	_, err = tab.Navigate(t.Context(), address)
	require.NoError(t, err)
	return tab
}

// Load is Open for a test that needs the page's frames and images, which on a busy machine outlast a navigation's patience.
func Load(t testing.TB, browser *sandbox.Browser, address string) *sandbox.Tab {
	t.Helper()
	tab := Open(t, browser, address)
	AwaitLoad(t, tab)
	return tab
}

// AwaitLoad returns when the tab's page has loaded whole.
func AwaitLoad(t testing.TB, tab *sandbox.Tab) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	require.NoError(t, tab.WaitLoaded(ctx))
}

// Eval returns the value of an expression in the page's own world, which is how a page judges what was done to it.
func Eval[T any](t testing.TB, session cdp.Session, expression string) T {
	t.Helper()
	evaluated, err := cdp.Call(t.Context(), session, runtime.Evaluate, runtime.EvaluateParams{
		Expression: expression, ReturnByValue: new(true), AwaitPromise: new(true),
	})
	require.NoError(t, err)
	if details := evaluated.ExceptionDetails; details != nil {
		t.Fatalf("%s threw: %s", expression, details.Exception.Description)
	}
	var value T
	if len(evaluated.Result.Value) > 0 {
		require.NoError(t, devtools.Decode(evaluated.Result.Value, &value))
	}
	return value
}

// Pages maps the patterns of http.ServeMux to HTML, or to an http.Handler or its function. "/" is that path alone.
// In HTML, {{other}} stands for the Site's Other, and {{self}} for its URL.
type Pages map[string]any

// Site is a server on loopback.
type Site struct {
	// URL is its origin, and Other the same server under a name that a browser takes for another site.
	URL, Other string
}

// Serve serves pages until the test ends.
func Serve(t testing.TB, pages Pages) Site {
	t.Helper()
	mux := http.NewServeMux()
	server := httptest.NewUnstartedServer(mux)
	server.Config.BaseContext = func(net.Listener) context.Context { return t.Context() } // frees handlers that wait
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	site := Site{URL: server.URL, Other: strings.Replace(server.URL, "127.0.0.1", "localhost", 1)}
	fill := strings.NewReplacer("{{self}}", site.URL, "{{other}}", site.Other)
	for pattern, page := range pages {
		if pattern == "/" {
			pattern = "/{$}"
		}
		switch page := page.(type) {
		case string:
			mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/html; charset=utf-8")
				_, _ = io.WriteString(w, "<!doctype html>"+fill.Replace(page))
			})
		case func(http.ResponseWriter, *http.Request):
			mux.HandleFunc(pattern, page)
		case http.Handler:
			mux.Handle(pattern, page)
		default:
			t.Fatalf("page %s is a %T, not HTML or a handler", pattern, page)
		}
	}
	return site
}
