package sandbox

import (
	"slices"
	"time"

	"github.com/chromedp/cdproto/network"
)

// How long each cause may hold a view back. None is a delay: the wait ends when its cause does.
const (
	// noticePatience is for the browser to act on what a page has asked for: a navigation, a pop-up or a download.
	noticePatience = 2 * time.Second
	// imagePatience is for the images and frames of a page that has been parsed.
	imagePatience = 700 * time.Millisecond
	// loadPatience is for the requests and frames that a new page starts, of which some never end.
	loadPatience = 2 * time.Second
	// socketPatience is for an answer on a WebSocket, where a message need not get one.
	socketPatience = 700 * time.Millisecond
	// bodyPatience is for the next part of an answer, and endPatience for word of its end once all of it has come.
	// Chromium may never tell the end of one that the page does not read.
	bodyPatience = time.Second
	endPatience  = 250 * time.Millisecond
)

// How often an action may call on one endpoint, once it has been made, before the rest are taken for polling.
const (
	maxCalls       = 5
	maxPolledCalls = 2
)

// A page that keeps sending the tab on is stopped after this many documents at one address, or in all.
const (
	maxReloads   = 3
	maxDocuments = 12
)

// watch is what one action has set off, as far as the browser's events show it. It needs the browser's mu.
// Events come with and without one, so the methods that they call accept nil.
type watch struct {
	tabs       []*Tab
	began      time.Time
	acted      time.Time // when the action itself ended, or the latest document came or was parsed; zero until then
	stirred    int       // counts the causes, to show whether any came during a look at the page
	changed    bool      // whether any document has changed or been replaced
	unfinished bool      // whether the last look left a page with more to do
	calls      map[string]int
	renewing   map[string]bool // endpoints whose long poll has just been answered
	documents  []string
	expected   []expectation
	question   *question
}

// expectation is a count that is about to grow.
type expectation struct {
	count *int
	from  int
	until time.Time
}

func (w *watch) include(tab *Tab) {
	if tab.watch = w; !slices.Contains(w.tabs, tab) {
		w.tabs = append(w.tabs, tab)
	}
	w.stir()
}

func (w *watch) stir() {
	if w != nil {
		w.stirred++
	}
}

// expect makes the watch wait until a count has grown.
func (w *watch) expect(count *int) {
	if w != nil {
		w.expected = append(w.expected, expectation{count, *count, time.Now().Add(noticePatience)})
		w.stir()
	}
}

// expectMessage makes the watch wait for a server's next word on a WebSocket, which may be the answer to the action.
func (w *watch) expectMessage(t *Tab) {
	const endpoint = "WebSocket"
	if w == nil {
		return
	}
	if !w.acted.IsZero() {
		w.calls[endpoint]++
	}
	if count := &t.requests.messages; w.calls[endpoint] <= maxCalls && len(w.expected) < maxRequests {
		w.expected = append(w.expected, expectation{count, *count, time.Now().Add(socketPatience)})
		w.stir()
	}
}

// loaded reports whether a new page has come, after which requests are that page's and no longer the action's.
func (w *watch) loaded() bool { return len(w.documents) > 0 }

func (w *watch) noteDocument(address string) {
	w.documents = append(w.documents, address)
	w.acted = time.Now()
	clear(w.calls)
}

// looping reports whether going to an address would only go on with a round of redirects.
func (w *watch) looping(address string) bool {
	if w == nil {
		return false
	}
	visits := 0
	for _, visited := range w.documents {
		if visited == address {
			visits++
		}
	}
	return visits >= maxReloads || len(w.documents) >= maxDocuments
}

// follows reports whether a request that has just begun follows from the action.
func (w *watch) follows(t *Tab, r *request) bool {
	endpoint := r.endpoint()
	if w.renewing[endpoint] {
		delete(w.renewing, endpoint)
		return false
	}
	if w.acted.IsZero() || r.kind == network.ResourceTypeDocument {
		return true
	}
	if w.calls[endpoint]++; t.requests.unprompted[endpoint] > 1 {
		return w.calls[endpoint] <= maxPolledCalls
	}
	return w.calls[endpoint] <= maxCalls
}

// deadline is when the page's own doings are no longer waited for.
func (w *watch) deadline(settings Settings) time.Time {
	return w.acted.Add(settings.ActionTimeout.Duration())
}

// busyUntil returns the time until which the causes that are still open may be waited for.
func (w *watch) busyUntil(b *Browser) time.Time {
	settings := b.options.Settings
	var own, others []time.Time // the tabs' own navigations outlast the deadline
	for _, t := range w.tabs {
		if t.dialog != nil {
			return time.Time{}
		}
		if t.life.Err() != nil {
			continue
		}
		for _, frame := range t.frames {
			if frame == t.main {
				own = append(own, w.frameBusyUntil(frame, settings))
			} else if frame.load.since.After(w.began) {
				others = append(others, w.frameBusyUntil(frame, settings))
			}
		}
		for _, r := range t.requests.open {
			if r.watch == w && r.kind != network.ResourceTypeDocument {
				others = append(others, w.requestBusyUntil(r, settings))
			}
		}
	}
	for _, e := range w.expected {
		if *e.count == e.from {
			own = append(own, e.until)
		}
	}
	for _, download := range b.downloads {
		if !download.ended && download.began.After(w.began) {
			own = append(own, download.began.Add(settings.NavigationTimeout.Duration()))
		}
	}
	return latest(append(own, earliest(latest(others), w.deadline(settings))))
}

func (w *watch) frameBusyUntil(frame *Frame, settings Settings) time.Time {
	patience := settings.ActionTimeout.Duration()
	switch phase := frame.load.phase; {
	case phase == idle:
		return time.Time{}
	case phase == requested:
		patience = noticePatience
	case phase == loading, phase == parsing && frame.parent != nil:
		patience = imagePatience
	case phase == fetching && frame.parent == nil:
		patience = settings.NavigationTimeout.Duration()
	case phase == parsing:
		patience = min(2*patience, settings.NavigationTimeout.Duration())
	case w.loaded() && !frame.tab.requests.answered(frame.load.loader): // after that it waits only for the browser
		patience = loadPatience
	}
	return frame.load.since.Add(patience)
}

func (w *watch) requestBusyUntil(r *request, settings Settings) time.Time {
	switch {
	case r.status != 0 && r.unread == 0:
		return r.heard.Add(endPatience)
	case r.status != 0:
		return r.heard.Add(bodyPatience)
	case w.loaded() && r.kind != network.ResourceTypeScript:
		return r.started.Add(loadPatience)
	}
	return w.deadline(settings)
}

// noteUnfinished reports what the watch has given up on.
func (w *watch) noteUnfinished(t *Tab) {
	if t.life.Err() != nil || t.dialog != nil {
		return
	}
	if t.main.load.phase == parsing && t.main.load.since.After(w.began) {
		t.note("The page is still loading.")
	}
	for _, r := range t.requests.open {
		if r.watch == w {
			t.noteUnanswered(r)
		}
		if r.watch == w && r.status == 0 && r.kind != network.ResourceTypeDocument {
			t.noteRequest(r, "", false)
		}
	}
}

func latest(times []time.Time) time.Time {
	return slices.MaxFunc(append(times, time.Time{}), time.Time.Compare)
}

func earliest(a, b time.Time) time.Time {
	return slices.MinFunc([]time.Time{a, b}, time.Time.Compare)
}
