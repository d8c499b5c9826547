package sandbox

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"porthole/sandbox/devtools"
	"porthole/sandbox/video"
)

// Film is an MP4 of one tab in the making. It has a DevTools session of its own, so the run's recording goes on beside it.
type Film struct {
	tab     *Tab
	session *devtools.Session
	params  page.StartScreenRecordingParams
	clip    page.StartScreenRecordingResult
	began   time.Time
}

// Film starts to film the tab, within a size. The caller must End it.
func (t *Tab) Film(ctx context.Context, framesPerSecond int, size Viewport) (*Film, error) {
	attached, err := cdp.Call(ctx, t.browser, target.AttachToTarget, target.AttachToTargetParams{TargetID: t.id, Flatten: new(true)})
	if err != nil {
		return nil, err
	}
	f := &Film{tab: t, session: t.browser.session.Child(attached.SessionID), began: time.Now()}
	f.params = page.StartScreenRecordingParams{FrameRate: int64(framesPerSecond), MaxWidth: int64(size.Width), MaxHeight: int64(size.Height)}
	if f.clip, err = cdp.Call(ctx, f.session, page.StartScreenRecording, f.params); err != nil {
		f.detach()
		return nil, err
	}
	return f, nil
}

func (f *Film) detach() {
	devtools.Send(f.tab.browser.session, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: f.session.ID()})
}

// End returns the video.
func (f *Film) End(ctx context.Context) ([]byte, error) {
	const tries = 4
	defer f.detach()
	ctx, cancel := context.WithTimeout(ctx, recorderTimeout)
	defer cancel()
	reel := video.NewReel(&memoryFile{})
	for range tries { // a short clip may end before its first picture
		_, _ = f.tab.Screenshot(ctx, ScreenshotOptions{}) // it has the page drawn as it is now, if it can be
		clip, err := endClip(ctx, f.session, f.clip.Stream)
		if err == nil {
			err = reel.Append(clip, time.Since(f.began))
		}
		if err != nil {
			return nil, err
		}
		if reel.Size() > 0 {
			return io.ReadAll(reel.Video())
		}
		if f.clip, err = cdp.Call(ctx, f.session, page.StartScreenRecording, f.params); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the page drew no picture to film")
}

type memoryFile struct{ bytes.Buffer }

func (m *memoryFile) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(m.Bytes()).ReadAt(p, offset)
}
