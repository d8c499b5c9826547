package sandbox

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"porthole/sandbox/devtools"
	"porthole/sandbox/script"
)

const blankPage = "about:blank"

// Tab is one page of a browser, and the DevTools session of its main frame.
type Tab struct {
	browser *Browser
	id      target.ID
	session *devtools.Session
	number  int
	main    *Frame
	opener  *Tab
	tied    bool // its scripts and its opener's can reach each other
	private atomic.Bool
	// sharedOn is the site that the tab becomes private on leaving, or nil.
	sharedOn *string
	life     context.Context
	end      context.CancelCauseFunc

	// Guarded by browser.mu.
	frames         map[cdp.FrameID]*Frame
	current        *Frame
	title          string
	starting       bool // it was asked for, and its page has not yet answered
	popUp          bool // opened by a page, and still without a document of its own
	watch          *watch
	requests       requests
	dialog         *Dialog
	blocked        chan struct{} // closed while a dialog is open
	refusesDialogs bool
	file           *Download // what the tab was last sent to, if that was no page
	failure        error     // why its latest navigation failed
	freezes        int       // scripts that had to be stopped in this document
	unfrozen       time.Time // when the latest was
}

var _ cdp.Session = (*Tab)(nil)

func newTab(b *Browser, id target.ID, session *devtools.Session, number int) *Tab {
	t := &Tab{browser: b, id: id, session: session, number: number, blocked: make(chan struct{}), requests: newRequests()}
	t.life, t.end = context.WithCancelCause(b.life)
	t.main = &Frame{tab: t, id: cdp.FrameID(id), session: session, url: blankPage}
	t.frames, t.current = map[cdp.FrameID]*Frame{t.main.id: t.main}, t.main
	return t
}

// Browser returns the browser that the tab belongs to.
func (t *Tab) Browser() *Browser { return t.browser }

// Number names the tab within its browser. Numbers start at 1 and are not used again.
func (t *Tab) Number() int { return t.number }

// URL returns the tab's address.
func (t *Tab) URL() string { return t.main.URL() }

// Title returns the page's title as it was when the tab last settled.
func (t *Tab) Title() string { return locked(t.browser, func() string { return t.title }) }

// Document identifies the document in the main frame. It changes with each new one.
func (t *Tab) Document() string { return t.main.Document() }

// Main returns the top frame, which stays the same for the life of the tab.
func (t *Tab) Main() *Frame { return t.main }

// Frame returns the frame that tools act on: the main one, unless another has been chosen and is still there.
func (t *Tab) Frame() *Frame { return locked(t.browser, func() *Frame { return t.current }) }

// Frames returns all of the tab's frames, each ahead of its children.
func (t *Tab) Frames() []*Frame {
	return locked(t.browser, func() []*Frame { return t.main.appendTree(nil) })
}

// Done is closed once the tab has closed or crashed.
func (t *Tab) Done() <-chan struct{} { return t.life.Done() }

// Call sends a command to the tab, as Frame.Call does.
func (t *Tab) Call(ctx context.Context, method string, params, result any) error {
	return t.main.Call(ctx, method, params, result)
}

// Subscribe buffers the events of one method. Those of a cross-site frame come from that Frame instead.
func (t *Tab) Subscribe(method string) (<-chan jsonv2.Value, func()) {
	return t.session.Subscribe(method)
}

// Session returns the tab's bare session, for ordered events and for commands that need no answer from the page.
func (t *Tab) Session() *devtools.Session { return t.session }

// What follows needs browser.mu.

// attach sets up the target of the tab or of a cross-site frame, and lets it run if it is paused.
// It waits for no reply, since some come only after that.
func (t *Tab) attach(session *devtools.Session) {
	b := t.browser
	t.listen(session)
	devtools.Send(session, page.Enable, page.EnableParams{})
	devtools.SendThen(session, page.GetFrameTree, cdp.Empty{}, func(found page.GetFrameTreeResult) {
		b.mu.Lock()
		defer b.mu.Unlock()
		t.catchUp(session, found.FrameTree)
		t.starting = false
		b.wake()
	})
	devtools.Send(session, runtime.Enable, cdp.Empty{})
	devtools.Send(session, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: script.Page, IncludeCommandLineAPI: new(true), RunImmediately: new(true),
	})
	devtools.Send(session, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: script.Isolated, WorldName: worldName, RunImmediately: new(true),
	})
	devtools.Send(session, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	if b.windowless {
		interceptChoosers(session, true)
	}
	b.emulate(session)
	b.prepare(Target{Tab: t, Session: session})
	devtools.Send(session, target.SetAutoAttach, target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true)})
	devtools.Send(session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
}

