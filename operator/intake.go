package operator

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"porthole/operator/request"
)

// A body is held whole in memory, so large ones take turns.
const (
	smallBody   = 1 << 20
	largeBodies = 4 // at once, for each tenant, so that one's slow uploads hold up no other's
	turnTimeout = time.Minute
)

// intake gives out those turns. The zero value is ready.
type intake struct {
	turns sync.Map // a channel with room for largeBodies, by tenant
	// parsing is held for each large body in turn. Parsing takes several times its size, and waits for no caller.
	parsing sync.Mutex
}

// awaitTurn returns when the call may read a large body. The turn lasts until endTurn.
func (c *call) awaitTurn() error {
	found, _ := c.intake.turns.LoadOrStore(c.tenant, make(chan struct{}, largeBodies))
	turns := found.(chan struct{})
	select {
	case turns <- struct{}{}:
		c.turn = turns
		return nil
	case <-c.ctx().Done():
		return c.ctx().Err()
	case <-time.After(turnTimeout):
		refusal := request.Refuse(http.StatusTooManyRequests, "too_many_uploads", "%d other large requests are still arriving; try again later", largeBodies)
		refusal.RetryAfter = 10 * time.Second
		return refusal
	}
}

// endTurn says that the call has finished with its body. Saying so twice is fine.
func (c *call) endTurn() {
	if c.turn != nil {
		<-c.turn
		c.turn = nil
	}
}

// rawBody returns a call's body as it came. A large one leaves the call with a turn.
func (c *call) rawBody() ([]byte, error) {
	req := c.Request()
	if req.ContentLength > request.MaxBody {
		return nil, request.BodyTooLarge()
	}
	var body bytes.Buffer
	source := http.MaxBytesReader(c.Response().Writer, req.Body, request.MaxBody)
	size, err := body.ReadFrom(io.LimitReader(source, smallBody))
	if err == nil && size == smallBody {
		if err := c.awaitTurn(); err != nil {
			return nil, err
		}
		body.Grow(int(max(req.ContentLength-size, 0)) + bytes.MinRead)
		_, err = body.ReadFrom(source)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, request.BodyTooLarge()
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, request.Refuse(http.StatusRequestTimeout, "too_slow", "the body did not arrive within %v minutes", bodyTimeout.Minutes())
	}
	if err != nil {
		return nil, request.Invalid("", "the body did not arrive whole")
	}
	return body.Bytes(), nil
}
