package sandbox

import (
	"context"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/input"
)

// RawInput is one event of a mouse or a keyboard, for what has no elements to aim at, such as a canvas.
type RawInput struct {
	// Kind is move, down, up, wheel, keydown or keyup.
	Kind string
	At   Point
	// Gesture holds the button and the keys held with it.
	Gesture Gesture
	// Delta is how far a wheel turns.
	Delta Point
	Key   string
}

// Input sends events one after another, and returns an account of what followed. Held says that the left button is down already.
func (t *Tab) Input(ctx context.Context, said string, held bool, events ...RawInput) (Account, error) {
	var steps [][]command
	for _, e := range events {
		switch e.Kind {
		case "move":
			steps = append(steps, []command{moveTo(e.At, held)})
		case "down":
			steps, held = append(steps, []command{moveTo(e.At, held), e.Gesture.down(e.At, 1)}), true
		case "up":
			steps, held = append(steps, []command{e.Gesture.up(e.At, 1)}), false
		case "wheel":
			steps = append(steps, []command{moveTo(e.At, held), wheelTurn(e.At, e.Delta)})
		case "keydown", "keyup":
			whole, err := chord(e.Key)
			if err != nil {
				return Account{}, err
			}
			steps = append(steps, slices.DeleteFunc(whole, func(c command) bool {
				params, _ := c.params.(input.DispatchKeyEventParams)
				return (params.Type == input.DispatchKeyEventTypeKeyUp) != (e.Kind == "keyup")
			}))
		default:
			return Account{}, fmt.Errorf("%q is no kind of input", e.Kind)
		}
	}
	return t.perform(func(a *act) (string, error) {
		a.proved() // what is drawn changes no document
		return said, a.settle(ctx, t.main, func(ctx context.Context) error {
			for _, step := range steps {
				if err := t.main.input(ctx, step...); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
