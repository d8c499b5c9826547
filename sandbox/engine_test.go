package sandbox_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/stretchr/testify/require"

	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
)

// eventually is the deadline of tests that wait for a condition.
const eventually = time.Minute

// trySettledClick clicks the middle of an element of the main frame with real input.
func trySettledClick(t testing.TB, tab *sandbox.Tab, selector string) (sandbox.Effects, error) {
	t.Helper()
	at := sandboxtest.Eval[[]float64](t, tab, fmt.Sprintf(
		`(box => [box.x + box.width/2, box.y + box.height/2])(document.querySelector(%q).getBoundingClientRect())`, selector))
	return tab.Settle(t.Context(), func(ctx context.Context) error {
		for _, kind := range []input.DispatchMouseEventType{input.DispatchMouseEventTypeMousePressed, input.DispatchMouseEventTypeMouseReleased} {
			params := input.DispatchMouseEventParams{Type: kind, X: at[0], Y: at[1], Button: input.MouseButtonLeft, ClickCount: 1}
			if _, err := cdp.Call(ctx, tab, input.DispatchMouseEvent, params); err != nil {
				return err
			}
		}
		return nil
	})
}

func settledClick(t testing.TB, tab *sandbox.Tab, selector string) sandbox.Effects {
	t.Helper()
	effects, err := trySettledClick(t, tab, selector)
	require.NoError(t, err)
	return effects
}

func bodyText(t testing.TB, session cdp.Session) string {
	t.Helper()
	return sandboxtest.Eval[string](t, session, "document.body.innerText")
}

func activeTab(t testing.TB, browser *sandbox.Browser) *sandbox.Tab {
	t.Helper()
	tab, err := browser.Tab(t.Context())
	require.NoError(t, err)
	return tab
}

// neverAnswer holds a request until its client gives up.
func neverAnswer(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// listener collects all that a browser tells its run.
type listener struct {
	mu       sync.Mutex
	urls     []string
	troubles []string
	files    []keptFile
}

type keptFile struct {
	sandbox.File
	data []byte
}

func (l *listener) options(options sandbox.Options) sandbox.Options {
	add := func(list *[]string, a, b string) {
		l.mu.Lock()
		defer l.mu.Unlock()
		*list = append(*list, a+" "+b)
	}
	options.OnURL = func(url, title string) { add(&l.urls, url, title) }
	options.OnTrouble = func(code, message string) { add(&l.troubles, code, message) }
	options.Keep = func(_ context.Context, file sandbox.File) (string, error) {
		data, err := io.ReadAll(file.Body)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.files = append(l.files, keptFile{file, data})
		return file.Name, err
	}
	return options
}

func (l *listener) heard() (urls, troubles []string, files []keptFile) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.urls), slices.Clone(l.troubles), slices.Clone(l.files)
}
