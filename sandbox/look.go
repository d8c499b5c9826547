package sandbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp/jsonv2"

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
	Changed    bool         `json:"changed"`
	Animating  bool         `json:"animating"`  // only animations are left
	Unfinished bool         `json:"unfinished"` // the budget ran out
	Download   bool         `json:"download"`
	Invalid    string       `json:"invalid"`
	Title      string       `json:"title"`
	Answer     jsonv2.Value `json:"answer"`
}

// A question is a call of an export that goes with each look at one document.
type question struct {
	frame  *Frame
	world  string
	export string
	result jsonv2.Value // that of the latest look, if it gave one
}

// An answer decodes an export's result into out.
type answer func(ctx context.Context, out any) error

// afterwards asks for an export's result as the page stands once the action in progress has settled. The action's looks
// bring it along, which saves a round trip, so the export must bear being called more than once.
func (f *Frame) afterwards(export string) answer {
	b := f.tab.browser
	b.mu.Lock()
	defer b.mu.Unlock()
	q := &question{frame: f, world: f.world.unique, export: export}
	if w := f.tab.watch; w != nil {
		w.question = q
	}
	return func(ctx context.Context, out any) error {
		if brought := locked(b, func() jsonv2.Value { return q.result }); brought != nil {
			return devtools.Decode(brought, out)
		}
		return f.Run(ctx, export, out)
	}
}

// frames lists the watched frames whose script can answer. It needs the browser's mu, as do begin and end.
func (w *watch) frames() (frames []*Frame) {
	for _, t := range w.tabs {
		if t.life.Err() == nil && t.dialog == nil {
			all := t.main.appendTree(nil)
			frames = append(frames, all[:min(len(all), maxWatchedFrames)]...)
		}
	}
	return slices.DeleteFunc(frames, func(f *Frame) bool { return f.world.unique == "" || f.stalled != nil && !answered(f.stalled) })
}

// send is start for a frame that has a world, and for plain values, with which it cannot fail.
func (f *Frame) send(name string, args ...any) frameCall {
	call, _ := f.start(byValue, name, args...)
	return call
}

// sendInstead sends the beginning or the end of a watch now, in place of whichever is owed.
func (f *Frame) sendInstead(name string) frameCall {
	f.world.owed = ""
	return f.send(name)
}

// begin has the frames start to note what the page does. One that is about to be called anyway, if any, owes that.
func (w *watch) begin(called *Frame) (calls []frameCall) {
	for _, frame := range w.frames() {
		if frame == called {
			frame.world.owed = "beginWatch"
		} else {
			calls = append(calls, frame.sendInstead("beginWatch"))
		}
	}
	return calls
}

// end has the frames stop. Most are soon called for a view or the next action; the others are told after a moment.
func (w *watch) end(b *Browser) {
	const end, moment = "endWatch", 20 * time.Millisecond
	frames := w.frames()
	for _, frame := range frames {
		frame.world.owed = end
	}
	time.AfterFunc(moment, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, frame := range frames {
			if frame.world.owed == end {
				frame.sendInstead(end)
			}
		}
	})
}

// look has each frame wait for what is going on in it, within a budget, and say what it saw.
func (w *watch) look(ctx context.Context, b *Browser, budget time.Duration, pace pace) (map[*Frame]look, error) {
	var calls []frameCall
	b.mu.Lock()
	for _, frame := range w.frames() {
		args := []any{budget.Milliseconds(), pace}
		if q := w.question; q != nil && q.world == frame.world.unique {
			args = append(args, q.export)
		}
		calls = append(calls, frame.send("settle", args...))
	}
	b.mu.Unlock()
	return collect(ctx, calls, budget)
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
	if q := w.question; q != nil {
		q.result = looks[q.frame].Answer
	}
	w.unfinished = false
	for frame, look := range looks {
		w.changed, animating = w.changed || look.Changed, animating || look.Animating
		if frame.parent == nil {
			frame.tab.title, w.unfinished = look.Title, w.unfinished || look.Unfinished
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