// listen follows the events of one of the tab's targets, and its requests.
func (t *Tab) listen(session *devtools.Session) {
	session.Listen(func(event devtools.Event) { t.onEvent(session, event) })
	devtools.Send(session, network.Enable, network.EnableParams{
		MaxTotalBufferSize: new(int64(keptBodies)), MaxResourceBufferSize: new(int64(keptBodies / 4)), MaxPostDataSize: new(int64(64 << 10)),
	})
}

func (t *Tab) onEvent(session *devtools.Session, event devtools.Event) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	if t.life.Err() != nil {
		return
	}
	switch cdproto.MethodType(event.Method).Domain() {
	case "Network":
		t.onNetwork(event)
	case "Runtime":
		t.onContext(session, event)
	case "Page":
		t.onFrame(session, event)
		t.onLoad(session, event)
		t.onDialog(session, event)
	case "Target":
		t.onChild(session, event)
	case "Inspector":
		if event.Method == inspector.TargetCrashed.Method {
			t.onCrash(session)
		}
	}
	t.browser.wake()
}

func (t *Tab) onChild(parent *devtools.Session, event devtools.Event) {
	if detached, ok := devtools.As(event, target.DetachedFromTarget); ok {
		t.dropWorlds(detached.SessionID)
	}
	attached, ok := devtools.As(event, target.AttachedToTarget)
	if !ok {
		return
	}
	info, session := attached.TargetInfo, parent.Child(attached.SessionID)
	switch info.Type {
	case "iframe":
		if frame := t.addFrame(cdp.FrameID(info.TargetID), info.ParentFrameID); frame != nil {
			frame.session, frame.world = session, world{}
		}
		t.attach(session)
	case "worker":
		t.listen(session)
		t.browser.prepare(Target{Tab: t, Session: session, Worker: true})
		devtools.Send(session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	default:
		devtools.Send(session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	}
}

// onFrame keeps the tree of frames.
func (t *Tab) onFrame(session *devtools.Session, event devtools.Event) {
	if attached, ok := devtools.As(event, page.FrameAttached); ok {
		if frame := t.addFrame(attached.FrameID, attached.ParentFrameID); frame != nil && frame.session == nil {
			frame.session = session
		}
	} else if detached, ok := devtools.As(event, page.FrameDetached); ok && detached.Reason != page.FrameDetachedReasonSwap {
		if frame := t.frames[detached.FrameID]; frame != nil && frame != t.main {
			t.removeFrame(frame)
		}
	}
}

// catchUp learns the documents that a target had before its events could be heard.
func (t *Tab) catchUp(session *devtools.Session, tree *page.FrameTree) {
	frame := t.addFrame(tree.Frame.ID, tree.Frame.ParentID)
	if frame == nil {
		return
	}
	if address := tree.Frame.URL; frame.document != tree.Frame.LoaderID && address != blankPage && (isWeb(address) || isLocal(address)) {
		t.onCommitted(session, tree.Frame)
		// The end of its loading may have been missed too, and has been if nothing had to be fetched.
		if frame.load.phase == parsing && isWeb(address) {
			frame.load.advance(loading)
		} else if frame.load.phase == parsing {
			frame.load.advance(idle)
		}
	}
	if frame.session == nil {
		frame.session = session
	}
	for _, child := range tree.ChildFrames {
		t.catchUp(session, child)
	}
}

// addFrame returns the frame with an id, which it adds if its parent is known.
func (t *Tab) addFrame(id, parentID cdp.FrameID) *Frame {
	if parent := t.frames[parentID]; t.frames[id] == nil && parent != nil {
		t.frames[id] = &Frame{tab: t, id: id, parent: parent, url: blankPage}
		parent.children = append(parent.children, t.frames[id])
	}
	return t.frames[id]
}

func (t *Tab) removeFrame(frame *Frame) {
	for _, gone := range frame.appendTree(nil) {
		delete(t.frames, gone.id)
		t.requests.dropFrame(gone.id, "")
		gone.world = world{}
		if t.current == gone {
			t.current = t.main
		}
	}
	frame.parent.children = slices.DeleteFunc(frame.parent.children, func(child *Frame) bool { return child == frame })
}
