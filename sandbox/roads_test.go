package sandbox_test

import (
	"context"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/sandbox"
	"porthole/sandbox/guard"
	"porthole/sandbox/sandboxtest"
)

// roads are the ways in which a page can make its browser connect. Each is a script that goes to `url`.
var roads = map[string]string{
	"pop-up":         `open(url)`,
	"redirect":       `fetch("/redirect?to=" + url, {mode: "no-cors"})`,
	"frame":          `add("iframe", {src: url})`,
	"image":          `add("img", {src: url})`,
	"script":         `add("script", {src: url})`,
	"prefetch":       `add("link", {rel: "prefetch", href: url})`,
	"form":           `add("iframe", {name: "sink"}); add("form", {action: url, method: "post", target: "sink"}).submit()`,
	"download":       `add("a", {href: "/redirect?to=" + url, download: "file"}).click()`,
	"fetch":          `fetch(url, {mode: "no-cors"})`,
	"tls":            `fetch(url.replace("http", "https"), {mode: "no-cors"})`,
	"beacon":         `navigator.sendBeacon(url, "data")`,
	"events":         `new EventSource(url)`,
	"websocket":      `new WebSocket(url.replace("http", "ws"))`,
	"worker":         `new Worker("/worker?to=" + url)`,
	"shared-worker":  `new SharedWorker("/worker?to=" + url)`,
	"service-worker": `navigator.serviceWorker.register("/worker?to=" + url)`,
}

// A farSide has a listener for each road, and knows which of them have been connected to.
type farSide struct {
	hosts map[string]string
	mu    sync.Mutex
	seen  map[string]bool
}

func newFarSide(t *testing.T) *farSide {
	far := &farSide{hosts: map[string]string{}, seen: map[string]bool{}}
	for _, road := range append(slices.Collect(maps.Keys(roads)), "navigation") {
		server := httptest.NewUnstartedServer(http.NotFoundHandler())
		server.Config.ConnState = func(net.Conn, http.ConnState) {
			far.mu.Lock()
			defer far.mu.Unlock()
			far.seen[road] = true
		}
		server.Start()
		t.Cleanup(server.Close)
		far.hosts[road] = server.Listener.Addr().String()
	}
	return far
}

func (far *farSide) reached() []string {
	far.mu.Lock()
	defer far.mu.Unlock()
	return slices.Sorted(maps.Keys(far.seen))
}

// openGuarded opens a page in a browser that may reach that page's server and what allow names, and nothing else.
func openGuarded(t *testing.T, options sandbox.Options, allow ...string) *sandbox.Tab {
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<body><script>add = (tag, props) => document.body.appendChild(Object.assign(document.createElement(tag), props))</script>`,
		"/redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
		},
		"/worker": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/javascript")
			_, _ = w.Write([]byte(`fetch(new URLSearchParams(location.search).get("to"), {mode: "no-cors"})`))
		},
	})
	config := sandboxtest.Config(t)
	var err error
	config.Guard, err = guard.New(append(allow, site.URL), "--allow-network")
	require.NoError(t, err)
	pool := sandbox.NewPool(config)
	t.Cleanup(pool.Close)
	browser, err := pool.Take(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, browser.Close(context.Background())) })
	return sandboxtest.Open(t, browser, site.URL)
}

// travel takes each road in turn, waiting until arrived says that it has come to its end.
func (far *farSide) travel(t *testing.T, tab *sandbox.Tab, arrived func(road string) bool) {
	home := tab.URL()
	await := func(road string) {
		require.Eventually(t, func() bool { return arrived(road) }, 30*time.Second, 5*time.Millisecond, road)
	}
	for road, script := range roads {
		sandboxtest.Eval[int](t, tab, `{const url = "http://`+far.hosts[road]+`/"; `+script+`}; 0`)
		await(road)
		_, err := tab.Navigate(t.Context(), home)
		require.NoError(t, err, road)
	}
	_, _ = tab.Navigate(t.Context(), "http://"+far.hosts["navigation"]) // whether it arrives is the question
	await("navigation")
}

func TestEveryRoadLeadsThroughTheGuard(t *testing.T) {
	t.Parallel()
	t.Run("forbidden", func(t *testing.T) {
		t.Parallel()
		far := newFarSide(t)
		var troubles sync.Map
		tab := openGuarded(t, sandbox.Options{OnTrouble: func(_, message string) { troubles.Store(message, true) }})
		far.travel(t, tab, func(road string) (refused bool) {
			for message := range troubles.Range {
				refused = refused || strings.Contains(message.(string), "--allow-network "+far.hosts[road])
			}
			return refused
		})
		assert.Empty(t, far.reached())
	})
	t.Run("allowed", func(t *testing.T) {
		t.Parallel()
		far := newFarSide(t)
		tab := openGuarded(t, sandbox.Options{}, slices.Collect(maps.Values(far.hosts))...)
		far.travel(t, tab, func(road string) bool { return slices.Contains(far.reached(), road) })
		assert.Len(t, far.reached(), len(roads)+1)
	})
}

// UDP cannot go through the proxy, so WebRTC must send none, even to an allowed address.
func TestWebRTCSendsNoUDP(t *testing.T) {
	t.Parallel()
	stun, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	defer stun.Close()
	tab := openGuarded(t, sandbox.Options{}, stun.LocalAddr().String())

	candidates := sandboxtest.Eval[[]string](t, tab, `new Promise(async (resolve) => {
		const peer = new RTCPeerConnection({iceServers: [{urls: "stun:`+stun.LocalAddr().String()+`"}]}), found = [];
		peer.onicecandidate = ({candidate}) => candidate ? found.push(candidate.candidate) : resolve(found);
		peer.createDataChannel("out");
		await peer.setLocalDescription();
	})`)
	assert.Empty(t, candidates)

	// Datagrams on loopback keep their order, so any from the browser would come before this one.
	_, err = stun.WriteTo([]byte("end"), stun.LocalAddr())
	require.NoError(t, err)
	first := make([]byte, 1500)
	n, _, err := stun.ReadFrom(first)
	require.NoError(t, err)
	assert.Equal(t, "end", string(first[:n]))
}
