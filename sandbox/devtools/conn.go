// Package devtools routes DevTools messages between one connection to Chromium and its sessions.
//
// It sits on chromedp's Transport, in place of chromedp's Browser and Target, for three things that those cannot give:
// a pop-up that is set up before its first request, commands that are sent in order without waiting for each reply,
// and the promise that every event sent before a reply has been handled when the call returns.
// It knows nothing of tabs or pages.
package devtools

import (
	"context"
	"errors"
	"sync"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// Why a command got no reply.
var (
	ErrClosed   = errors.New("the connection to the browser is closed")
	ErrDetached = errors.New("the page was closed")
)

// Conn is a connection to a browser. Its methods, and those of its sessions, may be called at the same time.
type Conn struct {
	transport chromedp.Transport
	root      *Session
	wake      chan struct{} // tells the writer that the outbox has messages
	done      chan struct{}

	mu       sync.Mutex
	lastID   int64
	outbox   []*cdproto.Message
	waiting  map[int64]*Reply
	sessions map[target.SessionID]*Session
}

// Open starts to route the messages of transport, which it closes when it ends.
func Open(transport chromedp.Transport) *Conn {
	c := &Conn{
		transport: transport,
		wake:      make(chan struct{}, 1),
		done:      make(chan struct{}),
		waiting:   map[int64]*Reply{},
		sessions:  map[target.SessionID]*Session{},
	}
	c.root = &Session{conn: c}
	c.sessions[""] = c.root
	go c.read()
	go c.write()
	return c
}

// Browser returns the session of the browser itself.
func (c *Conn) Browser() *Session { return c.root }

// Done is closed when the connection has ended, from either side.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Close ends the connection and fails every waiting command. It must not be called from a listener.
func (c *Conn) Close() {
	_ = c.transport.Close() // the reader reports the outcome
	<-c.done
}

func (c *Conn) read() {
	defer close(c.done)
	defer c.transport.Close()
	for {
		var message cdproto.Message
		if err := c.transport.Read(context.Background(), &message); err != nil {
			c.mu.Lock()
			c.end(c.root, ErrClosed)
			c.mu.Unlock()
			return
		}
		if message.ID != 0 {
			c.answer(&message)
		} else {
			c.announce(&message)
		}
	}
}

// write keeps senders from blocking on a browser that has stopped reading.
func (c *Conn) write() {
	for {
		select {
		case <-c.done:
			return
		case <-c.wake:
		}
		c.mu.Lock()
		messages := c.outbox
		c.outbox = nil
		c.mu.Unlock()
		for _, message := range messages {
			if err := c.transport.Write(context.Background(), message); err != nil {
				_ = c.transport.Close()
				return
			}
		}
	}
}

func (c *Conn) answer(message *cdproto.Message) {
	c.mu.Lock()
	reply := c.waiting[message.ID]
	delete(c.waiting, message.ID)
	c.mu.Unlock()
	if reply == nil {
		return
	}
	reply.result = message.Result
	if message.Error != nil {
		reply.err = message.Error
	} else if reply.then != nil {
		reply.then(reply.result)
	}
	close(reply.done)
}

func (c *Conn) announce(message *cdproto.Message) {
	event := Event{Method: string(message.Method), Params: message.Params}
	c.mu.Lock()
	session := c.sessions[message.SessionID]
	if session == nil {
		c.mu.Unlock()
		return
	}
	listeners := session.listeners
	c.mu.Unlock()
	for _, listener := range listeners {
		listener.handle(event)
	}
	// The listeners have heard of a session's end by the time that its commands fail.
	if detached, ok := As(event, target.DetachedFromTarget); ok && detached.SessionID != "" {
		c.mu.Lock()
		defer c.mu.Unlock()
		if child := c.sessions[detached.SessionID]; child != nil {
			c.end(child, ErrDetached)
		}
	}
}

// end fails a session and those attached through it. It needs c.mu.
func (c *Conn) end(session *Session, cause error) {
	session.err = cause
	delete(c.sessions, session.id)
	for id, reply := range c.waiting {
		if reply.session == session {
			delete(c.waiting, id)
			reply.err = cause
			close(reply.done)
		}
	}
	for _, listener := range session.listeners {
		listener.ended()
	}
	session.listeners = nil
	for _, child := range c.sessions {
		if child.parent == session {
			c.end(child, cause)
		}
	}
}

// Decode reads the JSON of a result or an event. Pages may hold broken Unicode, which it lets through.
func Decode(data jsonv2.Value, into any) error {
	return jsonv2.Unmarshal(data, into, chromedp.DefaultUnmarshalOptions)
}

// Encode writes a value as the JSON of a parameter.
func Encode(value any) (jsonv2.Value, error) {
	return jsonv2.Marshal(value, chromedp.DefaultMarshalOptions)
}
