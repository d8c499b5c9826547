package runs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"porthole/agent/tools"
	"porthole/operator/store"
	"porthole/stream"
)

const (
	// visitPoll is how long a node holds a visitor's call open when it has nothing to send.
	visitPoll = 2 * time.Second
	// visitLease ends a visit whose visitor has gone without a word.
	visitLease = time.Minute
)

// Live is a run's browser, on the node that holds it.
type Live struct {
	Session *tools.Session

	e *execution
}

// Status is where the run stands now. A run that has ended may still have its browser, by keep_open.
func (l Live) Status() stream.Status {
	if isClosed(l.e.over) {
		return stream.Completed
	}
	return l.e.journal.current().Status
}

// Touch says that a person has used the browser, so that the agent is told and looks again.
func (l Live) Touch() { l.e.desk.touch() }

// VisitFunc serves one Visit. Each send waits until the visitor wants another message, of at most store.MaxEntry
// bytes. ctx ends when the visitor leaves or the run lets go of its browser.
type VisitFunc func(ctx context.Context, live Live, input []byte, send func([]byte) error) error

// Visit runs one of Config.Visits on the node that holds a run's browser, and yields what it sends and then
// its error, if it has one. Nothing of a visit is stored.
func (s *Service) Visit(ctx context.Context, tenant, id, name string, input []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		err := s.visit(ctx, ref{tenant, id}, name, input, func(data []byte) bool { return yield(data, nil) })
		if errors.Is(err, errNotHere) {
			err = conflict("no_browser", "run %s has no browser open", id)
		}
		if err != nil {
			yield(nil, refusal(id, err))
		}
	}
}

func (s *Service) visit(ctx context.Context, r ref, name string, input []byte, yield func([]byte) bool) error {
	last, err := s.find(ctx, r)
	if err != nil {
		return err
	}
	node := last.Head.Node
	if node == "" {
		return errNotHere
	}
	token, err := s.command(ctx, node, command{Op: opVisit, Run: r, Name: name, Data: input})
	if err != nil {
		return err
	}
	for {
		data, err := s.command(ctx, node, command{Op: opVisitNext, Run: r, Name: string(token)})
		if err == nil && data[0] == visitOver {
			return nil
		}
		if err != nil || data[0] == visitData && !yield(data[1:]) {
			_, _ = s.command(context.WithoutCancel(ctx), node, command{Op: opVisitEnd, Run: r, Name: string(token)}) // else it times out
			return err
		}
	}
}

// The first byte of the answer to opVisitNext.
const (
	visitIdle byte = iota
	visitData
	visitOver
)

// visits are those that this node is serving. The zero value is ready.
type visits struct{ byToken sync.Map }

type visit struct {
	stop     context.CancelFunc
	lease    *time.Timer
	messages chan []byte // closed when err is set
	err      error
}

func (vs *visits) begin(e *execution, name string, input []byte) (token []byte, err error) {
	serve := e.s.config.Visits[name]
	if serve == nil {
		return nil, fmt.Errorf("this node does not know the visit %q", name)
	}
	id := rand.Text()
	ctx, stop := context.WithCancel(e.ctx)
	v := &visit{stop: stop, messages: make(chan []byte), lease: time.AfterFunc(visitLease, func() { vs.end(id) })}
	vs.byToken.Store(id, v)
	go func() {
		defer close(v.messages)
		err := serve(ctx, Live{Session: e.session, e: e}, input, func(data []byte) error {
			if len(data) > store.MaxEntry {
				return fmt.Errorf("a visit's message holds at most %d bytes", store.MaxEntry)
			}
			select {
			case v.messages <- append([]byte{visitData}, data...):
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		if ctx.Err() == nil {
			v.err = err
		}
	}()
	return []byte(id), nil
}

func (vs *visits) next(ctx context.Context, token string) ([]byte, error) {
	found, ok := vs.byToken.Load(token)
	if !ok {
		return nil, errNotHere
	}
	v := found.(*visit)
	v.lease.Reset(visitLease)
	select {
	case message, more := <-v.messages:
		if more {
			return message, nil
		}
		vs.end(token)
		return []byte{visitOver}, v.err
	case <-time.After(visitPoll):
		return []byte{visitIdle}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (vs *visits) end(token string) {
	if found, ok := vs.byToken.LoadAndDelete(token); ok {
		found.(*visit).lease.Stop()
		found.(*visit).stop()
	}
}
