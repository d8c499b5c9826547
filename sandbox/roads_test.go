package sandbox_test

import (
	"context"
	"maps"
	"net"
	"net/http"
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
	"pop-up":        `open(url)`,
	"redirect":      `fetch("/redirect?to=" + url, {mode: "no-cors"})`,
	"frame":         `add("iframe", {src: url})`,
	"image":         `add("img", {src: url})`,
	"script":        `add("script", {src: url})`,
	"prefetch":      `add("link", {rel: "prefetch", href: url})`,
	"form":          `add("iframe", {name: "sink"}); add("form", {action: url, method: "post", target: "sink"}).submit()`,
	"download":      `add("a", {href: "/redirect?to=" + url, download: "file"}).click()`,
	"fetch":         `fetch(url, {mode: "no-cors"})`,
	"tls":           `fetch(url.replace("http", "https"), {mode: "no-cors"})`,
	"beacon":        `navigator.sendBeacon(url, "data")`,
	"events":        `new EventSource(url)`,
	"websocket":     `new WebSocket(url.replace("http", "ws"))`,
	"worker":        `new Worker("/worker?to=" + url)`,
	"shared-worker": `new SharedWorker("/worker?to=" + url)`,
	"webrtc": `peer = new RTCPeerConnection({iceServers: [{urls: "turn:" + new URL(url).host + "?transport=tcp", username: "a", credential: "b"}]});
		peer.createDataChannel("out"); peer.setLocalDescription()`,
	"service-worker": `navigator.serviceWorker.register("/worker?to=" + url)`,
}

// A farSide has a listener for each road.
type farSide map[string]*sandboxtest.Elsewhere

func newFarSide(t *testing.T) farSide {
	far := farSide{}
	for _, road := range append(slices.Collect(maps.Keys(roads)), "navigation") {
		far[road] = sandboxtest.ServeElsewhere(t, http.NotFoundHandler())
	}
	return far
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
	return sandboxtest.Load(t, browser, site.URL)
}

// travel takes each road in turn, waiting until arrived says that it has come to its end.
func (far farSide) travel(t *testing.T, tab *sandbox.Tab, arrived func(road string) bool) {
	home := tab.URL()
	await := func(road string) {
		require.Eventually(t, func() bool { return arrived(road) }, 30*time.Second, 5*time.Millisecond, road)
	}
	for road, script := range roads {
		sandboxtest.Eval[int](t, tab, `{const url = "`+far[road].URL+`/"; `+script+`}; 0`)
		await(road)
		_, err := tab.Navigate(t.Context(), home)
		require.NoError(t, err, road)
	}
	_, _ = tab.Navigate(t.Context(), far["navigation"].URL) // whether it arrives is the question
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
				refused = refused || strings.Contains(message.(string), "--allow-network "+far[road].Addr)
			}
			return refused
		})
		for road, listener := range far {
			assert.False(t, listener.Reached(), road)
		}
	})
	t.Run("allowed", func(t *testing.T) {
		t.Parallel()
		far := newFarSide(t)
		var allow []string
		for _, listener := range far {
			allow = append(allow, listener.Addr)
		}
		far.travel(t, openGuarded(t, sandbox.Options{}, allow...), func(road string) bool { return far[road].Reached() })
	})
}

// UDP cannot go through the proxy, so WebRTC and WebTransport must send none, even to an allowed address.
func TestAPageSendsNoUDP(t *testing.T) {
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
	sandboxtest.Eval[any](t, tab, `new WebTransport("https://`+stun.LocalAddr().String()+`").ready.catch(() => {})`)

	// Datagrams on loopback keep their order, so any from the browser would come before this one.
	_, err = stun.WriteTo([]byte("end"), stun.LocalAddr())
	require.NoError(t, err)
	first := make([]byte, 1500)
	n, _, err := stun.ReadFrom(first)
	require.NoError(t, err)
	assert.Equal(t, "end", string(first[:n]))
}
