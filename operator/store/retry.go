package store

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// patience is how long a call goes on trying. It outlasts the election of a new leader.
	patience = 15 * time.Second
	// attemptTimeout ends the wait for an answer that may have died with its server.
	attemptTimeout = 2 * time.Second
)

// persist calls attempt until it gets an answer. Failures other than ErrNotFound, ErrConflict and the end
// of ctx come back as ErrUnavailable.
func persist(ctx context.Context, limit time.Duration, attempt func(context.Context) error) error {
	began := time.Now()
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		attemptCtx, cancel := context.WithTimeout(ctx, attemptTimeout+time.Since(began)/2)
		err := attempt(attemptCtx)
		cancel()
		switch {
		case err == nil, errors.Is(err, ErrNotFound), errors.Is(err, ErrConflict):
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case !passing(err), time.Since(began) > limit:
			return fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// passing reports whether the same call may succeed in a moment.
func passing(err error) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.Code == http.StatusServiceUnavailable && !outOfSpace(api) ||
			api.Code == http.StatusTooManyRequests ||
			api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant || // another write is not yet decided
			api.ErrorCode == codeStreamOffline || api.ErrorCode == codeNoPeers
	}
	return !errors.Is(err, nats.ErrConnectionClosed) && !errors.Is(err, nats.ErrMaxPayload)
}

func outOfSpace(api *jetstream.APIError) bool {
	return api.ErrorCode == codeStoreFailed || api.ErrorCode == codeAccountFull || api.ErrorCode == codeServerFull
}

// Errors of the server that its client has no names for.
const (
	codeAccountFull   jetstream.ErrorCode = 10002
	codeServerFull    jetstream.ErrorCode = 10023
	codeNoPeers       jetstream.ErrorCode = 10005
	codeStoreFailed   jetstream.ErrorCode = 10077
	codeStreamOffline jetstream.ErrorCode = 10118
)
