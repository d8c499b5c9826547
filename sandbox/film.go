package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdpio "github.com/chromedp/cdproto/io"
	"github.com/chromedp/cdproto/page"

	"porthole/sandbox/devtools"
	"porthole/sandbox/video"
)

// clipTimeout bounds the ending of a clip.
const clipTimeout = 30 * time.Second

// clip is a stretch of video that Chromium is recording. It can be read only once it is ended, and goes with its tab.
type clip struct {
	session *devtools.Session
	stream  cdpio.StreamHandle
}

// startClip records a session's page, scaled down if need be to fit a size. A session has room for one clip.
func startClip(ctx context.Context, session *devtools.Session, framesPerSecond int, size Viewport) (*clip, error) {
	started, err := cdp.Call(ctx, session, page.StartScreenRecording, page.StartScreenRecordingParams{
		FrameRate: int64(framesPerSecond), MaxWidth: int64(size.Width), MaxHeight: int64(size.Height),
	})
	if err != nil {
		return nil, err
	}
	return &clip{session, started.Stream}, nil
}

// scaledTo returns a size of the same shape, about as wide as asked. For some clips Chromium fits the page into the size
// that it is given and makes the sides even, and for others it takes that size as it is. Clips can be joined only if
// both ways agree, so a slightly narrower size for which they do is preferred.
func (v Viewport) scaledTo(width int) Viewport {
	const leeway = 32
	at := func(width int) Viewport {
		return Viewport{Width: width, Height: (v.Height*width + v.Width/2) / v.Width}
	}
	for narrower := width &^ 1; narrower > max(width-leeway, width/2); narrower -= 2 {
		if size := at(narrower); size.Height%2 == 0 && size.Height*v.Width >= v.Height*size.Width {
			return size
		}
	}
	return at(width)
}

// end stops the recording and returns its MP4.
func (c *clip) end(ctx context.Context) (mp4 []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, clipTimeout)
	defer cancel()
	defer devtools.Send(c.session, cdpio.Close, cdpio.CloseParams{Handle: c.stream})
	if _, err := cdp.Call(ctx, c.session, page.StopScreenRecording, cdp.Empty{}); err != nil {
		return nil, err
	}
	for {
		read, err := cdp.Call(ctx, c.session, cdpio.Read, cdpio.ReadParams{Handle: c.stream})
		if mp4 = append(mp4, read.Data...); err != nil || read.EOF {
			return mp4, err
		}
	}
}

// Film is an MP4 of one tab in the making. It has a DevTools session of its own, so the run's recording goes on beside it.
type Film struct {
	tab     *Tab
	release func()
	start   func(context.Context) (*clip, error)
	clip    *clip
	began   time.Time
}

// Film starts to film the tab, within a size. The caller must End it.
func (t *Tab) Film(ctx context.Context, framesPerSecond int, size Viewport) (*Film, error) {
	session, release, err := t.Aside(ctx)
	if err != nil {
		return nil, err
	}
	viewport := t.browser.Settings().Viewport
	size = viewport.scaledTo(min(viewport.Width, size.Width, size.Height*viewport.Width/viewport.Height))
	f := &Film{tab: t, release: release, began: time.Now()}
	f.start = func(ctx context.Context) (*clip, error) { return startClip(ctx, session, framesPerSecond, size) }
	if f.clip, err = f.start(ctx); err != nil {
		release()
		return nil, err
	}
	return f, nil
}

// End returns the video. Its last picture is from a clip of its own, since the one under way may miss a late change.
func (f *Film) End(ctx context.Context) ([]byte, error) {
	const tries = 4 // a short clip may end before its first picture
	defer f.release()
	ctx, cancel := context.WithTimeout(ctx, clipTimeout)
	defer cancel()
	reel := video.NewReel(&memoryFile{})
	err := f.cut(ctx, reel)
	for try, size := 0, reel.Size(); try < tries && err == nil && reel.Size() == size; try++ {
		if f.clip, err = f.start(ctx); err == nil {
			err = f.cut(ctx, reel)
		}
	}
	if reel.Size() == 0 {
		return nil, cmp.Or(err, errors.New("the page drew no picture to film"))
	}
	return io.ReadAll(reel.Video())
}

// cut ends the clip and adds it to the reel.
func (f *Film) cut(ctx context.Context, reel *video.Reel) error {
	_, _ = f.tab.Screenshot(ctx, ScreenshotOptions{}) // it has the page drawn as it is now, if it can be
	mp4, err := f.clip.end(ctx)
	if err != nil {
		return err
	}
	return reel.Append(mp4, time.Since(f.began))
}

type memoryFile struct{ bytes.Buffer }

func (m *memoryFile) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(m.Bytes()).ReadAt(p, offset)
}
