package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
)

// ErrNoAnswer means that no node is serving a topic.
var ErrNoAnswer = errors.New("no node answers")

// Topic carries messages between nodes, as sealed JSON of under 1 MiB. Nothing is stored: a node that is not
// connected misses them. In is what is sent, and Out what Call gets back.
type Topic[In, Out any] struct {
	store   *Store
	subject string
}

// NewTopic returns the topic of a name, which has the form of a key.
func NewTopic[In, Out any](s *Store, name string) Topic[In, Out] {
	return Topic[In, Out]{s, "porthole.topic." + name}
}

// Send gives a message to every node that listens, this one too.
func (t Topic[In, Out]) Send(in In) error {
	data, err := t.pack(in)
	if err != nil {
		return err
	}
	return t.store.conn.Publish(t.subject, data)
}

// Call sends a message, once, and waits for the first answer.
func (t Topic[In, Out]) Call(ctx context.Context, in In) (out Out, err error) {
	data, err := t.pack(in)
	if err != nil {
		return out, err
	}
	reply, err := t.store.conn.RequestWithContext(ctx, t.subject, data)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return out, ErrNoAnswer
	case ctx.Err() != nil:
		return out, ctx.Err()
	case err != nil:
		return out, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	err = t.unpack(reply.Data, &out)
	return out, err
}

// Listen hands each message to handle, one at a time and in order, until stop is called.
// To reply to a Call, handle calls answer, then or later.
func (t Topic[In, Out]) Listen(handle func(in In, answer func(Out) error)) (stop func(), err error) {
	sub, err := t.store.conn.Subscribe(t.subject, func(message *nats.Msg) {
		var in In
		if err := t.unpack(message.Data, &in); err != nil {
			t.store.log.Warn().Err(err).Str("subject", t.subject).Msg("ignored a message that is not from a node")
			return
		}
		handle(in, func(out Out) error {
			data, err := t.pack(out)
			if err != nil {
				return err
			}
			return message.Respond(data)
		})
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return func() { _ = sub.Unsubscribe() }, nil
}

func (t Topic[In, Out]) pack(value any) ([]byte, error) {
	plain, err := json.Marshal(value)
	return t.store.keys.sealer.seal(t.subject, plain), err
}

func (t Topic[In, Out]) unpack(data []byte, into any) error {
	plain, err := t.store.keys.sealer.open(t.subject, data)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, into)
}
