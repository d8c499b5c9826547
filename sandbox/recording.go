package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"porthole/sandbox/video"
)

const (
	frameRate = 5
	// MaxRecordingBytes bounds the video of one run. The recording stops there.
	MaxRecordingBytes = 256 << 20
	// A clip's length is the most that a crash can lose. A pop-up, which may close itself at any moment, gets short ones.
	clipLength      = 5 * time.Second
	popUpClipLength = 500 * time.Millisecond
	// firstPagePatience is the longest that filming waits for the first page.
	firstPagePatience = 300 * time.Millisecond
	// filmingLag is how long a change may take to be drawn and filmed.
	filmingLag = time.Second
	// keepTimeout bounds the handing over of a video.
	keepTimeout = 30 * time.Second
)

// recorder films whichever tab is active, in clips that it joins into one video. Only a change of the viewport's size
// starts a further one. All but its channels belong to its own goroutine.
type recorder struct {
	browser  *Browser
	requests chan recorderRequest
	stopped  chan struct{}

	filmed *Tab
	clip   *clip // nil if none is being made
	cutAt  time.Time

	reel   *video.Reel
	file   *os.File
	began  time.Time // when the reel did
	ended  time.Time // when its latest did
	parts  int       // handed over since the last flush
	bytes  int64     // recorded since the last flush
	paused time.Time // when that was, until the next action
}

// recorderRequest asks for the clip to be ended, and for the video to be handed over too if flush is set.
type recorderRequest struct {
	flush  bool
	result chan error
}

// record starts filming, with so many bytes counted against the limit already.
func (b *Browser) record(bytes int64) {
	b.recorder = &recorder{browser: b, bytes: bytes, requests: make(chan recorderRequest), stopped: make(chan struct{})}
	b.spawn(b.recorder.run)
}

// FlushRecording hands over the video so far. The next action starts a new one.
func (b *Browser) FlushRecording(ctx context.Context) error { return b.recorder.ask(ctx, true) }

