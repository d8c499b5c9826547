package runs

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"porthole/internal/text"
	"porthole/operator/request"
	"porthole/operator/store"
	"porthole/stream"
)

// Reply is what a person says to a run: the answer to its question, or guidance that it did not ask for.
type Reply struct {
	QuestionID string `json:"question_id,omitzero" jsonschema:"The question that this answers. Without one, text is new guidance"`
	Text       string `json:"text,omitzero" max:"100000" jsonschema:"The answer or the guidance; with approve false, the reason"`
	Approve    *bool  `json:"approve,omitzero" jsonschema:"Whether the action that awaits approval may be taken"`
}

// Cancel stops a run, or closes the browser that an ended one has kept. It waits a moment for the run to end.
func (s *Service) Cancel(ctx context.Context, tenant, id string) (Run, error) {
	r := ref{tenant, id}
	if _, err := s.find(ctx, r); err != nil {
		return Run{}, err
	}
	if err := s.cancel(ctx, r, "a caller asked"); err != nil {
		return Run{}, refusal(id, err)
	}
	s.awaitEnd(ctx, r, 2*time.Second)
	return s.Get(ctx, tenant, id)
}

func (s *Service) cancel(ctx context.Context, r ref, because string) error {
	for {
		last, err := s.last(ctx, r)
		if err != nil || last.Head.Status.Ended() && last.KeptUntil.IsZero() {
			return err
		}
		if err = errNotHere; last.Head.Node != "" {
			_, err = s.command(ctx, last.Head.Node, command{Op: opCancel, Run: r, Name: because})
		}
		if !errors.Is(err, errNotHere) {
			return err
		}
		if last.Head.Status.Ended() {
			return nil
		}
		if err := s.endWithoutNode(ctx, r, last.rev, context.Canceled); !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// awaitEnd returns when a run has ended, if that is soon enough.
func (s *Service) awaitEnd(ctx context.Context, r ref, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if last, err := s.last(ctx, r); err == nil && !last.Head.Status.Ended() {
		_ = s.follow(ctx, r, reader{sent: last.Head.Seq, yield: func(stream.Event) bool { return true }})
	}
}

// Pause holds a run before its next model turn or tool call. Its time for work stands still meanwhile.
func (s *Service) Pause(ctx context.Context, tenant, id string) (Run, error) {
	return s.control(ctx, command{Op: opPause, Run: ref{tenant, id}})
}

// Resume lets a paused run go on.
func (s *Service) Resume(ctx context.Context, tenant, id string) (Run, error) {
	return s.control(ctx, command{Op: opResume, Run: ref{tenant, id}})
}

// Reply answers a run's question or gives it guidance. The same answer may be given again, even after the end.
func (s *Service) Reply(ctx context.Context, tenant, id string, reply Reply) (Run, error) {
	switch blank := strings.TrimSpace(reply.Text) == ""; {
	case reply.QuestionID == "" && reply.Approve != nil:
		return Run{}, request.Invalid("question_id", "approve needs the question_id of the action that it is for")
	case blank && reply.Approve == nil:
		return Run{}, request.Invalid("text", "a reply needs text, or question_id with approve")
	}
	return s.control(ctx, command{Op: opReply, Run: ref{tenant, id}, Reply: reply})
}

// control gives a command to a run that waits or is going, and returns the run as it stands afterwards.
func (s *Service) control(ctx context.Context, c command) (Run, error) {
	id := c.Run.ID
	last, err := s.find(ctx, c.Run)
	switch {
	case err != nil:
	case c.Op == opReply && slices.Contains(last.Head.Replies, s.digest(c.Reply)):
	case c.Op == opReply && c.Reply.QuestionID != "" && last.Head.Question == nil:
		err = staleQuestion(c.Reply.QuestionID)
	case last.Head.Status.Ended():
		err = errEnded
	case last.Head.Status == stream.Queued:
		if err = s.amend(ctx, c); errors.Is(err, errMovedOn) {
			return s.control(ctx, c)
		}
	default:
		_, err = s.command(ctx, last.Head.Node, c)
	}
	switch {
	case errors.Is(err, errEnded), errors.Is(err, errFenced), errors.Is(err, errNotHere):
		return Run{}, conflict("run_ended", "run %s is no longer going", id)
	case err != nil:
		return Run{}, refusal(id, err)
	}
	return s.Get(ctx, c.Run.Tenant, id)
}

var errMovedOn = errors.New("the run changed while a command was being left for it")

// amend leaves a command in the sealed order of a run that waits. With errMovedOn the command must be given again.
func (s *Service) amend(ctx context.Context, c command) error {
	r := c.Run
	o, rev, err := s.requests.Get(ctx, r.Tenant, r.ID)
	if err == nil {
		if c.Op != opReply {
			o.Paused = c.Op == opPause
		} else if o.Guidance, err = guide(o.Guidance, c.Reply.Text); err != nil {
			return err
		}
		_, err = s.requests.Swap(ctx, r.Tenant, r.ID, o, rev)
	}
	// A node reads the order after its claim, so one that is still unclaimed will be read as it is now.
	last, lost := s.last(ctx, r)
	switch {
	case lost != nil:
		return lost
	case last.Head.Status != stream.Queued, errors.Is(err, store.ErrConflict):
		return errMovedOn
	}
	return err
}

// digest is the same for a reply and its repeats.
func (s *Service) digest(reply Reply) string {
	data, _ := text.JSON(reply) // text and a truth value
	return s.store.Token(string(data))[:16]
}

func staleQuestion(id string) error {
	refusal := conflict("stale_question", "question %.80q is not open: it has been answered or has expired, or is not this run's", id)
	refusal.Field = "question_id"
	return refusal
}
