package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"porthole/sandbox/devtools"
)

// phase is how far a frame has come with a navigation.
type phase int

const (
	idle      phase = iota
	requested       // the page has asked to navigate, which may come to nothing
	fetching        // the server has been asked
	parsing         // the new document is there
	loading         // it has been parsed, and waits for its images and frames
)

// load is a frame's latest navigation. All in this file needs the browser's mu.
type load struct {
	phase  phase
	since  time.Time
	loader cdp.LoaderID
	url    string
}

func (l *load) advance(to phase) { l.phase, l.since = to, time.Now() }

// onLoad follows the navigations of the tab's frames.
func (t *Tab) onLoad(session *devtools.Session, event devtools.Event) {
	if e, ok := devtools.As(event, page.FrameRequestedNavigation); ok {
		t.onRequested(e)
	} else if e, ok := devtools.As(event, page.FrameStartedNavigating); ok {
		t.onStarted(e)
	} else if e, ok := devtools.As(event, page.FrameNavigated); ok {
		t.onCommitted(session, e.Frame)
	} else if e, ok := devtools.As(event, page.NavigatedWithinDocument); ok {
		t.onMovedWithin(e)
	} else if e, ok := devtools.As(event, page.FrameStoppedLoading); ok {
		if frame := t.frames[e.FrameID]; frame != nil && frame.session == session {
			t.onStopped(frame)
		}
	} else if e, ok := devtools.As(event, page.WindowOpen); ok {
		t.onWindowOpen(e)
	} else if event.Method == page.DomContentEventFired.Method && session == t.session && t.main.load.phase == parsing {
		t.main.load.advance(loading)
		if t.watch != nil {
			t.watch.acted = time.Now()
		}
		t.loaded(t.main)
	}
}

func (t *Tab) onRequested(e page.EventFrameRequestedNavigation) {
	frame := t.frames[e.FrameID]
	if frame == nil || e.URL == "" {
		return
	}
	switch {
	case !isWeb(e.URL) && !isLocal(e.URL):
		if frame == t.main {
			t.note("The page asked to open %s, which is not a web page.", t.browser.show(e.URL))
		}
	case e.Disposition == page.ClientNavigationDispositionCurrentTab:
		frame.load.advance(requested)
		t.watch.stir()
	default:
		t.watch.expect(&t.browser.tabsMade)
	}
}

// onWindowOpen notes a pop-up that has no page to wait for.
func (t *Tab) onWindowOpen(e page.EventWindowOpen) {
	t.browser.blankPopUp = !isWeb(e.URL)
}

func (t *Tab) onStarted(e page.EventFrameStartedNavigating) {
	frame := t.frames[e.FrameID]
	if frame == nil {
		return
	}
	frame.load.advance(fetching)
	frame.load.loader, frame.load.url = e.LoaderID, e.URL
	t.watch.stir()
	if frame == t.main {
		t.failure = nil
	}
}

func (t *Tab) onCommitted(session *devtools.Session, committed *cdp.Frame) {
	frame := t.addFrame(committed.ID, committed.ParentID)
	if frame == nil {
		return
	}
	for _, child := range slices.Clone(frame.children) {
		t.removeFrame(child)
	}
	frame.session, frame.document, frame.name, frame.stalled = session, committed.LoaderID, committed.Name, nil
	frame.url = cmp.Or(committed.UnreachableURL, committed.URL+committed.URLFragment)
	// The next navigation may have begun already.
	if next := frame.load.loader; next == committed.LoaderID || frame.load.phase != fetching || t.requests.open[network.RequestID(next)] == nil {
		frame.load.advance(parsing)
	}
	t.requests.dropFrame(frame.id, frame.load.loader)
	if committed.UnreachableURL == "" {
		t.browser.visits.note(frame)
	}
	if t.watch.stir(); t.watch != nil {
		t.watch.changed = true
	}
	if frame != t.main {
		return
	}
	t.title, t.file, t.freezes, t.popUp = "", nil, 0, t.popUp && frame.url == blankPage
	t.refusesDialogs = false
	t.hideIfAway()
	clear(t.requests.unprompted)
	t.browser.reported.turnPage()
	if t.watch != nil {
		t.watch.noteDocument(frame.url)
	}
	if committed.UnreachableURL == "" {
		t.checkCommitted(committed.URL)
	}
}

// onStopped ends a load. Before the new document is there, the news may be late and be of the one before.
func (t *Tab) onStopped(frame *Frame) {
	switch phase := frame.load.phase; {
	case phase == parsing || phase == loading:
		frame.load.advance(idle)
		t.loaded(frame)
	case phase == fetching && t.requests.open[network.RequestID(frame.load.loader)] == nil:
		frame.load.advance(requested)
	}
}

func (t *Tab) onMovedWithin(e page.EventNavigatedWithinDocument) {
	frame := t.frames[e.FrameID]
	if frame == nil {
		return
	}
	// A page may rewrite its address while another is on its way; that navigation goes on.
	if frame.url = e.URL; frame.load.phase == requested || frame.load.phase == fetching && frame.load.url == e.URL {
		if e.NavigationType != page.NavigatedWithinDocumentNavigationTypeHistoryAPI {
			frame.load.advance(idle)
		}
	}
	t.watch.stir()
	t.loaded(frame)
}

func (t *Tab) loaded(frame *Frame) {
	if frame == t.main && t == t.browser.active {
		t.browser.addressChanged()
	}
}

// fail records why the tab could not go to an address. The first cause is the truest.
func (t *Tab) fail(address string, cause error) {
	if t.failure == nil {
		t.failure = fmt.Errorf("could not open %s: %w", t.browser.show(address), cause)
	}
}

func isWeb(address string) bool {
	return strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")
}

// isLocal reports whether an address names a document that a page makes itself.
func isLocal(address string) bool {
	return strings.HasPrefix(address, "about:") || strings.HasPrefix(address, "blob:")
}
