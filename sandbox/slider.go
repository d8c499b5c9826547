package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// slide steps an ARIA slider or spin button to a number with the arrow keys, whose step it learns from the first.
func (a *act) slide(ctx context.Context, e *Element, number string) (string, error) {
	const rounds, mostKeys = 12, 200
	want, err := strconv.ParseFloat(strings.Trim(number, " %"), 64)
	if err != nil || math.IsNaN(want) {
		return "", fmt.Errorf("%s takes a number, not %s", e, a.quote(number))
	}
	var now *float64
	if err := e.Run(ctx, "sliderValue", &now); err != nil {
		return "", err
	}
	if now == nil {
		return "", fmt.Errorf("%s does not say where it stands; drag it, or press arrow keys in it", e)
	}
	if err := e.focus(ctx); err != nil {
		return "", err
	}
	// Each pair lowers and raises the value, unless the slider runs the other way.
	pairs := [][2]string{{"ArrowLeft", "ArrowRight"}, {"ArrowDown", "ArrowUp"}}
	for round, step := 0, 0.0; round < rounds && len(pairs) > 0 && now != nil && *now != want; round++ {
		before, keys := *now, 1
		if step != 0 {
			keys = int(min(math.Round(math.Abs((want-before)/step)), mostKeys))
		}
		key := pairs[0][0]
		if (want > before) != (step < 0) {
			key = pairs[0][1]
		}
		if keys == 0 {
			break
		}
		err := a.settle(ctx, e.Frame, func(ctx context.Context) error { return e.Frame.input(ctx, slices.Repeat(mustChord(key), keys)...) })
		if err == nil {
			err = e.Run(ctx, "sliderValue", &now)
		}
		switch {
		case err != nil:
			return fmt.Sprintf("Began to move %s.", e), err
		case now == nil || *now == before:
			pairs = pairs[1:]
		case step == 0 && key == pairs[0][1]:
			step = *now - before
		case step == 0:
			step = before - *now
		}
	}
	if now == nil || math.Abs(*now-want) > 1e-9 {
		return "", fmt.Errorf("the arrow keys do not bring %s to %v: it stands at %v", e, want, *cmp.Or(now, new(math.NaN())))
	}
	a.proved()
	return fmt.Sprintf("%s now stands at %v.", e, want), nil
}
