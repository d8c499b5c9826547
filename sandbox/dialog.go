package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/page"

	"porthole/sandbox/devtools"
)

// ErrNoDialog says that there is nothing to answer.
var ErrNoDialog = errors.New("no dialog is open")

// Dialog is a confirm or prompt that holds its page until it is answered. It is also the error of any call on that page.
// Alerts and warnings on leaving are accepted at once, and only reported.
type Dialog struct {
	Kind, Message string
	// Default is what a prompt offers as its answer.
	Default string
	// URL is that of the frame that asks.
	URL string

	session *devtools.Session
	offered string // Default, as the page wrote it
}

func (d *Dialog) Error() string {
	offer := ""
	if d.Default != "" {
		offer = fmt.Sprintf(" (offering %q)", d.Default)
	}
	return fmt.Sprintf("a %s dialog is open, saying %q%s; the page waits until it is accepted or dismissed", d.Kind, d.Message, offer)
}

// Dialog returns the dialog that holds the tab, or nil.
func (t *Tab) Dialog() *Dialog { return locked(t.browser, func() *Dialog { return t.dialog }) }

// Answer accepts or dismisses the open dialog, and waits for what follows. A prompt that is accepted gets the text,
// or its own default if text is nil.
func (t *Tab) Answer(ctx context.Context, accept bool, text *string) (Effects, error) {
	dialog := t.Dialog()
	if dialog == nil {
		return Effects{}, ErrNoDialog
	}
	if text == nil {
		text = &dialog.offered
	}
	return t.Settle(ctx, func(ctx context.Context) error {
		reply := locked(t.browser, func() *devtools.Reply { return t.closeDialog(dialog, accept, *text) })
		return t.explain(reply.Wait(ctx, nil), false)
	})
}

// DismissDialogs dismisses the open dialog, if there is one, and every later one of the same document.
func (t *Tab) DismissDialogs(ctx context.Context) (Effects, error) {
	t.browser.mu.Lock()
	t.refusesDialogs = true
	t.browser.mu.Unlock()
	if t.Dialog() == nil {
		return Effects{}, nil
	}
	return t.Answer(ctx, false, nil)
}

// What follows needs the browser's mu.

func (t *Tab) onDialog(session *devtools.Session, event devtools.Event) {
	if event.Method == page.JavascriptDialogClosed.Method {
		t.unblock()
	}
	opened, ok := devtools.As(event, page.JavascriptDialogOpening)
	if !ok {
		return
	}
	b := t.browser
	dialog := &Dialog{
		Kind: string(opened.Type), Message: b.show(opened.Message), Default: b.show(opened.DefaultPrompt), URL: opened.URL,
		session: session, offered: opened.DefaultPrompt,
	}
	t.watch.stir()
	switch {
	case opened.Type == page.DialogTypeAlert:
		t.note("An alert said %q and was accepted.", dialog.Message)
		t.noteAlert(dialog)
		t.closeDialog(dialog, true, "")
	case opened.Type == page.DialogTypeBeforeunload:
		t.note("The page warned that changes may be lost on leaving it; the warning was accepted.")
		t.closeDialog(dialog, true, "")
	case t != b.active || t.refusesDialogs || b.options.RefuseDialogs:
		t.note("A %s dialog in tab %d said %q and was dismissed.", dialog.Kind, t.number, dialog.Message)
		t.noteAlert(dialog)
		t.closeDialog(dialog, false, "")
	default:
		t.unblock()
		t.dialog = dialog
		close(t.blocked)
	}
}

func (t *Tab) noteAlert(dialog *Dialog) {
	if news := &t.browser.news; !t.Private() && len(news.Alerts) < maxNotes && !slices.Contains(news.Alerts, dialog.Message) {
		news.Alerts = append(news.Alerts, dialog.Message)
	}
}

// dismissDialog clears the way for something that a dialog would block.
func (t *Tab) dismissDialog() {
	if t.dialog != nil {
		t.note("The dialog %q was dismissed.", t.dialog.Message)
		t.closeDialog(t.dialog, false, "")
	}
}

func (t *Tab) closeDialog(dialog *Dialog, accept bool, text string) *devtools.Reply {
	t.unblock()
	return devtools.Send(dialog.session, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: accept, PromptText: text})
}

func (t *Tab) unblock() {
	if t.dialog != nil {
		t.dialog, t.blocked = nil, make(chan struct{})
	}
}
