// Package await lets a test wait for what must come, and fail rather than hang if it does not. It is for tests alone,
// and measures nothing.
package await

import (
	"testing"
	"time"
)

const (
	// Patience bounds each wait. It is for a machine under heavy load, and says nothing of speed.
	Patience = 2 * time.Minute
	// Tick is the pause between two looks at a condition.
	Tick = 20 * time.Millisecond
)

// Next returns a channel's next value, or the zero value once it is closed.
func Next[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(Patience):
		t.Fatalf("nothing came within %v", Patience)
	}
	return value
}
