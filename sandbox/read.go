package sandbox

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"

	"porthole/sandbox/outline"
)

// How much of a page's frames one view reads.
const (
	maxFrameDepth = 5
	maxFrames     = 50
)

// reading is what the page script read in one frame.
type reading struct {
	Document string         `json:"document"`
	Title    string         `json:"title"`
	Lines    []outline.Line `json:"lines"`
	Scroll   outline.Scroll `json:"scroll"`
	Screen   int            `json:"screen"`
	Vanished []string       `json:"vanished"`

	frame *Frame
	// inner holds what was read in the frame that each of the Lines opens, by index.
	inner map[int]*reading
	// unread says why there are no Lines.
	unread string
}

// read runs one of the page script's readers in a frame.
func (f *Frame) read(ctx context.Context, name string, args ...any) (*reading, error) {
	var r reading
	err := untilAllIsSeen(ctx, f, func(latest reading) {
		latest.Vanished = append(r.Vanished, latest.Vanished...) // the script tells of each only once
		r = latest
	}, name, args...)
	r.frame = f
	return &r, err
}

// readFrames reads the frames that a reading shows, and theirs, a level at a time so that the cap cuts the deepest.
func (r *reading) readFrames(ctx context.Context, screens float64) {
	count := 0
	for depth, level := 1, []*reading{r}; len(level) > 0; depth++ {
		var next []*reading
		var reads sync.WaitGroup
		for _, outer := range level {
			outer.inner = map[int]*reading{}
			for _, i := range outer.frameLines() {
				inner := &reading{}
				outer.inner[i] = inner
				if count++; depth > maxFrameDepth {
					inner.unread = "frames are nested too deep here"
				} else if count > maxFrames {
					inner.unread = "the page has too many frames"
				} else {
					next = append(next, inner)
					reads.Go(func() { *inner = *outer.readFrame(ctx, outer.Lines[i].ID, screens) })
				}
			}
		}
		reads.Wait()
		level = next
	}
}

// frameLines returns the indexes of the lines that open frames, nearest the screen first.
func (r *reading) frameLines() (indexes []int) {
	for i, line := range r.Lines {
		if line.Kind == outline.Frame {
			indexes = append(indexes, i)
		}
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(abs(r.Lines[a].Far), abs(r.Lines[b].Far)) })
	return indexes
}

// readFrame reads the frame in one of the reading's iframe elements. A frame that fails does not fail its page.
func (r *reading) readFrame(ctx context.Context, id int, screens float64) *reading {
	child, err := address{r.frame, r.Document, id}.innerFrame(ctx)
	if err != nil || child == nil {
		return &reading{unread: "it has not loaded"}
	}
	inner, err := child.read(ctx, "outline", screens)
	if errors.Is(err, ErrNavigated) {
		inner, err = child.read(ctx, "outline", screens)
	}
	if err != nil {
		return &reading{frame: child, unread: "it does not answer"}
	}
	return inner
}

// innerFrame returns the frame that an iframe element holds, or nil.
func (a address) innerFrame(ctx context.Context) (*Frame, error) {
	refs := &a.frame.tab.browser.refs
	known := func() *Frame {
		id := refs.frameIn(a)
		for _, child := range a.frame.Children() {
			if child.id == id {
				return child
			}
		}
		return nil
	}
	if child := known(); child != nil {
		return child, nil
	}
	object, err := a.object(ctx)
	if err != nil {
		return nil, err
	}
	described, err := cdp.Call(ctx, a.frame, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: object})
	if err != nil {
		return nil, err
	}
	refs.setFrameIn(a, described.Node.FrameID)
	return known(), nil
}

// spliced returns the reading's lines, redacted and with references, with those of each frame in its place.
func (r *reading) spliced() []outline.Line {
	var lines []outline.Line
	for i, line := range r.Lines {
		inner := r.inner[i]
		if inner != nil && inner.frame != nil {
			line.Text, line.Scroll = hostOf(inner.frame.URL()), inner.Scroll
		}
		if line.Kind == outline.Frame && line.Scroll.String() == "" {
			line.ID = 0
		}
		line = r.frame.publish(r.Document, line)
		if inner == nil {
			lines = append(lines, line)
			continue
		}
		content := inner.spliced()
		if len(content) == 0 && line.Far != 0 && inner.frame != nil && hostOf(inner.frame.URL()) == "" {
			inner.unread = "it may load when it is scrolled to"
		}
		if inner.unread != "" {
			content = []outline.Line{outline.Notef("not read: %s", inner.unread)}
		}
		if len(content) == 0 {
			continue
		}
		lines = append(lines, line)
		for _, within := range append(content, outline.Line{Kind: outline.End, Role: "frame"}) {
			within.Depth += line.Depth + 1
			within.Far = cmp.Compare(cmp.Or(line.Far, within.Far), 0) * (abs(line.Far) + abs(within.Far))
			lines = append(lines, within)
		}
		r.Vanished = append(r.Vanished, inner.Vanished...)
	}
	return lines
}

// publish makes a line of the frame's fit to leave the browser: it hides secrets, and gives the element its reference.
func (f *Frame) publish(document string, line outline.Line) outline.Line {
	line.Redact(f.redact)
	ref := func(id int) string {
		if id == 0 {
			return ""
		}
		return f.tab.browser.refs.ref(address{f, document, id})
	}
	line.Ref = ref(line.ID)
	for _, id := range line.IDs {
		line.Refs = append(line.Refs, ref(id))
	}
	return line
}

func (f *Frame) redact(s string) string { return f.tab.browser.secrets.Load().Redact(s) }

func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Host
}

func abs(n int) int { return max(n, -n) }
