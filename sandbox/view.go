package sandbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"porthole/internal/text"
	"porthole/sandbox/outline"
)

const (
	// DefaultSnapshotLimit is the most bytes in a view, unless the settings say otherwise.
	DefaultSnapshotLimit = 15_000
	// bytesInScreen is about what one screen of a page comes to, which sets how far a large page is read.
	bytesInScreen = 6000
)

// ViewOptions choose what a view shows. A view that is narrowed by any but Full does not count as the last view.
type ViewOptions struct {
	// Full asks for the outline even if its changes would do.
	Full bool
	// Within narrows the view to an element.
	Within *Element
	// Roles narrows it to lines with these roles, of which "control" stands for all that have a reference.
	Roles []string
	// Depth, if not 0, narrows it to lines inside fewer than that many landmarks, lists, tables and frames.
	Depth int
}

// View is a page as a model sees it, with secrets redacted.
type View struct {
	URL, Title, Text string
	// Whole says that Text is the outline, and not its changes since the last view.
	Whole bool
	// Unchanged says that the page reads as it did in the last view.
	Unchanged bool
	// Wall says that the page is a human-verification challenge.
	Wall bool
	// Lines are the outline as data, whole even where Text is not.
	Lines []outline.Line
	// Vanished are the notes, in Text, of messages that came and went since the last view.
	Vanished []outline.Line
}

// View reads the tab's page, with its frames, and remembers what it showed.
func (t *Tab) View(ctx context.Context, options ViewOptions) (View, error) {
	limit := cmp.Or(t.browser.options.Settings.SnapshotLimit, DefaultSnapshotLimit)
	page, err := t.readPage(ctx, options.Within, max(1, float64(limit)/bytesInScreen))
	if dialog, ok := errors.AsType[*Dialog](err); ok {
		note := outline.Notef("%s", text.Line(dialog.Error()))
		return View{URL: t.main.redact(t.URL()), Title: t.main.redact(t.Title()), Text: note.String()}, nil
	} else if err != nil {
		return View{}, err
	}

	lines := page.spliced()
	view := View{URL: t.main.redact(t.URL()), Title: t.main.redact(page.Title)}
	view.Wall = options.Within == nil && outline.IsWall(view.Title, lines)
	memory := &t.browser.shown
	if options.Within != nil || len(options.Roles) > 0 || options.Depth > 0 {
		lines, memory = slices.DeleteFunc(lines, options.excludes), &viewMemory{}
	}
	if len(lines) == 0 {
		lines = []outline.Line{outline.Notef("nothing to see here")}
	}
	for i, message := range page.Vanished {
		page.Vanished[i] = t.main.redact(message)
	}
	memory.show(&view, page, lines, limit, options.Full)
	return view, nil
}

// readPage reads the page or one element of it, again if the document is replaced meanwhile.
func (t *Tab) readPage(ctx context.Context, within *Element, screens float64) (page *reading, err error) {
	const tries = 5
	for range tries {
		if within != nil {
			page, err = within.Frame.read(ctx, "withElement", within.call("outlineOf")...)
		} else {
			page, err = t.main.read(ctx, "outline", screens)
		}
		if !errors.Is(err, ErrNavigated) {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	page.readFrames(ctx, screens)
	return page, context.Cause(ctx)
}

func (o ViewOptions) excludes(line outline.Line) bool {
	if line.Kind == outline.Gap {
		return false
	}
	if o.Depth > 0 && line.Depth >= o.Depth {
		return true
	}
	return len(o.Roles) > 0 && (line.Kind == outline.End || !slices.ContainsFunc(o.Roles, func(role string) bool {
		return strings.EqualFold(role, cmp.Or(line.Role, string(line.Kind))) || role == "control" && line.Ref != ""
	}))
}

// notice heads a view that is cut.
func (r *reading) notice() outline.Line {
	where := "only the part near the screen is shown"
	if screens := (r.Scroll.Above+r.Scroll.Below)/max(r.Screen, 1) + 1; screens > 1 {
		return outline.Notef("screen %d of %d: %s; for the rest use browser-find or browser-extract, or scroll", r.Scroll.Above/max(r.Screen, 1)+1, screens, where)
	}
	return outline.Notef("%s; for the rest use browser-find or browser-extract, or scroll", where)
}
