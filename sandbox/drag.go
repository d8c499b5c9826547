package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
)

// A drag takes one frame for each step. Libraries begin one only after a few pixels, and many look at what is under
// the pointer on a timer or once their own animation has ended, so it lingers before it lets go.
const (
	dragThreshold = 12
	startSteps    = 3
	travelSteps   = 8
	lingerSteps   = 14
)

// Drop is where a drag ends.
type Drop struct {
	Spot
	// Relative takes the Spot's point as a distance from where the drag began.
	Relative bool
	// Side is "before" or "after" an element. With neither, what is dragged takes the element's place, or goes into it.
	Side string
}

func (d Drop) String() string {
	if d.Relative {
		return fmt.Sprintf("by %+.0f,%+.0f", d.Point.X, d.Point.Y)
	}
	return cmp.Or(d.Side, "to") + " " + d.Spot.String()
}

// Drag presses on a spot, moves the pointer in steps and lets go. That works HTML's drag and drop too.
func (t *Tab) Drag(ctx context.Context, from Spot, to Drop) (Account, error) {
	return t.perform(func(a *act) (string, error) {
		e := from.Element
		if to.Element != nil { // nothing is picked up that cannot be put down
			if _, err := to.Element.aim(ctx, needs{}); err != nil {
				return "", err
			}
		}
		start, err := from.aim(ctx, needs{Enabled: true})
		var before, after string
		if err == nil && e != nil {
			err = e.Run(ctx, "standingOf", &before)
		}
		if err != nil {
			return "", err
		}
		said := fmt.Sprintf("Dragged %s %s.", from, to)
		if err := a.settle(ctx, t.main, func(ctx context.Context) error { return t.drag(ctx, start, to) }); err != nil {
			return said, err
		}
		if e != nil && e.Run(ctx, "standingOf", &after) == nil && after == before {
			said += " It is still where it was."
		}
		return said, nil
	})
}

func (t *Tab) drag(ctx context.Context, start Point, to Drop) (err error) {
	at := start
	glide := func(end Point, steps int) (err error) {
		for left := float64(steps); left > 0 && err == nil; left-- {
			at = Point{at.X + (end.X-at.X)/left, at.Y + (end.Y-at.Y)/left}
			if err = t.main.input(ctx, moveTo(at, true)); err == nil {
				err = t.main.painted(ctx)
			}
		}
		return err
	}
	if err := t.main.input(ctx, moveTo(at, false), Gesture{}.down(at, 1)); err != nil {
		return err
	}
	defer func() {
		if err != nil { // the button must not stay down, nor the thing be dropped half way
			t.session.Send(input.CommandCancelDragging, cdp.Empty{})
			up := Gesture{}.up(start, 0)
			t.session.Send(up.method, up.params)
		}
	}()

	// The place is read before anything makes way, but scrolled to only once the drag is under way.
	end, err := to.point(ctx, start, false)
	if err != nil {
		return err
	}
	share := min(dragThreshold/math.Hypot(end.X-at.X, end.Y-at.Y), 1)
	if err := glide(Point{at.X + (end.X-at.X)*share, at.Y + (end.Y-at.Y)*share}, startSteps); err != nil {
		return err
	}
	if end, err = to.point(ctx, start, true); err != nil {
		return err
	}
	if err := errors.Join(glide(end, travelSteps), glide(end, lingerSteps)); err != nil {
		return err
	}
	return t.main.input(ctx, Gesture{}.up(at, 1))
}

// point returns where to let go, for a drag that began at start.
func (d Drop) point(ctx context.Context, start Point, scroll bool) (Point, error) {
	if d.Relative {
		return Point{start.X + d.Point.X, start.Y + d.Point.Y}, nil
	}
	if d.Element == nil {
		return d.Point, nil
	}
	offset, err := d.Element.Frame.Offset(ctx)
	if err != nil {
		return Point{}, err
	}
	var found aimed
	from := Point{(start.X - offset.X) / offset.Scale, (start.Y - offset.Y) / offset.Scale}
	if err := d.Element.Run(ctx, "dropPoint", &found, from, d.Side, scroll); err != nil {
		return Point{}, err
	}
	if found.Scrolled {
		if err := d.Element.Frame.painted(ctx); err != nil {
			return Point{}, err
		}
		if offset, err = d.Element.Frame.Offset(ctx); err != nil {
			return Point{}, err
		}
	}
	x, y := offset.Apply(found.X, found.Y)
	return Point{x, y}, found.refusal(d.Element)
}
