package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/coder/websocket"

	"porthole/sandbox/devtools"
	"porthole/sandbox/guard"
)

const (
	// greetingTimeout is how long a remote browser has to answer its first command.
	greetingTimeout = 10 * time.Second
	// longestMessage bounds what a remote browser can send at once.
	longestMessage = 128 << 20
)

var errNotDevTools = errors.New("that address does not speak the DevTools protocol. Playwright's own server protocol (run-server, launchServer) " +
	"is private and not supported: give the browser's DevTools address, such as ws://host:9222/devtools/browser/ID")

// Attach takes charge of a browser that runs elsewhere, given its DevTools address: ws or wss, or http or https for the
// port that tells it. The guard judges that connection, and cannot judge the browser's own. The browser is given no
// secrets or credentials, is not recorded, keeps its downloads, and runs on after Close.
func (p *Pool) Attach(ctx context.Context, options Options, address string) (*Browser, error) {
	options.Secrets, options.Record = options.Secrets.Withheld(), false
	options.Settings.Proxy, options.Settings.HTTPAuth, options.Settings.Viewport = "", nil, Viewport{}
	return p.takeOwn(ctx, options, func(<-chan struct{}) (*Browser, error) {
		ctx, cancel := context.WithTimeout(ctx, launchTimeout)
		defer cancel()
		defer context.AfterFunc(p.life, cancel)()
		socket, err := dialDevTools(ctx, p.config.Guard, address)
		if err != nil {
			return nil, err
		}
		b := newBrowser(p.life, devtools.Open(socket), p.config.Log)
		b.guard, b.options.Domains, b.joining = p.config.Guard, options.Domains, true
		go b.clearAway()
		if err := b.join(ctx); err != nil {
			b.end(err)
			<-b.cleared
			return nil, err
		}
		return b, nil
	})
}

// Attached reports whether the browser runs elsewhere, outside the sandbox.
func (b *Browser) Attached() bool { return b.process == nil }

func (b *Browser) join(ctx context.Context) error {
	greeting, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	if version, err := cdp.Call(greeting, b.session, browser.GetVersion, cdp.Empty{}); err != nil || version.Product == "" {
		return errNotDevTools
	}
	err := b.connect(ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.joining = false
	return err
}

// leavesAlone reports whether a target is no tab of ours: an extension's worker, or a tab of an attached browser that
// is beyond the limit or on a page that may not be opened. Such a tab is let go as it is. It needs b.mu.
func (b *Browser) leavesAlone(attached target.EventAttachedToTarget) bool {
	info := attached.TargetInfo
	if info.Type != "page" {
		return true
	}
	if !b.Attached() || len(b.tabs) < MaxTabs && (info.URL == "" || info.URL == blankPage || b.mayOpen(info.URL) == nil) {
		return false
	}
	devtools.Send(b.session.Child(attached.SessionID), runtime.RunIfWaitingForDebugger, cdp.Empty{})
	devtools.Send(b.session, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: attached.SessionID})
	return true
}

func dialDevTools(ctx context.Context, g *guard.Guard, address string) (socket, error) {
	client := g.Client()
	defer client.CloseIdleConnections()
	endpoint, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil || endpoint.Host == "":
		return socket{}, errors.New("give the browser's DevTools address, such as ws://host:9222/devtools/browser/ID")
	case strings.Contains(strings.ToLower(endpoint.Scheme+endpoint.Path), "playwright"):
		return socket{}, errNotDevTools
	case strings.HasPrefix(endpoint.Path, "/devtools/page/"):
		return socket{}, errors.New("that is the address of one page: give the browser's, which /json/version tells")
	case endpoint.Scheme == "http" || endpoint.Scheme == "https":
		if endpoint.Path, err = socketPath(ctx, client, *endpoint); err != nil {
			return socket{}, fmt.Errorf("no browser answers at %s (Chrome needs --remote-debugging-port): %w", endpoint.Host, err)
		}
	}
	conn, _, err := websocket.Dial(ctx, endpoint.String(), &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial owns it
	if err != nil {
		return socket{}, fmt.Errorf("no DevTools connection to %s: %w", endpoint.Host, err)
	}
	conn.SetReadLimit(longestMessage)
	return socket{conn}, nil
}

// socketPath asks a debugging port for the path of its browser. The host in the answer is the browser's own idea of it.
func socketPath(ctx context.Context, client *http.Client, endpoint url.URL) (string, error) {
	endpoint.Path = "/json/version"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var version struct{ WebSocketDebuggerURL string }
	if json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&version) != nil || version.WebSocketDebuggerURL == "" {
		return "", errNotDevTools
	}
	told, err := url.Parse(version.WebSocketDebuggerURL)
	if err != nil {
		return "", errNotDevTools
	}
	return told.Path, nil
}

// socket is a DevTools transport over a WebSocket. chromedp's own cannot be given a dialer, and so not the guard.
type socket struct{ conn *websocket.Conn }

func (s socket) Read(ctx context.Context, message *cdproto.Message) error {
	_, data, err := s.conn.Read(ctx)
	if err != nil {
		return err
	}
	return devtools.Decode(data, message)
}

func (s socket) Write(ctx context.Context, message *cdproto.Message) error {
	data, err := devtools.Encode(message)
	if err != nil {
		return err
	}
	return s.conn.Write(ctx, websocket.MessageText, data)
}

func (s socket) Close() error { return s.conn.CloseNow() }
