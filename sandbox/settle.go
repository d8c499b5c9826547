package sandbox

import (
	"context"
	"errors"
	"slices"
	"time"
)

// scriptPatience bounds one wait for a page's timers, frames and animations.
const scriptPatience = 3 * time.Second

// Settle runs an action, waits for what it set off, and says what happened.
//
// It waits for causes and not for clocks: navigations, pop-ups, downloads and requests, which the browser's events show,
// and tasks, frames, short timers and animations, which the page script sees. It returns when a look at the page finds
// none left. Animations that are all that is left are skipped to their end. What would never end is given up, and named
// in the Effects if it matters.
//
// The action's error is returned as it is, unless the action only lost its page to a dialog or to the tab's closing.
// The Effects are valid with an error too. A call from inside another action only runs its own.
func (t *Tab) Settle(ctx context.Context, action func(context.Context) error) (Effects, error) {
	return t.settle(ctx, nil, nil, action)
}

// settle is Settle for an action that calls of one frame's script first make ready, unless ready is nil.
// They begin the watch there, and so save a round trip. Input takes another way into the page, and must wait until
// every frame has begun.
func (t *Tab) settle(ctx context.Context, called *Frame, ready, action func(context.Context) error) (Effects, error) {
	if ready == nil {
		called, ready = nil, nothing
	}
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
	blocked, begun := t.dialog != nil, w.begin(called)
	b.mu.Unlock()

	err := ready(ctx)
	if err == nil {
		_, err = collect(ctx, begun, 0)
	}
	started := time.Now()
	if err == nil {
		err = action(ctx)
	}
	if nested {
		return Effects{}, err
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

func nothing(context.Context) error { return nil }

// wait returns when nothing that the action set off is left.
func (w *watch) wait(ctx context.Context, b *Browser) error {
	b.mu.Lock()
	w.acted = time.Now()
	pacer := pacer{keep: b.paced}
	b.mu.Unlock()
	for first := true; ; first = false {
		var before int // counted as nothing is found open, so that no cause comes between the two
		if err := b.while(ctx, func() time.Time { before = w.stirred; return w.busyUntil(b) }); err != nil {
			return err
		}
		b.mu.Lock()
		tabs, left := slices.Clone(w.tabs), time.Until(w.deadline(b.options.Settings))
		b.mu.Unlock()
		for _, tab := range tabs {
			tab.stopOverdueLoad()
		}

		looks, err := w.look(ctx, b, min(max(left, 0), scriptPatience), pacer.next())
		if err != nil {
			return err
		}
		b.mu.Lock()
		animating, stirred := w.note(b, looks), w.stirred != before
		inTime := left > 0 || time.Until(w.busyUntil(b)) > 0
		b.mu.Unlock()
		// A message from one frame to another is on its way while both look idle, so they get a second look.
		if again := stirred || animating || first && len(looks) > 1; !again || !inTime {
			return nil
		}
		pacer.onlyAnimations = animating && !stirred
	}
}

// finish ends the watch and takes the browser's news. It needs the browser's mu.
func (w *watch) finish(b *Browser) Effects {
	w.end(b)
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
	effects.Failure, effects.Changed, effects.Unfinished = failure, w.changed, w.unfinished
	return effects
}
