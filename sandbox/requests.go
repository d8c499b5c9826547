package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"porthole/sandbox/devtools"
)

const (
	// keptBodies is how many bytes of responses Chromium keeps for DevTools, in each target.
	keptBodies = 16 << 20
	// maxRequests bounds what a page can make a tab remember.
	maxRequests      = 2000
	maxNotedRequests = 4
	// longPoll is how long a request must have been open to be taken for one that the page renews when it is answered.
	longPoll = 500 * time.Millisecond
)

// request is one that a page's content can depend on. Images, fonts, media and beacons are not followed.
type request struct {
	method, url string
	kind        network.ResourceType
	frame       cdp.FrameID
	started     time.Time
	status      int       // 0 until it is answered
	heard       time.Time // when the latest part of the answer came
	unread      int64     // bytes of the answer that have yet to come; below 0 if its length is not known
	watch       *watch    // the watch that waits for it, if any
}

// endpoint leaves out the query, which a poll often varies.
func (r *request) endpoint() string {
	address, _, _ := strings.Cut(r.url, "?")
	return r.method + " " + address
}

// requests are a tab's open requests. All in this file needs the browser's mu.
type requests struct {
	open map[network.RequestID]*request
	// unprompted counts the requests to each endpoint that no action caused.
	unprompted map[string]int
	messages   int // counts what servers have said on WebSockets
	lastHeard  time.Time
}

func newRequests() requests {
	return requests{open: map[network.RequestID]*request{}, unprompted: map[string]int{}}
}

func (r requests) answered(document cdp.LoaderID) bool {
	open := r.open[network.RequestID(document)]
	return open != nil && open.status != 0
}

// dropFrame forgets the requests of a frame's earlier documents, whose end may never be told.
func (r requests) dropFrame(frame cdp.FrameID, keep cdp.LoaderID) {
	maps.DeleteFunc(r.open, func(id network.RequestID, open *request) bool {
		return open.frame == frame && string(id) != string(keep)
	})
}

// networkEvent holds the few members of Network's events that matter here; decoding all of them would cost more than the rest.
type networkEvent struct {
	RequestID network.RequestID    `json:"requestId"`
	Type      network.ResourceType `json:"type"`
	FrameID   cdp.FrameID          `json:"frameId"`
	ErrorText string               `json:"errorText"`
	Bytes     int64                `json:"encodedDataLength"`
	Canceled  bool                 `json:"canceled"`
	Request   struct {
		Method string `json:"method"`
		URL    string `json:"url"`
	} `json:"request"`
	Response struct {
		Status   int    `json:"status"`
		MimeType string `json:"mimeType"`
		Headers  struct {
			Length string `json:"content-length,case:ignore"`
		} `json:"headers"`
	} `json:"response"`
}

var networkHandlers = map[string]func(*Tab, *request, networkEvent){
	network.RequestWillBeSent.Method: (*Tab).onRequest,
	network.ResponseReceived.Method:  (*Tab).onResponse,
	network.DataReceived.Method:      func(_ *Tab, r *request, e networkEvent) { r.heard, r.unread = time.Now(), r.unread-e.Bytes },
	network.LoadingFinished.Method:   func(t *Tab, _ *request, e networkEvent) { delete(t.requests.open, e.RequestID) },
	network.LoadingFailed.Method:     (*Tab).onRequestFailed,
}

func (t *Tab) onNetwork(event devtools.Event) {
	switch event.Method {
	case network.WebSocketCreated.Method, network.WebSocketFrameSent.Method:
		t.watch.expectMessage(t)
	case network.WebSocketHandshakeResponseReceived.Method, network.WebSocketFrameReceived.Method, network.WebSocketClosed.Method:
		t.requests.messages++
	}
	var e networkEvent
	if handle := networkHandlers[event.Method]; handle != nil && devtools.Decode(event.Params, &e) == nil {
		if open := t.requests.open[e.RequestID]; open != nil || event.Method == network.RequestWillBeSent.Method {
			t.requests.lastHeard = time.Now()
			handle(t, open, e)
		}
	}
}

