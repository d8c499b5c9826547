package runs

import (
	"context"
	"errors"
	"time"

	"porthole/operator/request"
	"porthole/operator/store"
)

// commandTime is how long a node has to answer.
const commandTime = 10 * time.Second

// errNotHere means that a node is gone, or is not working on the run.
var errNotHere = errors.New("the run's node does not have it")

type op string

const (
	opProbe     op = "probe"
	opCancel    op = "cancel"
	opPause     op = "pause"
	opResume    op = "resume"
	opReply     op = "reply"
	opProbeKept op = "probe-kept"
	opContinue  op = "continue"
	opVisit     op = "visit"
	opVisitNext op = "visit-next"
	opVisitEnd  op = "visit-end"
)

// command is a call to the node that has a run.
type command struct {
	Op  op  `json:"op"`
	Run ref `json:"run"`
	// Name is the reason to cancel, the run that continues, or the visit.
	Name  string `json:"name,omitzero"`
	Reply Reply  `json:"reply,omitzero"`
	Terms terms  `json:"terms,omitzero"`
	Data  []byte `json:"data,omitzero"`
}

type response struct {
	Data    []byte           `json:"data,omitzero"`
	NotHere bool             `json:"not_here,omitzero"`
	Status  int              `json:"status,omitzero"`
	Refusal *request.Refusal `json:"refusal,omitzero"`
	Error   string           `json:"error,omitzero"`
}

func (s *Service) commands(node string) store.Topic[command, response] {
	return store.NewTopic[command, response](s.store, "node."+node)
}

func (s *Service) command(ctx context.Context, node string, c command) ([]byte, error) {
	callCtx, cancel := context.WithTimeout(ctx, commandTime)
	defer cancel()
	if node == s.node {
		return s.obey(callCtx, c)
	}
	answer, err := s.commands(node).Call(callCtx, c)
	switch {
	case errors.Is(err, store.ErrNoAnswer), answer.NotHere:
		return nil, errNotHere
	case err != nil && ctx.Err() == nil:
		return nil, request.Unavailable("the node that has this run does not answer; try again")
	case answer.Refusal != nil:
		answer.Refusal.Status = answer.Status
		return nil, answer.Refusal
	case answer.Error != "":
		return nil, errors.New(answer.Error)
	}
	return answer.Data, err
}

func (s *Service) listenForCommands() (stop func(), err error) {
	return s.commands(s.node).Listen(func(c command, answer func(response) error) {
		go func() {
			ctx, cancel := context.WithTimeout(s.life, commandTime)
			defer cancel()
			data, err := s.obey(ctx, c)
			reply := response{Data: data, NotHere: errors.Is(err, errNotHere)}
			if refused, ok := errors.AsType[*request.Refusal](refusal(c.Run.ID, err)); ok {
				reply.Status, reply.Refusal = refused.Status, refused
			} else if err != nil {
				reply.Error = err.Error()
			}
			_ = answer(reply) // the caller stops waiting by itself
		}()
	})
}

func (s *Service) obey(ctx context.Context, c command) ([]byte, error) {
	switch c.Op {
	case opProbe:
		if !s.roster.holds(c.Run) {
			return nil, errNotHere
		}
		return nil, nil
	case opVisitNext:
		return s.visits.next(ctx, c.Name)
	case opVisitEnd:
		s.visits.end(c.Name)
		return nil, nil
	}
	e := s.slots.find(c.Run)
	if e == nil {
		return nil, errNotHere
	}
	if c.Op == opCancel {
		if e.ctx.Err() == nil && !isClosed(e.over) {
			s.logFor(c.Run).Info().Str("because", c.Name).Msg("cancelling a run")
		}
		e.stop(context.Canceled)
		return nil, nil
	}
	select {
	case <-e.ready:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if e.session == nil {
		return nil, errNotHere
	}
	switch c.Op {
	case opPause, opResume:
		return nil, e.desk.pause(ctx, c.Op == opPause)
	case opReply:
		return nil, e.desk.reply(ctx, c.Reply)
	case opProbeKept:
		return nil, e.probeKept(c.Terms)
	case opContinue:
		return nil, e.handOver(ctx, c.Name)
	case opVisit:
		return s.visits.begin(e, c.Name, c.Data)
	}
	return nil, errors.New("this node does not know the command " + string(c.Op))
}
