package agent

import (
	"context"
	"sync"
	"time"
)

// clock measures a run's work, and stands still while the run is paused or waits for a person.
type clock struct {
	mu      sync.Mutex
	waiters int
	since   time.Time     // when the wait in progress began
	waited  time.Duration // all waits that have ended
	alarms  []alarm
}

type alarm struct {
	due   time.Time // were there no waits
	timer *time.Timer
}

type clockKey struct{}

// Waiting stops the clock of the run that ctx belongs to, until resume is called.
// A Host calls it around each pause and each wait for a person. Outside a run it does nothing.
func Waiting(ctx context.Context) (resume func()) {
	c, ok := ctx.Value(clockKey{}).(*clock)
	if !ok {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiters++; c.waiters == 1 {
		c.since = time.Now()
		for _, alarm := range c.alarms {
			alarm.timer.Stop()
		}
	}
	return sync.OnceFunc(c.resume)
}

func (c *clock) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiters--; c.waiters == 0 {
		c.waited += time.Since(c.since)
		for _, alarm := range c.alarms {
			alarm.timer.Reset(time.Until(alarm.due) + c.waited)
		}
	}
}

// after returns a context that ends with cause once that much work is done. It is for the start of a run.
func (c *clock) after(ctx context.Context, work time.Duration, cause error) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, clockKey{}, c))
	if work <= 0 {
		return ctx, func() { cancel(nil) }
	}
	timer := time.AfterFunc(work, func() { cancel(cause) })
	c.mu.Lock()
	defer c.mu.Unlock()
	c.alarms = append(c.alarms, alarm{time.Now().Add(work), timer})
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

// idle is the time spent in waits that have ended.
func (c *clock) idle() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.waited
}
