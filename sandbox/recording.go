package sandbox

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdpio "github.com/chromedp/cdproto/io"
	"github.com/chromedp/cdproto/page"
)

const (
	frameRate = 5
	// MaxRecordingBytes bounds the video of one run. The recording stops there.
	MaxRecordingBytes = 256 << 20
	// drainInterval is how often video is fetched from the browser, and so about the most that a crash can lose.
	drainInterval = time.Second
	// handOverTimeout bounds the ending of one part.
	handOverTimeout = 20 * time.Second
)

// recorder films the active tab. Chromium records one tab at a time, so each change of tab starts a new part.
// All but its channels belong to its own goroutine.
type recorder struct {
	browser *Browser
	flushes chan chan error
	stopped chan struct{}

	part  *part
	parts int   // handed over since the last flush
	bytes int64 // recorded since the last flush
}

// part is one video in the making.
type part struct {
	tab    *Tab
	stream cdpio.StreamHandle
	file   *os.File
}

func (b *Browser) record() {
	b.recorder = &recorder{browser: b, flushes: make(chan chan error), stopped: make(chan struct{})}
	b.spawn(b.recorder.run)
}

// FlushRecording hands over the video so far. The next action starts a new one, named as the first again.
func (b *Browser) FlushRecording(ctx context.Context) error { return b.recorder.finish(ctx) }

func (r *recorder) finish(ctx context.Context) error {
	if r == nil {
		return nil
	}
	result := make(chan error, 1)
	select {
	case r.flushes <- result:
	case <-r.stopped:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *recorder) run() {
	b := r.browser
	defer close(r.stopped)
	ticker := time.NewTicker(drainInterval)
	defer ticker.Stop()
	var filmed *Tab
	for paused := false; ; {
		b.mu.Lock()
		active, changed := b.active, b.changed
		paused = paused && (active == nil || active.watch == nil)
		// A pop-up may yet turn out to be a download, or be refused.
		due := !paused && active != filmed && active != nil && (!active.popUp || active.watch == nil)
		b.mu.Unlock()
		if due {
			filmed = active
			r.report(errors.Join(r.handOver(), r.start(active)))
		}
		select {
		case <-changed:
		case <-ticker.C:
			if r.part != nil && (r.drain(b.life) != nil || r.bytes >= MaxRecordingBytes) {
				r.report(r.handOver())
			}
		case result := <-r.flushes:
			result <- r.handOver()
			paused, filmed, r.parts, r.bytes = true, nil, 0, 0
		case <-b.Done():
			r.report(r.handOver())
			return
		}
	}
}

func (r *recorder) report(err error) {
	if b := r.browser; err != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.report(TroubleFile, "The recording is not whole: "+err.Error())
	}
}

func (r *recorder) start(tab *Tab) error {
	if r.bytes >= MaxRecordingBytes {
		return nil
	}
	b := r.browser
	size := b.Settings().Viewport
	started, err := cdp.Call(tab.life, tab.session, page.StartScreenRecording, page.StartScreenRecordingParams{
		FrameRate: frameRate, MaxWidth: int64(size.Width), MaxHeight: int64(size.Height),
	})
	if err != nil {
		if tab.life.Err() != nil || b.explain(err) != err { //nolint:errorlint // whether it was replaced
			return nil
		}
		return err
	}
	file, err := os.CreateTemp(b.process.Dir(), "recording")
	if err == nil {
		r.part = &part{tab: tab, stream: started.Stream, file: file}
	}
	return err
}

// drain moves what has been encoded from the browser to the part's file.
func (r *recorder) drain(ctx context.Context) error {
	for {
		// The protocol's own type takes the data for base64 always, which it is not.
		var read struct {
			Data    string `json:"data"`
			Encoded bool   `json:"base64Encoded"`
		}
		err := r.part.tab.session.Call(ctx, cdpio.CommandRead, cdpio.ReadParams{Handle: r.part.stream, Size: 1 << 20}, &read)
		if err != nil || read.Data == "" {
			return err
		}
		data := []byte(read.Data)
		if read.Encoded {
			if data, err = base64.StdEncoding.DecodeString(read.Data); err != nil {
				return err
			}
		}
		r.bytes += int64(len(data))
		if _, err := r.part.file.Write(data); err != nil {
			return err
		}
	}
}

// handOver ends the part, if there is one, and gives it to Keep. If its tab has gone, what was drained is kept.
func (r *recorder) handOver() error {
	p := r.part
	if p == nil {
		return nil
	}
	defer func() {
		r.part = nil
		p.file.Close()
		os.Remove(p.file.Name())
	}()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.browser.life), handOverTimeout)
	defer cancel()
	if _, err := cdp.Call(ctx, p.tab.session, page.StopScreenRecording, cdp.Empty{}); err == nil && r.drain(ctx) == nil {
		p.tab.session.Send(cdpio.CommandClose, cdpio.CloseParams{Handle: p.stream})
	}
	size, err := p.file.Seek(0, io.SeekCurrent)
	if err != nil || size == 0 {
		return err
	}
	name := "RECORDING"
	if r.parts++; r.parts > 1 {
		name = fmt.Sprintf("%s-%d", name, r.parts)
	}
	_, err = r.browser.options.Keep(ctx, File{Name: name, Kind: KindRecording, ContentType: "video/mp4", Body: io.NewSectionReader(p.file, 0, size)})
	if err == nil && r.bytes >= MaxRecordingBytes {
		err = fmt.Errorf("it stopped at its limit of %d MiB", MaxRecordingBytes>>20)
	}
	return err
}
