package catalogue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/internal/text"
	"porthole/sandbox"
)

const (
	longestCast    = 2 * time.Minute
	mostCastFrames = 100
)

type screencastArgs struct {
	Action   string        `json:"action,omitzero" enum:"capture,start,stop" default:"capture"`
	Format   string        `json:"format,omitzero" alias:"type,output" enum:"jpeg|jpg|frames,png,mp4|video" default:"jpeg"`
	Interval int           `json:"interval,omitzero" alias:"intervalMs" min:"20" max:"60000" default:"200" jsonschema:"milliseconds between frames"`
	Duration loose.Seconds `json:"duration,omitzero" alias:"time,seconds" min:"0.1" max:"120" jsonschema:"seconds; 1 for capture, 120 at most after start"`
	Frames   int           `json:"frames,omitzero" alias:"count,maxFrames,limit" min:"1" max:"100" jsonschema:"stop after this many pictures"`
	Width    int           `json:"width,omitzero" alias:"maxWidth" min:"16" max:"4096" jsonschema:"at most, in pixels"`
	Height   int           `json:"height,omitzero" alias:"maxHeight" min:"16" max:"4096"`
	Quality  int           `json:"quality,omitzero" min:"1" max:"100" jsonschema:"of a JPEG"`
	SaveAs   string        `json:"save_as,omitzero" alias:"name,filename,file,path" jsonschema:"the name of the video, or the pictures' beginning"`
}

// A cast is a screencast that has begun. All but end and done belong to its goroutine until done is closed.
type cast struct {
	screencastArgs
	end    context.CancelFunc
	done   chan struct{}
	frames []model.Image
	video  []byte
	length time.Duration
	err    error
}

func screencast(ctx context.Context, c *tools.Call, a screencastArgs) (tools.Result, error) {
	browser, running, err := tools.BrowserState[*cast](ctx, c)
	switch {
	case err != nil:
		return tools.Result{}, err
	case a.Action == "stop" && *running == nil:
		return tools.Result{}, errors.New("no screencast is running: start one first")
	case a.Action == "stop":
		ended := *running
		*running = nil
		ended.end()
		return ended.handOver(ctx, c, a.SaveAs)
	case *running != nil:
		return tools.Result{}, errors.New("a screencast is running already: stop it first")
	case c.Files == nil:
		return tools.Result{}, tools.ErrNoFiles
	}
	tab, err := browser.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	begun, err := a.begin(ctx, c.Life(), tab)
	if err != nil {
		return tools.Result{}, err
	}
	if a.Action == "capture" {
		defer begun.end()
		return begun.handOver(ctx, c, "")
	}
	*running = begun
	return tools.Say("Filming tab %d. Stop it to get the files.", tab.Number()), nil
}

// begin returns once the tab is being filmed. That goes on until the cast's time is up, it is ended, or life is.
func (a screencastArgs) begin(ctx, life context.Context, tab *sandbox.Tab) (*cast, error) {
	interval, length, isVideo := time.Duration(a.Interval)*time.Millisecond, longestCast, a.Format == "mp4"
	switch {
	case a.Duration > 0:
		length = a.Duration.Duration()
	case a.Frames > 0 && isVideo:
		length = min(interval*time.Duration(a.Frames), length)
	case a.Frames == 0 && a.Action == "capture":
		length = time.Second
	}
	s := &cast{screencastArgs: a, done: make(chan struct{})}
	var film *sandbox.Film
	var err error
	if isVideo {
		size := tab.Browser().Settings().Viewport
		film, err = tab.Film(ctx, max(int(time.Second/interval), 1), sandbox.Viewport{Width: cmp.Or(a.Width, size.Width), Height: cmp.Or(a.Height, size.Height)})
	} else {
		err = s.take(ctx, tab)
	}
	if err != nil {
		return nil, err
	}
	began := time.Now()
	filming, end := context.WithTimeout(life, length)
	s.end = end
	go func() {
		defer close(s.done)
		defer end()
		ticks := time.Tick(interval)
		for last := false; !last && s.err == nil && len(s.frames) < cmp.Or(a.Frames, mostCastFrames); {
			select {
			case <-ticks:
			case <-filming.Done():
			case <-tab.Done():
				end()
			}
			last = filming.Err() != nil // a picture that is begun after the end shows how things ended
			if !isVideo {
				s.err = s.take(life, tab)
			}
		}
		if s.length = time.Since(began); isVideo {
			s.video, s.err = film.End(life)
		}
	}()
	return s, nil
}

func (s *cast) take(ctx context.Context, tab *sandbox.Tab) error {
	const anySize, usualQuality = 1 << 16, 70
	options := sandbox.ScreenshotOptions{PNG: s.Format == "png"}
	taken, err := tab.Screenshot(ctx, options)
	if _, held := errors.AsType[*sandbox.Dialog](err); held && len(s.frames) > 0 {
		return nil // filming goes on once it is answered
	} else if err != nil {
		return err
	}
	frame := model.Image{MediaType: options.ContentType(), Data: taken}
	if s.Width+s.Height+s.Quality > 0 {
		picture, err := decodePicture(taken)
		if err != nil {
			return err
		}
		encoding := encodingArgs{Format: path.Base(frame.MediaType), Quality: cmp.Or(s.Quality, usualQuality)}
		if frame, err = encoding.encode(shrink(picture, cmp.Or(s.Width, anySize), cmp.Or(s.Height, anySize))); err != nil {
			return err
		}
	}
	s.frames = append(s.frames, frame)
	return nil
}

// handOver waits for the cast's end and keeps its files.
func (s *cast) handOver(ctx context.Context, c *tools.Call, name string) (tools.Result, error) {
	select {
	case <-s.done:
	case <-ctx.Done():
		return tools.Result{}, context.Cause(ctx)
	}
	name = cmp.Or(name, s.SaveAs, "screencast")
	if len(s.frames) == 0 {
		if s.err != nil {
			return tools.Result{}, fmt.Errorf("the video was lost: %w", s.err)
		}
		kept, err := c.KeepFile(ctx, withExtension(name, "mp4"), "video/mp4", s.video)
		return tools.Say("Filmed %.1f s. The video is kept as %q (%d bytes).", s.length.Seconds(), kept, len(s.video)), err
	}
	var names []string
	for i, frame := range s.frames {
		kept, err := c.KeepFile(ctx, fmt.Sprintf("%s-%03d.%s", strings.TrimSuffix(name, path.Ext(name)), i+1, path.Base(frame.MediaType)), frame.MediaType, frame.Data)
		if err != nil {
			return tools.Result{}, fmt.Errorf("%d of %d frames were kept: %w", i, len(s.frames), err)
		}
		names = append(names, kept)
	}
	result := tools.Say("Took %s in %.1f s, kept as %q.", text.Count(len(names), "frame", "frames"), s.length.Seconds(), names)
	result.Images = s.frames[:1:1]
	if last := len(s.frames) - 1; last > 0 {
		result.Text += " The first and the last are shown."
		result.Images = append(result.Images, s.frames[last])
	}
	if s.err != nil {
		result.Text += " It ended early: " + s.err.Error()
	}
	return result, nil
}
