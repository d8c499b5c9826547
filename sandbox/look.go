package sandbox

import (
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"porthole/sandbox/devtools"
)

const (
	// maxWatchedFrames bounds the frames of a tab whose timers and changes are waited for.
	maxWatchedFrames = 64
	// framePatience is how long a cross-site frame, which may be frozen on its own, can delay an action.
	framePatience = time.Second
)

// look is what the page script of one frame saw while it waited.
type look struct {
	Changed   bool   `json:"changed"`
	Animating bool   `json:"animating"` // only animations are left
	Download  bool   `json:"download"`
	Invalid   string `json:"invalid"`
	Title     string `json:"title"`
}

type frameCall struct {
	frame   *Frame
	session *devtools.Session
	reply   *devtools.Reply
}

// send starts a call of the page script in each frame that can answer. It needs the browser's mu.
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
			params, _ := frame.world.call(byValue, name, args...) // plain values always encode
			calls = append(calls, frameCall{frame, frame.session, devtools.Send(frame.session, runtime.CallFunctionOn, params)})
		}
	}
	return calls
}

// collect waits for calls that were sent together, each of which may take the budget.
// A frame whose document goes, or whose tab is held by a dialog, gives no answer and no error.
func collect(ctx context.Context, calls []frameCall, budget time.Duration) (map[*Frame]look, error) {
	impatient, cancel := context.WithTimeout(ctx, budget+framePatience)
	defer cancel()

	looks := map[*Frame]look{}
	for _, call := range calls {
		var result struct {
			Result serialized[look] `json:"result"`
		}
		frame, b, patience := call.frame, call.frame.tab.browser, ctx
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

// note takes in what the frames saw, and reports whether any has only animations left. It needs the browser's mu.
func (w *watch) note(b *Browser, looks map[*Frame]look) (animating bool) {
	for frame, look := range looks {
		w.changed, animating = w.changed || look.Changed, animating || look.Animating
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
	return animating
}