func (t *Tab) onRequest(redirected *request, e networkEvent) {
	if redirected != nil {
		redirected.method, redirected.url = e.Request.Method, e.Request.URL
		return
	}
	switch e.Type {
	case network.ResourceTypeDocument, network.ResourceTypeFetch, network.ResourceTypeXHR, network.ResourceTypeScript, network.ResourceTypeStylesheet:
	default:
		return
	}
	if len(t.requests.open) >= maxRequests && e.Type != network.ResourceTypeDocument {
		return
	}
	r := &request{method: e.Request.Method, url: e.Request.URL, kind: e.Type, frame: e.FrameID, started: time.Now()}
	t.requests.open[e.RequestID] = r
	if frame := t.frames[r.frame]; frame != nil && r.kind == network.ResourceTypeDocument && frame.load.phase <= requested {
		frame.load = load{phase: fetching, since: r.started, loader: cdp.LoaderID(e.RequestID), url: r.url}
	}
	switch {
	case t.watch == nil && len(t.requests.unprompted) < maxRequests:
		t.requests.unprompted[r.endpoint()]++
	case t.watch != nil && t.watch.follows(t, r):
		r.watch = t.watch
		t.watch.stir()
	}
}

func (t *Tab) onResponse(r *request, e networkEvent) {
	r.status, r.heard = e.Response.Status, time.Now()
	r.unread = -1
	if length, err := strconv.ParseInt(e.Response.Headers.Length, 10, 64); err == nil {
		r.unread = length
	}
	if w := t.watch; w != nil && r.watch != w && time.Since(r.started) > longPoll {
		w.renewing[r.endpoint()] = true
	}
	if e.Response.MimeType == "text/event-stream" {
		delete(t.requests.open, e.RequestID)
	}
	outcome := strings.TrimSpace(fmt.Sprintf("%d %s", r.status, http.StatusText(r.status)))
	switch {
	case r.kind == network.ResourceTypeDocument && r.frame == t.main.id:
		if r.status >= http.StatusBadRequest {
			t.note("The server answered %s for %s %s.", outcome, r.method, t.browser.show(r.url))
		}
	case r.status >= http.StatusBadRequest:
		t.noteRequest(r, outcome, true)
	case r.method != http.MethodGet && r.watch != nil && !r.watch.loaded():
		t.noteRequest(r, outcome, false)
	}
}

func (t *Tab) onRequestFailed(r *request, e networkEvent) {
	delete(t.requests.open, e.RequestID)
	if r.watch == t.watch && t.lostWrite(r, e.Canceled) {
		t.noteUnanswered(r)
	}
	frame := t.frames[r.frame]
	navigation := frame != nil && string(frame.load.loader) == string(e.RequestID) && frame.load.phase == fetching
	switch {
	case navigation && e.Canceled:
		frame.load.advance(idle)
		if r.status != 0 && r.status != http.StatusNoContent && r.status != http.StatusResetContent {
			t.expectDownload()
		}
	case navigation && frame == t.main:
		t.fail(r.url, t.browser.networkError(r.url, e.ErrorText))
	case !e.Canceled:
		t.noteRequest(r, t.browser.networkError(r.url, e.ErrorText).Error(), true)
	}
}

// noteRequest reports a request of this action, or a write of an earlier one. Those that went well give way to the rest.
func (t *Tab) noteRequest(r *request, outcome string, failed bool) {
	news, room := &t.browser.news, maxNotedRequests
	if !failed && outcome != "" {
		room /= 2
	}
	if t.Private() || r.watch == nil || r.watch != t.watch && r.method == http.MethodGet || len(news.Requests) >= room {
		return
	}
	address := r.url
	if path, own := strings.CutPrefix(address, originOf(t.main.url)+"/"); own {
		address = "/" + path
	}
	news.Requests = append(news.Requests, Request{Method: r.method, URL: t.browser.show(address), Outcome: outcome, Failed: failed})
}

// networkError prefers the proxy's account of a failure, since all that Chromium sees of one is a broken reply.
func (b *Browser) networkError(address, code string) error {
	if b.Attached() {
		return errors.New(code)
	}
	return cmp.Or(b.proxy.Failure(address), errors.New(code))
}
