package runs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"porthole/internal/text"
	"porthole/operator/store"
	"porthole/stream"
)

// work delivers parcels until the Service stops.
func (o *outbox) work() {
	if o.s.config.Deliver != nil {
		o.s.every(time.Second, o.wake, "read the outbox", o.dispatch)
	}
}

// dispatch begins an attempt at each parcel that is due.
func (o *outbox) dispatch(ctx context.Context) error {
	w, err := o.s.work(ctx, ">")
	if err != nil {
		return err
	}
	going := map[ref]bool{}
	for _, t := range w.open {
		going[t.ref] = true
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	busy, before := map[string]int{}, o.due
	for p := range o.sending {
		busy[p.Tenant]++
	}
	o.due = map[parcel]time.Time{}
	for _, p := range w.parcels {
		o.due[p] = before[p]
		if o.finished || o.sending[p] || p.seq == doneParcel && going[p.ref] || time.Now().Before(o.due[p]) || busy[p.Tenant] >= mostAttempts {
			continue
		}
		busy[p.Tenant]++
		o.sending[p] = true
		o.attempts.Add(1)
		o.s.tasks.Go(func() { o.send(p) })
	}
	return nil
}

func (o *outbox) send(p parcel) {
	defer o.attempts.Done()
	due, err := o.attempt(o.s.life, p)
	if err != nil {
		due = time.Now().Add(time.Second)
		if ignoreMissing(err) != nil && !errors.Is(err, store.ErrConflict) && o.s.life.Err() == nil {
			o.s.logFor(p.ref).Warn().Err(err).Msg("could not work on a webhook")
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.sending, p)
	o.due[p] = due
	if wait := time.Until(due); wait < time.Second { // sooner than the next round
		time.AfterFunc(wait, func() { nudge(o.wake) })
	}
}

// attempt delivers a parcel if it is due, and returns when to look at it again.
func (o *outbox) attempt(ctx context.Context, p parcel) (due time.Time, err error) {
	s := o.s
	stored, err := s.store.Work.Last(ctx, p.key())
	if err != nil {
		return due, err
	}
	var now progress
	if err := json.Unmarshal(stored.Data, &now); err != nil {
		return due, err
	}
	if now.Status != WebhookPending {
		return due, o.retire(ctx, p, now.WebhookState)
	}
	if cutShort := now.Node != "" && s.store.Embedded(); !cutShort && time.Now().Before(now.NextAttempt) {
		return now.NextAttempt, nil
	}
	delivery, err := o.delivery(ctx, p)
	if err != nil {
		return due, err
	}
	now.Attempts++
	now.Node, now.NextAttempt = s.node, time.Now().Add(attemptTime+5*time.Second).UTC()
	rev, err := o.note(ctx, p, now, stored.Rev)
	if err != nil {
		return due, err
	}

	delivery.Attempt = now.Attempts
	now = o.deliver(ctx, delivery)
	if _, err := o.note(ctx, p, now, rev); err != nil || now.Status == WebhookPending {
		return now.NextAttempt, err
	}
	return due, o.retire(ctx, p, now.WebhookState)
}

func (o *outbox) deliver(ctx context.Context, delivery Delivery) progress {
	ctx, cancel := context.WithTimeout(ctx, attemptTime)
	defer cancel()
	retryAfter, err := o.s.config.Deliver(ctx, delivery)
	state := WebhookState{Status: WebhookDelivered, Attempts: delivery.Attempt}
	if err != nil {
		state.Status, state.LastError = WebhookFailed, text.Clip(err.Error(), 500)
	}
	if err != nil && retryAfter > 0 {
		state.Status, state.NextAttempt = WebhookPending, time.Now().Add(retryAfter).UTC()
	}
	log := o.s.logFor(ref{delivery.Tenant, delivery.Event.RunID})
	line := log.Info()
	if err != nil {
		line = log.Warn().Str("error", state.LastError)
	}
	line.Str("event", string(delivery.Event.Type)).Int("attempt", state.Attempts).Msg("webhook " + string(state.Status))
	return progress{WebhookState: state}
}

func (o *outbox) delivery(ctx context.Context, p parcel) (Delivery, error) {
	to, _, err := o.targets.Get(ctx, p.Tenant, p.name())
	if errors.Is(err, store.ErrNotFound) { // the parcel was added as its hook was closed
		err = errors.Join(err, o.s.store.Work.Purge(ctx, p.key()))
	}
	if err != nil {
		return Delivery{}, err
	}
	event, err := o.event(ctx, p)
	return Delivery{
		ID: fmt.Sprintf("msg_%s_%d", p.ID, event.Seq), Tenant: p.Tenant, BaseURL: to.BaseURL, URL: to.URL, Secret: to.Secret, Event: event,
	}, err
}

// event returns what a parcel carries, or store.ErrNotFound if that has not happened.
func (o *outbox) event(ctx context.Context, p parcel) (found stream.Event, err error) {
	last, err := o.s.last(ctx, p.ref)
	switch {
	case err != nil:
		return found, err
	case p.seq == doneParcel && last.Head.Status.Ended():
		return *last.Event, nil
	case p.seq == doneParcel:
		return found, store.ErrNotFound
	}
	err = o.s.scan(ctx, p.ref, func(e entry) {
		if e.Event != nil && e.Event.Seq == p.seq {
			found = *e.Event
		}
	})
	return found, err
}

// retire removes a parcel that needs no more attempts. Done takes the run's questions with it, which are stale.
func (o *outbox) retire(ctx context.Context, p parcel, state WebhookState) error {
	if p.seq != doneParcel {
		return o.s.store.Work.Purge(ctx, p.key())
	}
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	if _, err := o.s.store.Files.Add(ctx, p.receiptKey(), data); err != nil {
		return err
	}
	return o.close(ctx, p.hook)
}

// finish makes a last round for the runs that have just ended, and waits a little for the attempts in hand.
func (o *outbox) finish() {
	if o.s.config.Deliver == nil {
		return
	}
	ctx, cancel := context.WithTimeout(o.s.life, 3*time.Second)
	defer cancel()
	_ = o.dispatch(ctx) // what is left waits for another node, or the next start
	o.mu.Lock()
	o.finished = true
	o.mu.Unlock()
	go func() {
		o.attempts.Wait()
		cancel()
	}()
	<-ctx.Done()
}
