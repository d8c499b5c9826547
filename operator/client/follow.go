package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/r3labs/sse/v2"
	ssebackoff "gopkg.in/cenkalti/backoff.v1"

	"porthole/operator/request"
	"porthole/stream"
)

const (
	// maxMessage holds any answer. The library's own limit, 64 KB, would not.
	maxMessage = 64 << 20
	// silence is how long a connection may say nothing before it counts as lost: three of the service's comments.
	silence = 30 * time.Second
	// patience is how long a service that was reached may stay away, as it does for a restart.
	patience = 2 * time.Minute
)

// Follow yields each event of a run once, in order, from its start to its Done. It reconnects where it left off. An
// error is yielded last: a *request.Refusal, the end of ctx, or why the service cannot be reached.
func (c *Client) Follow(ctx context.Context, id string) iter.Seq2[stream.Event, error] {
	return func(yield func(stream.Event, error) bool) {
		f := follower{client: c, id: id, yield: yield}
		if c.reached.Load() {
			f.heard = time.Now()
		}
		pauses := backoff.NewExponentialBackOff()
		pauses.InitialInterval, pauses.MaxInterval = 20*time.Millisecond, 3*time.Second
		for {
			before := f.cursor
			err := f.read(ctx)
			if f.cursor != before {
				pauses.Reset()
			}
			refusal, refused := errors.AsType[*request.Refusal](err)
			switch {
			case f.finished:
				return
			case ctx.Err() != nil:
				err = ctx.Err()
			case refused && refusal.Status < http.StatusInternalServerError:
			case time.Since(f.heard) > patience:
				err = fmt.Errorf("following run %s: %w", id, err)
			default:
				select {
				case <-time.After(pauses.NextBackOff()):
				case <-ctx.Done():
				}
				continue
			}
			yield(stream.Event{}, err)
			return
		}
	}
}

// A follower is one reader's place in a run. It keeps that place itself, because the library moves its own past a
// message that was cut short.
type follower struct {
	client   *Client
	id       string
	yield    func(stream.Event, error) bool
	cursor   string    // the id of the last event that was yielded
	heard    time.Time // when the service last sent anything
	finished bool      // by Done, or because the caller wants no more
}

// read follows one connection to its end, and says why it ended.
func (f *follower) read(ctx context.Context) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	watchdog := time.AfterFunc(silence, hangUp)
	defer watchdog.Stop()

	source := sse.NewClient(f.client.runURL(f.id, "/events"), sse.ClientMaxBufferSize(maxMessage))
	source.Connection, source.Headers = f.client.HTTP, f.client.headers()
	source.ReconnectStrategy = &ssebackoff.StopBackOff{} // its own retries ignore ctx, and repeat what was refused
	source.ResponseValidator = func(_ *sse.Client, response *http.Response) error { return refusalOf(response) }
	if f.cursor != "" {
		source.LastEventID.Store([]byte(f.cursor))
	}
	err := source.SubscribeRawWithContext(ctx, func(message *sse.Event) {
		watchdog.Stop()
		var event stream.Event
		if !f.finished && json.Unmarshal(message.Data, &event) == nil { // else a comment, or a message that was cut short
			f.cursor = event.ID()
			if f.finished = !f.yield(event, nil) || event.Type == stream.Done; f.finished {
				hangUp()
			}
		}
		f.heard = time.Now()
		watchdog.Reset(silence)
	})
	if err == nil {
		return errors.New("the stream ended before the run did")
	}
	return err
}
