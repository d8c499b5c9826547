package agent

import (
	"context"
	"errors"
	"sync"

	"porthole/agent/tools"
	"porthole/sandbox"
)

// camera takes each step's screenshot in the background, while the model thinks.
// Steps that end faster than pictures can be taken share the next one.
type camera struct {
	session *tools.Session

	mu      sync.Mutex
	waiting *shot // asked for and not begun
	latest  *shot
}

type shot struct {
	done chan struct{}
	jpeg []byte
	err  error
}

func (s *shot) wait() ([]byte, error) {
	<-s.done
	return s.jpeg, s.err
}

// shoot asks for a picture of the page. Where none can be taken, as under a dialog, the one before stands.
func (c *camera) shoot(ctx context.Context) *shot {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting != nil {
		return c.waiting
	}
	previous, next := c.latest, &shot{done: make(chan struct{})}
	c.waiting, c.latest = next, next
	go func() {
		defer close(next.done)
		if previous != nil {
			<-previous.done
		}
		c.mu.Lock()
		c.waiting = nil
		c.mu.Unlock()
		if next.jpeg, next.err = capture(ctx, c.session, false); next.err != nil && previous != nil {
			next.jpeg, next.err = previous.wait()
		}
	}()
	return next
}

// finish waits for the pictures that have been asked for.
func (c *camera) finish() {
	c.mu.Lock()
	latest := c.latest
	c.mu.Unlock()
	if latest != nil {
		<-latest.done
	}
}

func capture(ctx context.Context, session *tools.Session, marked bool) ([]byte, error) {
	browser := session.Current()
	if browser == nil {
		return nil, errors.New("no browser is open")
	}
	tab, err := browser.Tab(ctx)
	if err != nil {
		return nil, err
	}
	if marked {
		return tab.MarkedScreenshot(ctx, sandbox.ScreenshotOptions{})
	}
	return tab.Screenshot(ctx, sandbox.ScreenshotOptions{})
}
