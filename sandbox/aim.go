package sandbox

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Point is a place in the tab's viewport, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Spot is what a pointer is aimed at: an element or, if that is nil, a point.
type Spot struct {
	Element *Element
	Point   Point
	// Over says what lies at the point, if that is known.
	Over string
}

func (s Spot) String() string {
	if s.Element != nil {
		return s.Element.String()
	}
	if s.Over != "" {
		return "the point on " + s.Over
	}
	return "the point"
}

// frame returns the frame that the spot is known to be in.
func (s Spot) frame(t *Tab) *Frame {
	if s.Element != nil {
		return s.Element.Frame
	}
	return t.main
}

// PicturePoint returns the point that a pixel of the viewport's screenshot shows, whatever the device's scale and zoom.
func (t *Tab) PicturePoint(ctx context.Context, x, y float64) (Point, error) {
	var point Point
	err := t.main.Run(ctx, "picturePoint", &point, x, y)
	return point, err
}

// needs and aimed are the Needs and Aim of script/act/aim.js.
type needs struct {
	Enabled bool   `json:"enabled,omitzero"`
	Press   bool   `json:"press,omitzero"`
	Still   bool   `json:"still,omitzero"`
	Align   string `json:"align,omitzero"`
}

type aimed struct {
	Point
	Scrolled bool   `json:"scrolled"`
	Obstacle string `json:"obstacle"`
	Cover    string `json:"cover"`
}

// refusal words what kept input from the element, or is nil if nothing did.
func (found aimed) refusal(e *Element) error {
	switch found.Obstacle {
	case "":
		return nil
	case "gone":
		return fmt.Errorf("%s is no longer in the page; use a reference from the latest view", e)
	case "hidden":
		return fmt.Errorf("%s is hidden; open or hover over whatever reveals it", e)
	case "disabled":
		return fmt.Errorf("%s is disabled; the page may want something else done first", e)
	case "covered":
		return fmt.Errorf("%s is covered by %s; close or answer that first (Escape closes most menus and pickers)", e, e.Frame.tab.browser.show(found.Cover))
	case "moving":
		return fmt.Errorf("%s keeps moving, so it was left alone", e)
	}
	return fmt.Errorf("%s lies where no scrolling brings it into view", e)
}

// persist repeats a try, with growing pauses, until nothing is in its way or the action's time is up.
func (e *Element) persist(ctx context.Context, try func() (aimed, error)) (aimed, error) {
	const firstPause, longestPause, leastTries = 4 * time.Millisecond, 100 * time.Millisecond, 4
	b := e.Frame.tab.browser
	deadline := time.Now().Add(locked(b, b.Settings).ActionTimeout.Duration())
	for tries, pause := 1, firstPause; ; tries, pause = tries+1, min(2*pause, longestPause) {
		found, err := try()
		if err != nil {
			return found, err
		}
		if found.Obstacle == "" || found.Obstacle == "gone" || tries >= leastTries && time.Now().After(deadline) {
			return found, found.refusal(e)
		}
		select {
		case <-ctx.Done():
			return found, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// aim waits until a pointer can reach the element, scrolling if need be, and returns where.
func (e *Element) aim(ctx context.Context, n needs) (Point, error) {
	alignments, outerMisses := []string{"center", "end", "start"}, 0
	found, err := e.persist(ctx, func() (found aimed, err error) {
		if err = e.Run(ctx, "aim", &found, n); err != nil || found.Obstacle != "" {
			return found, err
		}
		if n.Align = ""; found.Scrolled {
			// The page answers a scroll in its next frame, and that is not the action's doing.
			if err = e.Frame.painted(ctx); err == nil {
				err = e.Run(ctx, "aim", &found, n)
			}
			if err != nil || found.Obstacle != "" {
				return found, err
			}
		}
		if found, err = e.Frame.carry(ctx, found, n); found.Obstacle != "" {
			n.Align = alignments[outerMisses%len(alignments)]
			outerMisses++
		}
		return found, err
	})
	return found.Point, err
}

// errOutOfReach says that an element must be scrolled to, or waited for.
var errOutOfReach = errors.New("out of reach")

// sight returns where a press reaches the element as the page stands, and has the page stop one that lands elsewhere.
func (e *Element) sight(ctx context.Context) (Point, error) {
	n := needs{Enabled: true, Press: true, Still: true}
	var found aimed
	err := e.Run(ctx, "aim", &found, n)
	if err == nil {
		found, err = e.Frame.carry(ctx, found, n)
	}
	if err == nil && found.Obstacle != "" {
		err = errOutOfReach
	}
	return found.Point, err
}

// prepare calls an export that aims at the element and readies it in one round trip, until nothing is in the way.
// found is the part of out that says so.
func (e *Element) prepare(ctx context.Context, name string, out any, found *aimed, args ...any) error {
	if e.Frame.parent != nil { // the script cannot see what covers its frame
		if _, err := e.aim(ctx, needs{Enabled: true}); err != nil {
			return err
		}
	}
	_, err := e.persist(ctx, func() (aimed, error) {
		*found = aimed{}
		err := e.Run(ctx, name, out, append(args, needs{Enabled: true})...)
		return *found, err
	})
	return err
}

// carry turns a point of the frame into one of the tab, unless a frame around it has something in the way.
func (f *Frame) carry(ctx context.Context, found aimed, n needs) (aimed, error) {
	for ; f.parent != nil && found.Obstacle == ""; f = f.parent {
		owner, err := f.Owner(ctx)
		if err != nil {
			return found, err
		}
		if err := f.parent.Run(ctx, "aimThrough", &found, owner, found.Point, n); err != nil {
			return found, err
		}
	}
	return found, nil
}

// painted waits until the frame and those around it have been drawn again.
func (f *Frame) painted(ctx context.Context) error {
	for ; f != nil; f = f.parent {
		if err := f.Run(ctx, "nextPaint", nil); err != nil {
			return err
		}
	}
	return nil
}
