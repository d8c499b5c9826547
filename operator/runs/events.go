package runs

import (
	"context"
	"iter"

	"porthole/stream"
)

// EventOptions say what a reader wants beside the stored events.
type EventOptions struct {
	// Deltas adds the model's words as they arrive.
	Deltas bool
	// Bystander says that the caller is no reader for whose sake the run goes on.
	Bystander bool
}

// Events yields a run's events after the one with Seq after, as they are stored, up to and including Done.
// An error ends it sooner. The run counts as read for as long as it goes on.
//
// What an event points to is shared with other readers, and must not be changed. A reader who stops taking
// events holds up nobody.
func (s *Service) Events(ctx context.Context, tenant, id string, after uint64, options EventOptions) iter.Seq2[stream.Event, error] {
	return func(yield func(stream.Event, error) bool) {
		r := reader{sent: after, deltas: options.Deltas, bystander: options.Bystander, yield: func(event stream.Event) bool { return yield(event, nil) }}
		if err := s.follow(ctx, ref{tenant, id}, r); err != nil {
			yield(stream.Event{}, refusal(id, err))
		}
	}
}

func (s *Service) follow(ctx context.Context, run ref, r reader) error {
	if _, err := s.find(ctx, run); err != nil {
		return err
	}
	f, err := s.feeds.open(run)
	if err != nil {
		return err
	}
	defer f.close()
	if !r.bystander {
		awaited, leave := f.attend()
		defer leave()
		if !awaited {
			r.heard = len(f.look().deltas)
		}
	}
	for {
		now := f.look()
		if !r.catchUp(&now) || now.head.Status.Ended() {
			return nil
		}
		if now.err != nil {
			return now.err
		}
		select {
		case <-now.changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// reader is one caller's position in a feed.
type reader struct {
	sent      uint64 // the Seq of the last event
	heard     int    // how many deltas are behind it
	deltas    bool
	bystander bool
	yield     func(stream.Event) bool
}

// catchUp yields what is new in a view, and reports whether the caller wants more.
func (r *reader) catchUp(v *view) bool {
	for {
		for ; r.deltas && r.heard < len(v.deltas) && v.deltas[r.heard].after <= r.sent; r.heard++ {
			d := v.deltas[r.heard]
			if d.after < r.sent || d.after == 0 || d.after > uint64(len(v.events)) {
				continue // it came too late for its place
			}
			before := v.events[d.after-1]
			if !r.yield(stream.Event{Type: stream.Delta, RunID: before.RunID, Time: d.time, Step: d.step, URL: before.URL, Text: d.text, Attempt: d.attempt}) {
				return false
			}
		}
		if r.sent >= uint64(len(v.events)) {
			return true
		}
		r.sent++
		if !r.yield(*v.events[r.sent-1]) {
			return false
		}
	}
}
