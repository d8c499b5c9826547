// Package live lets a person watch a browser and use it: its pictures and tabs as they change, and their mouse and
// keyboard. It also keeps the browsers that no run owns, for the dashboard's Browse pane.
//
// It serves no HTTP, and stores and logs nothing of what it carries.
package live

import (
	"context"
	"reflect"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
)

const (
	// lookEvery is how often a viewer's tabs are compared with the browser's. No event tells of every change to them.
	lookEvery = 200 * time.Millisecond
	// longestLabel bounds a title, an address or a dialog's words, in bytes.
	longestLabel = 4000
)

// Message is one thing that a viewer is sent: the window if that has changed, or else a frame.
type Message struct {
	Window *Window `json:"window,omitzero"`
	Frame  *Frame  `json:"frame,omitzero"`
}

// Window is what surrounds the page, with secrets redacted. It has no tabs while no browser is open.
type Window struct {
	Tabs   []Tab   `json:"tabs"`
	Dialog *Dialog `json:"dialog,omitzero"`
}

// Tab is one tab of a Window.
type Tab struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	URL    string `json:"url"`
	Active bool   `json:"active"`
	// Private says that the tab is closed to MCP clients.
	Private bool `json:"private"`
}

// Dialog is a confirm or prompt that holds the active tab.
type Dialog struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// Default is what a prompt offers as its answer.
	Default string `json:"default"`
}

// Watch sends the window and the active tab's frames until ctx or the session ends, or send fails. A viewer that is
// slow to take one frame is next sent the newest, and holds up nobody. Watching opens no browser.
func (s *Screens) Watch(ctx context.Context, session *tools.Session, send func(Message) error) error {
	var (
		shown  *Window
		front  *sandbox.Tab
		frames = make(chan *Frame, 1)
		leave  = func() {}
	)
	defer func() { leave() }()
	for look := time.After(0); ; {
		var message Message
		select {
		case <-ctx.Done():
			return nil
		case <-session.Life().Done():
			return nil
		case message.Frame = <-frames:
		case <-look:
			window, tab := windowOf(ctx, session)
			if look = time.After(lookEvery); tab != front {
				leave()
				front, frames, leave = tab, make(chan *Frame, 1), func() {}
				if tab != nil {
					leave = s.join(ctx, tab, frames)
				}
			}
			if reflect.DeepEqual(window, shown) {
				continue
			}
			shown, message.Window = window, window
		}
		if err := send(message); err != nil {
			return err
		}
	}
}

// windowOf also returns the active tab, if there is one.
func windowOf(ctx context.Context, session *tools.Session) (*Window, *sandbox.Tab) {
	window := &Window{Tabs: []Tab{}}
	browser := session.Current()
	if browser == nil {
		return window, nil
	}
	active, err := browser.Tab(ctx)
	if err != nil {
		return window, nil
	}
	label := func(words string) string { return text.Clip(session.Config().Secrets.Redact(words), longestLabel) }

	// A tab knows its title only as of its last action, and a person's input is not one.
	titles := map[string]string{}
	targets, _ := cdp.Call(ctx, browser, target.GetTargets, target.GetTargetsParams{}) // without them, tabs have no titles
	for _, info := range targets.TargetInfos {
		titles[string(info.TargetID)] = info.Title
	}
	for _, tab := range browser.Tabs() {
		window.Tabs = append(window.Tabs, Tab{tab.Number(), label(titles[string(tab.Main().ID())]), label(tab.URL()), tab == active, tab.Private()})
	}
	if dialog := active.Dialog(); dialog != nil {
		window.Dialog = &Dialog{dialog.Kind, label(dialog.Message), label(dialog.Default)}
	}
	return window, active
}
