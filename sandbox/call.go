package sandbox

import (
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"porthole/sandbox/devtools"
)

// leastPatience keeps a short action timeout from mistaking a busy machine for a frozen page.
const leastPatience = 3 * time.Second

var (
	errFrozen  = errors.New("the page stopped responding, so its running script was ended; it may be left half-done")
	errHung    = errors.New("the page stopped responding for good, so its tab was closed")
	errCrashed = errors.New("the page crashed, perhaps for want of memory, so its tab was closed")
	errNoReply = errors.New("the page did not answer in time")
)

// Call sends a command to the target that holds the frame. It never waits without end: it gives a *Dialog as its error
// while one holds the page, ErrNavigated if the document goes, and ends a script that keeps the page from answering.
func (f *Frame) Call(ctx context.Context, method string, params, result any) error {
	if err := f.callable(ctx); err != nil {
		return err
	}
	session := f.Session()
	return f.await(ctx, session, session.Send(method, params), result)
}

func (f *Frame) callable(ctx context.Context) error {
	t := f.tab
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case t.life.Err() != nil:
		return context.Cause(t.life)
	case t.dialog != nil:
		return t.dialog
	case !f.attached():
		return ErrNavigated
	}
	return nil
}

// await waits for the reply to a command, and looks into the page's health each time that it has waited long.
func (f *Frame) await(ctx context.Context, session *devtools.Session, reply *devtools.Reply, result any) error {
	t, b := f.tab, f.tab.browser
	settings := locked(b, b.Settings)
	patience := max(settings.ActionTimeout.Duration(), leastPatience)
	giveUp := time.Now().Add(settings.NavigationTimeout.Duration() + 3*patience)
	// A frame that an action has already found silent has used up its patience.
	ping := locked(b, func() *devtools.Reply { return f.stalled })
	if ping != nil && !answered(ping) {
		patience = leastPatience
	}
	for ended := false; ; {
		select {
		case <-reply.Done():
			return t.explain(reply.Wait(ctx, result), ended)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-t.Done():
			return context.Cause(t.life)
		case <-locked(b, func() chan struct{} { return t.blocked }):
			if dialog := t.Dialog(); dialog != nil {
				return dialog
			}
			continue
		case <-time.After(patience):
		}
		switch {
		case t.stopOverdueLoad(): // Chromium holds commands back while a page is on its way
			ping = nil
		case ping == nil || answered(ping):
			ended = false
			if time.Now().After(giveUp) {
				return errNoReply
			}
			ping = devtools.Send(session, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"})
		case !ended && t.endScript(session):
			ended = true
		case !ended || time.Now().After(giveUp):
			t.abandon(session, errHung)
			return errHung
		}
	}
}

func answered(reply *devtools.Reply) bool {
	select {
	case <-reply.Done():
		return true
	default:
		return false
	}
}

// explain puts the outcome of a command into the tab's own terms.
func (t *Tab) explain(err error, scriptEnded bool) error {
	err = t.browser.explain(err)
	switch {
	case err != nil && t.life.Err() != nil:
		return context.Cause(t.life)
	case err != nil && scriptEnded:
		return errFrozen
	case documentGone(err):
		return ErrNavigated
	}
	return err
}

// stopOverdueLoad reports whether the tab is waiting for a server, and stops that if it has gone on for too long.
func (t *Tab) stopOverdueLoad() (waiting bool) {
	b := t.browser
	b.mu.Lock()
	defer b.mu.Unlock()
	load := t.main.load
	if load.phase != fetching {
		return false
	}
	if limit := b.options.Settings.NavigationTimeout.Duration(); time.Since(load.since) >= limit {
		t.fail(load.url, errors.New("the server did not answer within "+limit.String()))
		t.main.load.advance(idle)
		devtools.Send(t.session, page.StopLoading, cdp.Empty{})
	}
	return true
}

// endScript ends the script that is running, unless that has been tried on this document often enough.
func (t *Tab) endScript(session *devtools.Session) bool {
	const tries = 2
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	if time.Since(t.unfrozen) < leastPatience { // another call has just done so
		return true
	}
	if t.freezes++; t.freezes > tries {
		return false
	}
	t.unfrozen = time.Now()
	t.note("In tab %d, %s.", t.number, errFrozen)
	devtools.Send(session, runtime.TerminateExecution, cdp.Empty{})
	return true
}

// abandon gives up on a target that does not answer. If it is the tab's own, the tab is closed.
func (t *Tab) abandon(session *devtools.Session, cause error) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	t.lose(session, cause)
}

// onCrash handles the death of a renderer. It needs the browser's mu.
func (t *Tab) onCrash(session *devtools.Session) { t.lose(session, errCrashed) }

func (t *Tab) lose(session *devtools.Session, cause error) {
	b := t.browser
	if session == t.session && t.life.Err() == nil {
		b.discard(t, cause)
		t.trouble(TroublePage, "Tab %d (%s): %s.%s", t.number, b.show(t.main.url), cause, b.nowActive())
		return
	}
	for _, frame := range t.frames {
		if frame.session == session && frame != t.main && frame.parent.session != session {
			t.removeFrame(frame)
			t.trouble(TroublePage, "A frame (%s) crashed or stopped responding.", b.show(frame.url))
		}
	}
}
