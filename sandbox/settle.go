package sandbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"porthole/sandbox/devtools"
)

const (
	// maxWatchedFrames bounds the frames of a tab whose timers and changes are waited for.
	maxWatchedFrames = 64
	// framePatience is how long a cross-site frame, which may be frozen on its own, can delay an action.
	framePatience = time.Second
	// scriptPatience bounds one wait for a page's timers, frames and animations.
	scriptPatience = 3 * time.Second
)

// Settle runs an action, waits for what it set off, and says what happened.
//
// It waits for causes and not for clocks: navigations, pop-ups, downloads and requests, which the browser's events show,
// and tasks, frames, short timers and animations, which the page script sees. It returns when a look at the page finds
// none left. What would never end is given up, and named in the Effects if it matters.
//
// The action's error is returned as it is, unless the action only lost its page to a dialog or to the tab's closing.
// The Effects are valid with an error too. A call from inside another action only runs its own.
func (t *Tab) Settle(ctx context.Context, action func(context.Context) error) (Effects, error) {
	b := t.browser
	w := &watch{began: time.Now(), calls: map[string]int{}, renewing: map[string]bool{}}
	b.mu.Lock()
	nested, before, address := t.watch != nil, t.main.document, t.main.url
	if !nested {
		w.include(t)
		if t.tied && t.opener.watch == nil { // a pop-up often does its work in the page that opened it
			w.include(t.opener)
		}
		t.failure = nil
		b.wake()
	}
	b.mu.Unlock()
	if nested {
		return Effects{}, action(ctx)
	}

	blocked := t.Dialog() != nil
	_, err := w.ask(ctx, b, "beginWatch", 0)
	started := time.Now()
	if err == nil {
		err = action(ctx)
	}
	if _, opened := errors.AsType[*Dialog](err); opened && !blocked || errors.Is(err, errTabClosed) {
		err = nil
	}
	if err == nil {
		err = w.wait(ctx, b)
	}

	b.mu.Lock()
	effects := w.finish(b)
	if err == nil && t.unfrozen.After(started) {
		err = errFrozen
	}
	if t.life.Err() == nil && (t.main.document != before || t.main.url != address) {
		effects.URL, effects.NewDocument = b.show(t.main.url), t.main.document != before
	}
	b.mu.Unlock()
	return effects, errors.Join(err, b.flushReports(ctx))
}

// wait returns when nothing that the action set off is left.
func (w *watch) wait(ctx context.Context, b *Browser) error {
	b.mu.Lock()
	w.acted = time.Now()
	b.mu.Unlock()
	for round := 0; ; round++ {
		if err := b.while(ctx, func() time.Time { return w.busyUntil(b) }); err != nil {
			return err
		}
		b.mu.Lock()
		tabs, stirred, left := slices.Clone(w.tabs), w.stirred, time.Until(w.deadline(b.options.Settings))
		b.mu.Unlock()
		for _, tab := range tabs {
			tab.stopOverdueLoad()
		}

		looks, err := w.ask(ctx, b, "settle", min(max(left, 0), scriptPatience))
		if err != nil {
			return err
		}
		b.mu.Lock()
		for frame, look := range looks {
			w.changed = w.changed || look.Changed
			if frame.parent == nil {
				frame.tab.title = look.Title
			}
			if look.Invalid != "" {
				b.note("The form was not sent: %s is not filled in as it must be.", b.show(look.Invalid))
			}
			if look.Download {
				frame.tab.expectDownload()
			}
		}
		// A message from one frame to another is on its way while both look idle, so they get a second look.
		again := w.stirred != stirred || round == 0 && len(looks) > 1
		again = again && (left > 0 || time.Until(w.busyUntil(b)) > 0)
		b.mu.Unlock()
		if !again {
			return nil
		}
	}
}

// look is what the page script saw while it waited.
type look struct {
	Changed  bool   `json:"changed"`
	Download bool   `json:"download"`
	Invalid  string `json:"invalid"`
	Title    string `json:"title"`
}

// ask calls an export of the page script in all of the watch's frames at once, each of which may take the budget.
// A frame whose document goes, or whose tab is held by a dialog, gives no answer and no error.
func (w *watch) ask(ctx context.Context, b *Browser, name string, budget time.Duration) (map[*Frame]look, error) {
	b.mu.Lock()
	calls := w.send(name, budget.Milliseconds())
	b.mu.Unlock()
	impatient, cancel := context.WithTimeout(ctx, budget+framePatience)
	defer cancel()

	looks := map[*Frame]look{}
	for _, call := range calls {
		var result struct {
			Result struct {
				Value look `json:"value"`
			} `json:"result"`
		}
		frame, patience := call.frame, ctx
		if call.session != frame.tab.session && !answered(call.reply) {
			patience = impatient
		}
		err := frame.await(patience, call.session, call.reply, &result)
		switch {
		case err == nil:
			looks[frame] = result.Result.Value
		case ctx.Err() != nil, b.Err() != nil, errors.Is(err, errFrozen), errors.Is(err, errHung), errors.Is(err, errCrashed):
			return nil, err
		case errors.Is(err, context.DeadlineExceeded):
			b.mu.Lock()
			frame.stalled = call.reply
			b.mu.Unlock()
		}
	}
	return looks, nil
}

type frameCall struct {
	frame   *Frame
	session *devtools.Session
	reply   *devtools.Reply
}

// send starts a call in each frame that can answer. It needs the browser's mu.
func (w *watch) send(name string, args ...any) (calls []frameCall) {
	for _, t := range w.tabs {
		if t.life.Err() != nil {
			continue
		}
		frames := t.main.appendTree(nil)
		for _, frame := range frames[:min(len(frames), maxWatchedFrames)] {
			if frame.world.unique == "" || frame.stalled != nil && !answered(frame.stalled) || t.dialog != nil {
				continue
			}
			params, _ := scriptCall(frame.world, name, args...) // numbers always encode
			calls = append(calls, frameCall{frame, frame.session, devtools.Send(frame.session, runtime.CallFunctionOn, params)})
		}
	}
	return calls
}

// finish ends the watch and takes the browser's news. It needs the browser's mu.
func (w *watch) finish(b *Browser) Effects {
	w.send("endWatch")
	var failure error
	for _, t := range w.tabs {
		w.noteUnfinished(t)
		failure = errors.Join(failure, t.failure)
		if t.failure = nil; t.watch == w {
			t.watch = nil
		}
	}
	for _, download := range b.downloads {
		if !download.ended && !download.private && download.began.After(w.began) {
			b.note("%q is still downloading; it will be reported when it ends.", download.Name)
		}
	}
	b.reportAddress()
	b.settled = time.Now()
	b.wake()
	effects := b.takeNews()
	effects.Failure, effects.Changed = failure, w.changed
	return effects
}
