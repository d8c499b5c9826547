package agent

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"porthole/agent/tools"
	"porthole/sandbox"
)

// A picture takes a core for tens of milliseconds. So the camera rests after each, unless the model has been thinking
// for a lull, which is far less than any real one takes.
const (
	cameraRest = 150 * time.Millisecond
	cameraLull = 10 * time.Millisecond
)

// camera takes each step's screenshot in the background, while the model thinks.
// Steps that follow each other with no lull share the next one. Its methods belong to the run's goroutine.
type camera struct {
	session *tools.Session
	latest  *shot
	lull    *time.Timer
}

type shot struct {
	urge  func() // cuts the camera's rest short
	begun atomic.Bool
	done  chan struct{}
	taken time.Time
	jpeg  []byte
	err   error
}

func (s *shot) wait() ([]byte, error) {
	<-s.done
	return s.jpeg, s.err
}

// shoot asks for a picture of the page.
func (c *camera) shoot(ctx context.Context) *shot {
	if c.latest == nil || c.latest.begun.Load() {
		resting, urge := context.WithCancel(ctx)
		previous, next := c.latest, &shot{urge: urge, done: make(chan struct{})}
		c.latest = next
		go func() {
			defer close(next.done)
			defer urge()
			previous.rest(resting)
			next.take(ctx, c.session, previous)
		}()
	}
	c.lull = time.AfterFunc(cameraLull, c.latest.urge)
	return c.latest
}

// rest returns when the picture has been taken, and the camera has rested or ctx has ended.
func (s *shot) rest(ctx context.Context) {
	if s == nil {
		return
	}
	<-s.done
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(s.taken.Add(cameraRest))):
	}
}

// take takes the picture. Where none can be taken, as under a dialog, the one before stands.
func (s *shot) take(ctx context.Context, session *tools.Session, previous *shot) {
	s.begun.Store(true)
	if s.jpeg, s.err = capture(ctx, session, false); s.err != nil && previous != nil {
		s.jpeg, s.err = previous.wait()
	}
	s.taken = time.Now()
}

// resume says that the model has done thinking.
func (c *camera) resume() {
	if c.lull != nil {
		c.lull.Stop()
	}
}

// finish waits for the pictures that have been asked for.
func (c *camera) finish() {
	if c.latest != nil {
		c.latest.urge()
		<-c.latest.done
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
