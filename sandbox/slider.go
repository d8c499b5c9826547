package sandbox

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A slider is an ARIA slider or spin button on its way to a value.
type slider struct {
	*act
	element   *Element
	now, want float64
}

// slide brings a slider to a number: by the arrow keys, which are exact, or else by dragging its thumb.
func (a *act) slide(ctx context.Context, e *Element, number string) (string, error) {
	want, err := strconv.ParseFloat(strings.Trim(number, " %"), 64)
	if err != nil || math.IsNaN(want) || math.IsInf(want, 0) {
		return "", fmt.Errorf("%s takes a number, not %s", e, a.quote(number))
	}
	s := &slider{act: a, element: e, want: want}
	if err := s.read(ctx); err != nil {
		return "", err
	}
	start := s.now
	if err = s.byKeys(ctx); err == nil && s.now == start {
		err = s.byPointer(ctx)
	}
	switch {
	case err != nil:
		return fmt.Sprintf("Began to move %s.", e), err
	case !s.there():
		return "", fmt.Errorf("%s does not go to %v: it stands at %v", e, want, s.now)
	}
	a.proved()
	return fmt.Sprintf("%s now stands at %v.", e, want), nil
}

func (s *slider) there() bool { return math.Abs(s.now-s.want) < 1e-9 }

func (s *slider) read(ctx context.Context) error {
	now, err := runSeeingAll[*float64](ctx, s.element.Frame, "withElement", s.element.call("sliderValue")...)
	if err != nil {
		return err
	}
	if now == nil {
		return fmt.Errorf("%s does not say where it stands; drag it by +dx,+dy, or press arrow keys in it", s.element)
	}
	s.now = *now
	return nil
}

// move gives some input and returns by how much that changed the value.
func (s *slider) move(ctx context.Context, input func(context.Context) error) (float64, error) {
	before := s.now
	err := s.settle(ctx, s.element.Frame, input)
	if err == nil {
		err = s.read(ctx)
	}
	return s.now - before, err
}

// byKeys learns from one key what it does, and presses as many more as it takes.
func (s *slider) byKeys(ctx context.Context) error {
	const rounds, mostKeys = 12, 200
	var found focusing
	if err := s.element.Run(ctx, "takeFocus", &found); err != nil || !found.Focused {
		return err
	}
	pairs := [][2]string{{"ArrowRight", "ArrowLeft"}, {"ArrowUp", "ArrowDown"}}
	step := 0.0 // of the first key of the pair
	for round := 0; round < rounds && len(pairs) > 0 && !s.there(); round++ {
		steps := math.Copysign(1, s.want-s.now)
		if step != 0 {
			steps = max(min(math.Round((s.want-s.now)/step), mostKeys), -mostKeys)
		}
		key := pairs[0][0]
		if steps < 0 {
			key = pairs[0][1]
		}
		moved, err := s.move(ctx, func(ctx context.Context) error {
			return s.element.Frame.input(ctx, slices.Repeat(mustChord(key), int(math.Abs(steps)))...)
		})
		switch {
		case err != nil:
			return err
		case moved == 0:
			pairs = pairs[1:]
		case step == 0:
			step = moved / steps
		}
	}
	return nil
}

// byPointer drags the thumb along the track, and again for what is left over.
func (s *slider) byPointer(ctx context.Context) error {
	const rounds = 3
	for round := 0; round < rounds && !s.there(); round++ {
		middle, err := s.element.aim(ctx, needs{Enabled: true})
		var span *struct {
			Unit  Point   `json:"unit"`
			Thumb Point   `json:"thumb"`
			Track bool    `json:"track"`
			Min   float64 `json:"min"`
			Max   float64 `json:"max"`
		}
		if err == nil {
			err = s.element.Run(ctx, "sliderSpan", &span)
		}
		if err != nil || span == nil {
			return err
		}
		by := Point{span.Unit.X * (s.want - s.now), span.Unit.Y * (s.want - s.now)}
		thumb := Point{middle.X + span.Thumb.X, middle.Y + span.Thumb.Y}
		moved, err := s.move(ctx, func(ctx context.Context) error {
			return s.tab.drag(ctx, thumb, Drop{Spot: Spot{Point: by}, Relative: true})
		})
		if err == nil && moved == 0 && span.Track && span.Min <= s.want && s.want <= span.Max { // some listen only for a press on the track
			moved, err = s.move(ctx, func(ctx context.Context) error {
				return s.tab.main.input(ctx, Gesture{}.commands(Point{thumb.X + by.X, thumb.Y + by.Y})...)
			})
		}
		if err != nil || moved == 0 {
			return err
		}
	}
	return nil
}
