package runs

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"porthole/agent"
	"porthole/operator/artifact"
	"porthole/operator/request"
	"porthole/sandbox"
	"porthole/stream"
)

const (
	// rememberedReplies is how many of a run's latest answers can be repeated.
	rememberedReplies = 32
	// mostGuidance bounds what may wait for the model's next turn.
	mostGuidance = 100
)

// desk is where people meet a run: they pause it, guide it and answer its questions.
type desk struct {
	e *execution

	mu       sync.Mutex
	resumed  chan struct{} // nil unless paused
	question *stream.Question
	answers  chan Reply
	pending  agent.Interruption
	approved map[string]bool // hosts
	closed   bool
}

// newDesk begins with what people said to the run while it waited.
func newDesk(e *execution) *desk {
	d := &desk{e: e, approved: map[string]bool{}, pending: agent.Interruption{Guidance: e.plan.Guidance}}
	if e.plan.Paused {
		d.resumed = make(chan struct{})
		_ = d.announce() // a broken log ends the run by itself
	}
	return d
}

// announce emits the run's status if it has changed, with the digest of the reply that did it. It needs the lock.
func (d *desk) announce(replied ...string) error {
	event := stream.Event{Type: stream.StatusChanged, Status: stream.Running, Question: d.question}
	if d.question != nil {
		event.Status = stream.Waiting
	} else if d.resumed != nil {
		event.Status = stream.Paused
	}
	if event.Status == d.e.journal.current().Status {
		return nil
	}
	d.e.s.logFor(d.e.ref).Info().Str("status", string(event.Status)).Msg("run changed status")
	event = redacted(d.e.plan.vault, event)
	return d.e.journal.add(func(h *head) draft {
		h.Replies = slices.Concat(h.Replies[max(len(h.Replies)-rememberedReplies, 0):], replied)
		return draft{entry: h.next(d.e.ref, event)}
	})
}

// serve makes a change for a person, and returns once it is stored.
func (d *desk) serve(ctx context.Context, change func() error) error {
	d.mu.Lock()
	err := errEnded
	if !d.closed {
		err = change()
	}
	d.mu.Unlock()
	if err == nil {
		err = d.e.journal.flush(ctx)
	}
	return err
}

func (d *desk) pause(ctx context.Context, paused bool) error {
	return d.serve(ctx, func() error {
		if paused && d.resumed == nil {
			d.resumed = make(chan struct{})
		} else if !paused && d.resumed != nil {
			close(d.resumed)
			d.resumed = nil
		}
		return d.announce()
	})
}

func (d *desk) reply(ctx context.Context, reply Reply) error {
	digest := d.e.s.digest(reply)
	return d.serve(ctx, func() (err error) {
		switch {
		case reply.QuestionID == "":
			d.pending.Guidance, err = guide(d.pending.Guidance, reply.Text)
			return err
		case slices.Contains(d.e.journal.current().Replies, digest):
			return nil
		case d.question == nil || d.question.ID != reply.QuestionID:
			return staleQuestion(reply.QuestionID)
		case d.question.Kind == stream.Approval && reply.Approve == nil:
			return request.Invalid("approve", "this question is an approval: answer it with approve, true or false")
		case d.question.Kind == stream.Ask && reply.Text == "":
			return request.Invalid("text", "this question is answered with text")
		}
		d.question = nil
		d.answers <- reply
		return d.announce(digest)
	})
}

// guide adds to the guidance that the model has yet to read. A message that is sent twice in a row is read once.
func guide(unread []string, message string) ([]string, error) {
	if len(unread) == mostGuidance {
		return unread, conflict("too_much_guidance", "the run has not yet read the last %d messages", mostGuidance)
	}
	return slices.Compact(append(unread, message)), nil
}

// touch notes that a person has used the browser.
func (d *desk) touch() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pending.Touched = true
}

func (d *desk) checkpoint(ctx context.Context) (agent.Interruption, error) {
	if err := d.awaitResume(ctx); err != nil {
		return agent.Interruption{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	pending := d.pending
	d.pending = agent.Interruption{}
	return pending, nil
}

func (d *desk) awaitResume(ctx context.Context) error {
	d.mu.Lock()
	resumed := d.resumed
	d.mu.Unlock()
	if resumed == nil {
		return nil
	}
	defer agent.Waiting(ctx)()
	select {
	case <-resumed:
		return nil
	case <-time.After(d.e.s.config.Limits.Pause):
		d.e.stop(context.Canceled)
		return context.Canceled
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// ask puts a question and waits. The reply is nil if nobody gave one in time.
func (d *desk) ask(ctx context.Context, question stream.Question) (*Reply, error) {
	defer agent.Waiting(ctx)()
	timeout := time.Duration(d.e.plan.Request.ReplyTimeout)
	question.ID, question.Screenshot = uuid.NewString(), d.picture(ctx)
	question.ExpiresAt = time.Now().Add(timeout).UTC()
	answers := make(chan Reply, 1)
	err := d.serve(ctx, func() error {
		d.question, d.answers = &question, answers
		return d.announce()
	})
	if err == nil && slices.Contains(d.e.plan.Request.WebhookEvents, "question") {
		err = d.e.s.outbox.addQuestion(ctx, d.e, question.ID)
	}
	if err == nil {
		select {
		case reply := <-answers:
			return &reply, nil
		case <-time.After(timeout):
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.question == nil { // an answer was accepted at the last moment
		return new(<-answers), nil
	}
	if d.question = nil; ctx.Err() != nil {
		return nil, err
	}
	if err := d.announce(); err != nil {
		return nil, err
	}
	return nil, err
}

// picture keeps a screenshot of the page for a question, and returns its name or "". It is what the person
// decides by and no part of the recording, so it is taken without one too.
func (d *desk) picture(ctx context.Context) string {
	browser := d.e.session.Current()
	if browser == nil {
		return ""
	}
	tab, err := browser.Tab(ctx)
	if err != nil {
		return ""
	}
	jpeg, err := tab.Screenshot(ctx, sandbox.ScreenshotOptions{})
	if err != nil {
		return ""
	}
	return d.e.files.screenshot(artifact.QuestionPrefix, func() ([]byte, error) { return jpeg, nil })
}

// close turns people away, once the agent has returned.
func (d *desk) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
}
