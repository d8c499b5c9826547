package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"porthole/sandbox/devtools"
)

// MaxTabs is how many tabs a browser may have open. Further pop-ups are closed before they load.
const MaxTabs = 20

var (
	errTabClosed = errors.New("the tab has been closed")
	errTabLimit  = fmt.Errorf("a browser holds at most %d tabs: close one first", MaxTabs)
)

// Tab returns the active tab. If the last one has gone, it opens a blank one.
func (b *Browser) Tab(ctx context.Context) (*Tab, error) {
	var tab *Tab
	err := b.until(ctx, func() bool {
		if tab = b.active; tab == nil && b.creating == 0 {
			b.create()
		}
		return tab != nil && !tab.starting // a navigation that began sooner would go unheard
	})
	if err != nil {
		return nil, err
	}
	return tab, b.Err()
}

// Tabs returns the open tabs, oldest first.
func (b *Browser) Tabs() []*Tab {
	return locked(b, func() []*Tab { return slices.Clone(b.tabs) })
}

// NewTab opens a blank tab and makes it the active one.
func (b *Browser) NewTab(ctx context.Context) (*Tab, error) {
	if len(b.Tabs()) >= MaxTabs {
		return nil, errTabLimit
	}
	var created target.CreateTargetResult
	if err := locked(b, b.create).Wait(ctx, &created); err != nil {
		return nil, b.explain(err)
	}
	var tab *Tab
	err := b.until(ctx, func() bool {
		tab = b.tabByID(created.TargetID)
		return tab != nil && !tab.starting || tab == nil && b.creating == 0
	})
	if err == nil && tab == nil {
		err = errTabClosed
	}
	return tab, err
}

// create asks for a blank tab. It needs b.mu.
func (b *Browser) create() *devtools.Reply {
	b.creating++
	return devtools.Send(b.session, target.CreateTarget, target.CreateTargetParams{URL: blankPage})
}

// Activate brings the tab to the front, where tools act and the recording looks.
func (t *Tab) Activate(ctx context.Context) error {
	b := t.browser
	b.mu.Lock()
	if t.life.Err() == nil {
		b.activate(t)
	}
	b.mu.Unlock()
	if err := context.Cause(t.life); err != nil {
		return err
	}
	return b.flushReports(ctx)
}

// Close closes the tab without asking its page. If it was active, its opener or else the newest tab takes its place.
func (t *Tab) Close(ctx context.Context) error {
	b := t.browser
	if len(b.Tabs()) == 1 { // the full browser exits with its last tab
		if _, err := b.NewTab(ctx); err != nil {
			return err
		}
	}
	if err := b.recorder.ask(ctx, false); err != nil { // the clip would go with the tab
		b.recorder.report(err)
	}
	b.mu.Lock()
	b.discard(t, errTabClosed)
	b.mu.Unlock()
	return b.flushReports(ctx)
}

// What follows needs b.mu.

func (b *Browser) tabByID(id target.ID) *Tab {
	for _, tab := range b.tabs {
		if tab.id == id {
			return tab
		}
	}
	return nil
}

func (b *Browser) onTarget(event devtools.Event) {
	if attached, ok := devtools.As(event, target.AttachedToTarget); ok && !b.isBackstage(attached) {
		b.adopt(attached)
	} else if detached, ok := devtools.As(event, target.DetachedFromTarget); ok {
		for _, tab := range b.tabs {
			if tab.session.ID() == detached.SessionID {
				b.remove(tab, errTabClosed)
				tab.note("Tab %d closed itself.%s", tab.number, b.nowActive())
				break
			}
		}
	}
}

// adopt sets up a new tab, which stays paused until then, and makes it the active one.
func (b *Browser) adopt(attached target.EventAttachedToTarget) {
	// A tab that is known already is being given a further session, as is one that has just been discarded.
	if id := attached.TargetInfo.TargetID; b.tabByID(id) != nil || b.closing[cdp.FrameID(id)] || b.leavesAlone(attached) {
		return
	}
	info, session := attached.TargetInfo, b.session.Child(attached.SessionID)
	opener := b.tabByID(info.OpenerID)
	asked := info.OpenerID == "" && b.creating > 0
	if asked {
		b.creating--
	}
	b.tabsMade++
	tab := newTab(b, info.TargetID, session, b.tabsMade)
	tab.opener, tab.tied, tab.starting = opener, opener != nil && info.CanAccessOpener, asked || b.tabsMade == 1 || b.joining
	tab.inheritPrivacy(opener, asked)
	b.tabs = append(b.tabs, tab)
	if len(b.tabs) > MaxTabs && !asked {
		// It is let run, since its opener may be waiting for that; it is refused every page meanwhile.
		devtools.Send(session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
		b.discard(tab, errTabLimit)
		b.trouble(TroubleLimit, "A pop-up was closed: %s.", errTabLimit)
		return
	}
	if !b.Attached() {
		b.resize(session)
	}
	tab.attach(session)
	if !asked && !b.joining && b.active != nil {
		tab.popUp = true
		if !b.blankPopUp {
			tab.main.load.advance(requested)
		}
		b.blankPopUp = false
		if watch := b.active.watch; watch != nil {
			watch.include(tab)
		}
		b.news.Tabs = append(b.news.Tabs, tab)
	}
	b.activate(tab)
}

func (b *Browser) activate(tab *Tab) {
	if previous := b.active; previous != nil && previous != tab {
		previous.dismissDialog()
	}
	b.active = tab
	if tab != nil {
		devtools.Send(tab.session, page.BringToFront, cdp.Empty{})
		b.addressChanged()
	}
	b.wake()
}

// discard closes a tab from our side.
func (b *Browser) discard(tab *Tab, cause error) {
	if len(b.tabs) == 1 && b.creating == 0 {
		b.create()
	}
	b.remove(tab, cause)
	b.closing[tab.main.id] = true
	devtools.Send(b.session, target.CloseTarget, target.CloseTargetParams{TargetID: tab.id})
}

func (b *Browser) remove(tab *Tab, cause error) {
	tab.end(cause)
	is := func(other *Tab) bool { return other == tab }
	b.tabs, b.news.Tabs = slices.DeleteFunc(b.tabs, is), slices.DeleteFunc(b.news.Tabs, is)
	if b.active != tab {
		return
	}
	next := tab.opener
	if !slices.Contains(b.tabs, next) {
		if next = nil; len(b.tabs) > 0 {
			next = b.tabs[len(b.tabs)-1]
		}
	}
	b.active = nil
	b.activate(next)
	if next != nil && tab.watch != nil {
		tab.watch.include(next)
	}
}

// nowActive is a sentence, to follow another, on which tab has come to the front.
func (b *Browser) nowActive() string {
	if b.active == nil {
		return " A blank tab is now active."
	}
	return fmt.Sprintf(" Tab %d is now active.", b.active.number)
}