// ask does nothing if there is no recorder.
func (r *recorder) ask(ctx context.Context, flush bool) error {
	if r == nil {
		return nil
	}
	request := recorderRequest{flush, make(chan error, 1)}
	for requests := r.requests; ; requests = nil {
		select {
		case requests <- request:
		case err := <-request.result:
			return err
		case <-r.stopped:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (r *recorder) run() {
	b := r.browser
	defer close(r.stopped)
	// Starting the encoder would slow the first page, and all that it would film meanwhile is a blank tab.
	r.began = time.Now()
	r.ended = r.began
	_ = b.while(b.life, func() time.Time { // the loop sees the browser's end too
		if b.settled.IsZero() {
			return r.began.Add(firstPagePatience)
		}
		return time.Time{}
	})
	for {
		subject, changed := r.subject()
		if subject != nil && (subject != r.filmed || time.Now().After(r.cutAt)) {
			r.report(errors.Join(r.cut(), r.film(subject)))
		}
		var due <-chan time.Time
		if subject != nil {
			due = time.After(time.Until(r.cutAt))
		}
		select {
		case <-changed:
		case <-due:
		case request := <-r.requests:
			request.result <- r.serve(request)
		case <-b.Done():
			if err := r.handOver(); err != nil {
				b.log.Warn().Err(err).Msg("keeping the recording of a browser that ended")
			}
			return
		}
	}
}

// subject returns the tab that is worth filming now, if any is, and a channel that is closed when that may have changed.
func (r *recorder) subject() (*Tab, <-chan struct{}) {
	b := r.browser
	b.mu.Lock()
	defer b.mu.Unlock()
	active := b.active
	acting := active != nil && active.watch != nil
	if acting || b.settled.After(r.paused) {
		r.paused = time.Time{}
	}
	// A pop-up may yet turn out to be a download, or be refused.
	if !r.paused.IsZero() || acting && active.popUp || r.bytes >= MaxRecordingBytes {
		return nil, b.changed
	}
	return active, b.changed
}

func (r *recorder) serve(request recorderRequest) error {
	if !request.flush {
		return r.cut()
	}
	defer func() { r.paused, r.parts, r.bytes = time.Now(), 0, 0 }()
	if subject, _ := r.subject(); subject != nil {
		return r.flush(subject)
	}
	return errors.Join(r.cut(), r.handOver())
}

// flush ends the video with the page as it is, and hands it over. If the page has changed so lately that the clip may have
// missed it, or there is no picture yet, it adds a clip: each begins with whatever has been drawn.
func (r *recorder) flush(tab *Tab) error {
	const tries = 3
	b := r.browser
	// A page that cannot be drawn, being frozen or held by a dialog, keeps its last picture and must not delay the run's end.
	drawn := func(patience time.Duration) bool {
		ctx, cancel := context.WithTimeout(tab.life, patience)
		defer cancel()
		_, err := tab.Screenshot(ctx, ScreenshotOptions{})
		return err == nil
	}
	stale := time.Since(locked(b, func() time.Time { return b.settled })) < filmingLag
	patience := filmingLag / 2
	if time.Since(r.began) < clipLength { // this may be the only picture
		patience = clipLength
	}
	stale = stale && drawn(patience)
	err := r.cut()
	for try := 0; try < tries && err == nil && (stale || r.bytes == 0); try++ {
		before := r.bytes
		err = r.film(tab)
		alive := drawn(patience)
		err = errors.Join(err, r.cut())
		if stale = r.bytes == before; !alive {
			break
		}
	}
	return errors.Join(err, r.handOver())
}

func (r *recorder) report(err error) {
	if b := r.browser; err != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.report(TroubleFile, "The recording is not whole: "+err.Error())
	}
}

// film starts a clip. If Chromium cannot, as when the tab is closing, the last picture stays until the next try.
func (r *recorder) film(tab *Tab) error {
	if r.bytes >= MaxRecordingBytes {
		return fmt.Errorf("it stopped at its limit of %d MiB", MaxRecordingBytes>>20)
	}
	now, length := time.Now(), clipLength
	if tab.tied {
		length = popUpClipLength
	}
	started, err := startClip(tab.life, tab.session, frameRate, videoSize(r.browser.Settings().Viewport))
	if err != nil {
		r.browser.log.Debug().Err(err).Msg("starting a clip")
		length = popUpClipLength
	}
	r.filmed, r.clip, r.cutAt = tab, started, time.Now().Add(length)
	if r.began.IsZero() {
		r.began, r.ended = now, now
	}
	return nil
}

// videoSize is three quarters of a viewport that is wider than a tablet's. Ordinary text can still be read at that size,
// and the encoder needs little more than half the memory.
func videoSize(viewport Viewport) Viewport {
	const wholeUpTo = 960
	return viewport.scaledTo(max(viewport.Width*3/4, min(viewport.Width, wholeUpTo)))
}

// cut ends the clip, if there is one, and adds it to the reel. One whose tab has gone is lost.
func (r *recorder) cut() error {
	running := r.clip
	if r.filmed, r.clip = nil, nil; running == nil {
		return nil
	}
	now := time.Now()
	mp4, err := running.end(r.browser.life)
	if err != nil {
		r.browser.log.Debug().Err(err).Msg("fetching a clip")
		return nil
	}
	if err = r.append(mp4, now); errors.Is(err, video.ErrOtherSize) {
		began := r.ended
		err = r.handOver()
		r.began = began
		err = errors.Join(err, r.append(mp4, now))
	}
	r.ended = now
	return err
}

func (r *recorder) append(mp4 []byte, until time.Time) (err error) {
	if r.reel == nil {
		if r.file, err = os.CreateTemp(r.browser.process.Dir(), "recording"); err != nil {
			return err
		}
		r.reel = video.NewReel(r.file)
	}
	before := r.reel.Size()
	err = r.reel.Append(mp4, until.Sub(r.began))
	r.bytes += r.reel.Size() - before
	return err
}

// handOver gives the reel to Keep, if it holds anything.
func (r *recorder) handOver() error {
	reel, file := r.reel, r.file
	if r.reel, r.began = nil, (time.Time{}); reel == nil {
		return nil
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if reel.Size() == 0 {
		return nil
	}
	name := "RECORDING"
	if r.parts++; r.parts > 1 {
		name = fmt.Sprintf("%s-%d", name, r.parts)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.browser.life), keepTimeout)
	defer cancel()
	_, err := r.browser.options.Keep(ctx, File{Name: name, Kind: KindRecording, ContentType: "video/mp4", Body: reel.Video()})
	return err
}
