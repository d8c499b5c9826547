package live

import (
	"context"
	"sync"
	"time"

	"github.com/chromedp/cdproto/page"

	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

const (
	frameQuality = 75
	largestSide  = 1920
	// Chromium makes no frame while framesInFlight are unanswered, and each is answered after frameLife. So a page
	// that never rests costs about 30 frames a second, and a change to a still one goes out at once.
	framesInFlight = 3
	frameLife      = 100 * time.Millisecond
)

// Frame is a picture of the active tab.
type Frame struct {
	// JPEG is in base64, as Chromium sends it.
	JPEG string `json:"jpeg"`
	// Width and Height are the page's, in the pixels that input is aimed in. The picture may be smaller.
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Screens shares one screencast of a tab among its viewers, and runs it only while there are any.
// The zero value is ready.
type Screens struct {
	mu    sync.Mutex
	casts map[*sandbox.Tab]*cast
}

type cast struct {
	stop func()

	mu      sync.Mutex
	viewers map[chan *Frame]bool
	latest  *Frame
}

// join keeps the newest frame of a tab in a channel with room for one, until leave is called.
func (s *Screens) join(ctx context.Context, tab *sandbox.Tab, frames chan *Frame) (leave func()) {
	session, release, err := tab.Aside(ctx) // before the lock, which a slow browser must not hold
	if err != nil {
		return func() {} // the tab has gone
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.casts == nil {
		s.casts = map[*sandbox.Tab]*cast{}
	}
	c := s.casts[tab]
	if c == nil {
		c = startCast(session, release)
		s.casts[tab] = c
	} else {
		release()
	}
	c.add(frames)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if c.remove(frames) == 0 {
			delete(s.casts, tab)
			c.stop()
		}
	}
}

func startCast(session *devtools.Session, release func()) *cast {
	c := &cast{stop: release, viewers: map[chan *Frame]bool{}}
	session.Listen(func(event devtools.Event) {
		var sent struct {
			Data      string                       `json:"data"`
			Metadata  page.ScreencastFrameMetadata `json:"metadata"`
			SessionID int64                        `json:"sessionId"`
		}
		if event.Method != page.ScreencastFrame.Method || devtools.Decode(event.Params, &sent) != nil {
			return
		}
		time.AfterFunc(frameLife, func() {
			devtools.Send(session, page.ScreencastFrameAck, page.ScreencastFrameAckParams{SessionID: sent.SessionID})
		})
		c.show(&Frame{sent.Data, sent.Metadata.DeviceWidth, sent.Metadata.DeviceHeight})
	})
	devtools.Send(session, page.StartScreencast, page.StartScreencastParams{
		Format: page.StartScreencastFormatJpeg, Quality: new(int64(frameQuality)), MaxWidth: largestSide, MaxHeight: largestSide,
		MaxFramesInFlight: framesInFlight, SendLastFrame: new(true),
	})
	return c
}

func (c *cast) add(frames chan *Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.viewers[frames] = true; c.latest != nil {
		frames <- c.latest
	}
}

func (c *cast) remove(frames chan *Frame) (left int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.viewers, frames)
	return len(c.viewers)
}

// show never waits: a frame that a viewer has not taken gives way to this one.
func (c *cast) show(frame *Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latest = frame
	for frames := range c.viewers {
		select {
		case <-frames:
		default:
		}
		frames <- frame
	}
}
