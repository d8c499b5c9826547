package sandbox

import (
	"context"
	"slices"
	"strings"

	"porthole/sandbox/outline"
)

// Found is where a text is in a page and its frames.
type Found struct {
	Places []Place
	// More counts the matches beyond those. Among hundreds, it may include some that nobody can see.
	More int
	// Unread counts the frames that were not searched.
	Unread int
}

// Place is one row, item or block that holds a text.
type Place struct {
	Frame *Frame `json:"-"`
	// Count is how many matches it holds.
	Count int `json:"count"`
	// Y is how many pixels down its document it is.
	Y int `json:"y"`
	// Ref is that of the element with the text, if no control is near: something to hover over or to drop on.
	Ref string `json:"-"`
	// Lines are its outline, with secrets redacted.
	Lines []outline.Line `json:"lines"`
}

type findings struct {
	Document string `json:"document"`
	Places   []struct {
		Place
		ID int `json:"id"`
	} `json:"places"`
	More int `json:"more"`
}

// Find returns the first places where a person could see a text, whatever its letter case and spacing.
func (t *Tab) Find(ctx context.Context, sought string, most int) (Found, error) {
	var found Found
	frames := t.Frames()
	found.Unread = max(0, len(frames)-1-maxFrames)
	unseen := map[*Frame]bool{}
	for _, frame := range frames[:len(frames)-found.Unread] {
		if unseen[frame] = unseen[frame.parent] || !frame.isShown(ctx); unseen[frame] {
			continue
		}
		in, err := runSeeingAll[findings](ctx, frame, "find", sought, most-len(found.Places))
		if err != nil && frame == t.main {
			return Found{}, err
		} else if err != nil {
			found.Unread++
		}
		found.More += in.More
		for _, place := range in.Places {
			place.Frame, place.Ref = frame, frame.publish(in.Document, outline.Line{ID: place.ID}).Ref
			place.Lines = slices.DeleteFunc(place.Lines, func(l outline.Line) bool { return l.Kind == outline.Frame })
			matched := says(place.Lines, sought)
			for i, line := range place.Lines {
				place.Lines[i] = frame.publish(in.Document, line)
			}
			// A match that redaction removes would give a secret away piece by piece.
			if !matched || says(place.Lines, sought) {
				found.Places = append(found.Places, place.Place)
			}
		}
	}
	return found, context.Cause(ctx)
}

// isShown reports whether the frame's own element can be seen.
func (f *Frame) isShown(ctx context.Context) bool {
	if f.parent == nil {
		return true
	}
	var shown bool
	owner, err := f.Owner(ctx)
	return err == nil && f.parent.Run(ctx, "isVisible", &shown, owner) == nil && shown
}

func says(lines []outline.Line, sought string) bool {
	squeeze := func(s string) string { return strings.Join(strings.Fields(strings.ToLower(s)), "") }
	var words strings.Builder
	for _, line := range lines {
		words.WriteString(line.Words())
	}
	return strings.Contains(squeeze(words.String()), squeeze(sought))
}
