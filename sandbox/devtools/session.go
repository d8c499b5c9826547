package devtools

import (
	"context"
	"slices"
	"sync"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
)

// Session is the browser, or one target in it. It is a cdp.Session.
type Session struct {
	conn   *Conn
	id     target.SessionID
	parent *Session

	// Guarded by conn.mu.
	err       error
	listeners []*listener // replaced, never changed in place
}

var _ cdp.Session = (*Session)(nil)

// Child returns the session that a Target.attachedToTarget event of s announced.
// Called from that event's listener, it misses none of the child's messages.
func (s *Session) Child(id target.SessionID) *Session {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	child := &Session{conn: s.conn, id: id, parent: s, err: s.err}
	if child.err == nil {
		s.conn.sessions[id] = child
	}
	return child
}

// ID names the session in Target events.
func (s *Session) ID() target.SessionID { return s.id }

// Reply is the outcome of a command that has been sent. Nobody needs to wait for it.
type Reply struct {
	session *Session
	done    chan struct{}
	then    func(jsonv2.Value)
	result  jsonv2.Value
	err     error
}

// Done is closed once the outcome is known.
func (r *Reply) Done() <-chan struct{} { return r.done }

// Wait waits for the outcome, and decodes the result into result unless that is nil.
func (r *Reply) Wait(ctx context.Context, result any) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-r.done:
	}
	if r.err != nil || result == nil {
		return r.err
	}
	return Decode(r.result, result)
}

// Send queues a command and returns at once. Commands reach the browser in the order of their Send.
func (s *Session) Send(method string, params any) *Reply { return s.send(method, params, nil) }

// SendThen sends a command and, if it succeeds, handles its result in order with the events, under the rules of Listen.
func SendThen[P, R any](s *Session, command cdp.Command[P, R], params P, handle func(R)) {
	s.send(command.Method, params, func(data jsonv2.Value) {
		var result R
		if Decode(data, &result) == nil {
			handle(result)
		}
	})
}

func (s *Session) send(method string, params any, then func(jsonv2.Value)) *Reply {
	reply := &Reply{session: s, done: make(chan struct{}), then: then}
	message := &cdproto.Message{SessionID: s.id, Method: cdproto.MethodType(method)}
	if params != nil {
		message.Params, reply.err = Encode(params)
	}
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if reply.err == nil {
		reply.err = s.err
	}
	if reply.err != nil {
		close(reply.done)
		return reply
	}
	c.lastID++
	message.ID = c.lastID
	c.waiting[message.ID] = reply
	c.outbox = append(c.outbox, message)
	signal(c.wake)
	return reply
}

// Send is Session.Send for a typed command.
func Send[P, R any](s *Session, command cdp.Command[P, R], params P) *Reply {
	return s.Send(command.Method, params)
}

// Call sends a command and waits for its reply.
func (s *Session) Call(ctx context.Context, method string, params, result any) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return s.Send(method, params).Wait(ctx, result)
}

// Event is a message that the browser sent unasked.
type Event struct {
	Method string
	Params jsonv2.Value
}

// As decodes event if it is of the given kind.
func As[E any](event Event, kind cdp.Event[E]) (payload E, ok bool) {
	ok = event.Method == kind.Method && Decode(event.Params, &payload) == nil
	return payload, ok
}

type listener struct {
	handle func(Event)
	ended  func()
}

// Listen calls handle with each event of the session, in order, until stop is called.
// It runs on the goroutine that reads the connection: it may Send, but must not wait for a reply or block.
func (s *Session) Listen(handle func(Event)) (stop func()) {
	return s.listen(&listener{handle: handle, ended: func() {}})
}

func (s *Session) listen(l *listener) (stop func()) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	if s.err != nil {
		l.ended()
		return func() {}
	}
	s.listeners = append(slices.Clone(s.listeners), l)
	return func() {
		s.conn.mu.Lock()
		defer s.conn.mu.Unlock()
		s.listeners = slices.DeleteFunc(slices.Clone(s.listeners), func(other *listener) bool { return other == l })
	}
}

// Subscribe buffers the events of one method for a reader that may be slow.
// The channel closes on cancel, or once the session has ended and the buffer is read.
func (s *Session) Subscribe(method string) (events <-chan jsonv2.Value, cancel func()) {
	var (
		mu        sync.Mutex
		queue     []jsonv2.Value
		out       = make(chan jsonv2.Value)
		wake      = make(chan struct{}, 1)
		ended     = make(chan struct{})
		cancelled = make(chan struct{})
	)
	stop := s.listen(&listener{ended: func() { close(ended) }, handle: func(event Event) {
		if event.Method == method {
			mu.Lock()
			queue = append(queue, event.Params)
			mu.Unlock()
			signal(wake)
		}
	}})
	go func() {
		defer close(out)
		for last := false; !last; {
			select {
			case <-wake:
			case <-ended:
				last = true
			case <-cancelled:
				return
			}
			mu.Lock()
			batch := queue
			queue = nil
			mu.Unlock()
			for _, params := range batch {
				select {
				case out <- params:
				case <-cancelled:
					return
				}
			}
		}
	}()
	return out, sync.OnceFunc(func() { stop(); close(cancelled) })
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
