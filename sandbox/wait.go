package sandbox

import (
	"context"
	"errors"
	"time"
)

const (
	// lookAgain bounds the time between two tests of a condition, which a change to the document cuts short.
	lookAgain = 100 * time.Millisecond
	// idleTime is how long no request may have been open for the network to count as idle.
	idleTime = 500 * time.Millisecond
)

// WaitFor returns when a condition holds. It tests it after each change to the page, and across navigations.
func (t *Tab) WaitFor(ctx context.Context, holds func(context.Context) (bool, error)) error {
	for {
		held, err := holds(ctx)
		if err == nil && !held {
			err = t.main.Run(ctx, "nextChange", nil, lookAgain.Milliseconds())
		}
		if held || err != nil && !errors.Is(err, ErrNavigated) {
			return err
		}
	}
}

// ShowsText reports whether any frame shows a text, whatever its letter case and spacing.
func (t *Tab) ShowsText(ctx context.Context, text string) (bool, error) {
	return t.inAnyFrame(ctx, "hasText", text)
}

// ShowsElement reports whether any frame shows an element that matches a CSS selector.
func (t *Tab) ShowsElement(ctx context.Context, selector string) (bool, error) {
	return t.inAnyFrame(ctx, "isShown", selector)
}

func (t *Tab) inAnyFrame(ctx context.Context, question, subject string) (yes bool, err error) {
	frames := t.Frames()
	for _, frame := range frames[:min(len(frames), maxWatchedFrames)] {
		if err := frame.Run(ctx, question, &yes, subject); yes || err != nil && (frame == t.main || !errors.Is(err, ErrNavigated)) {
			return yes, err
		}
	}
	return false, nil
}

// WaitParsed returns when the tab has a document that has been parsed, and no other is on its way.
func (t *Tab) WaitParsed(ctx context.Context) error {
	return t.waitState(ctx, func() bool { return t.main.load.phase != fetching && t.main.load.phase != parsing })
}

// WaitLoaded returns when that document's images and frames have loaded too.
func (t *Tab) WaitLoaded(ctx context.Context) error {
	return t.waitState(ctx, func() bool { return t.main.load.phase <= requested })
}

// WaitIdle returns when the page has loaded, and has then had no request open for half a second.
func (t *Tab) WaitIdle(ctx context.Context) error {
	if err := t.WaitLoaded(ctx); err != nil {
		return err
	}
	return t.browser.while(ctx, func() time.Time {
		until := []time.Time{t.requests.lastHeard.Add(idleTime)}
		for _, open := range t.requests.open {
			if open.status == 0 && t.life.Err() == nil {
				until = append(until, time.Now().Add(idleTime))
			}
		}
		return latest(until)
	})
}

// WaitAddress returns when the tab's address and document are as wanted, and that document has been parsed.
func (t *Tab) WaitAddress(ctx context.Context, wanted func(address, document string) bool) error {
	if err := t.waitState(ctx, func() bool { return wanted(t.main.url, string(t.main.document)) }); err != nil {
		return err
	}
	return t.WaitParsed(ctx)
}

// WaitDownloads returns when there has been a download and none is still going.
func (b *Browser) WaitDownloads(ctx context.Context) error {
	return b.until(ctx, func() bool {
		for _, download := range b.downloads {
			if !download.ended {
				return false
			}
		}
		return len(b.downloads) > 0
	})
}

// waitState waits for a condition on the tab's state, unless the tab ends or a dialog holds it first.
func (t *Tab) waitState(ctx context.Context, holds func() bool) error {
	if err := t.browser.until(ctx, func() bool { return holds() || t.life.Err() != nil || t.dialog != nil }); err != nil {
		return err
	}
	return t.main.callable(ctx)
}
