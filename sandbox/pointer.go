package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/input"
)

// Gesture is a way of pressing on something. The zero value is a plain click.
type Gesture struct {
	Double, Touch bool
	button        input.MouseButton
	modifiers     int64
}

// ParseGesture reads a button and keys to hold, such as "right" or "Control+Shift". Other words are passed over.
func ParseGesture(words string) (g Gesture) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(words), func(r rune) bool { return r == '+' || r == ' ' }) {
		if k, ok := namedKey(word); ok && modifierBits[k.Key] != 0 {
			g.modifiers |= modifierBits[k.Key]
		} else if word == "right" || word == "middle" {
			g.button = input.MouseButton(word)
		} else if word != "click" && word != "left" {
			return Gesture{}
		}
	}
	return g
}

func (g Gesture) verb() string {
	switch {
	case g.Touch:
		return "Tapped"
	case g.Double:
		return "Double-clicked"
	case g.button == input.MouseButtonRight:
		return "Right-clicked"
	}
	return "Clicked"
}

func (g Gesture) commands(at Point) []command {
	if g.Touch {
		touch := func(kind input.DispatchTouchEventType, points ...*input.TouchPoint) command {
			return command{input.CommandDispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: append([]*input.TouchPoint{}, points...)}}
		}
		return []command{touch(input.DispatchTouchEventTypeTouchStart, &input.TouchPoint{X: at.X, Y: at.Y}), touch(input.DispatchTouchEventTypeTouchEnd)}
	}
	commands := []command{moveTo(at, false), g.down(at, 1), g.up(at, 1)}
	if g.Double {
		commands = append(commands, g.down(at, 2), g.up(at, 2))
	}
	return commands
}

var buttonBits = map[input.MouseButton]int64{input.MouseButtonLeft: 1, input.MouseButtonRight: 2, input.MouseButtonMiddle: 4}

func (g Gesture) down(at Point, count int64) command {
	button := cmp.Or(g.button, input.MouseButtonLeft)
	return command{input.CommandDispatchMouseEvent, input.DispatchMouseEventParams{
		Type: input.DispatchMouseEventTypeMousePressed, X: at.X, Y: at.Y,
		Button: button, Buttons: buttonBits[button], ClickCount: count, Modifiers: g.modifiers, Force: pressure,
	}}
}

func (g Gesture) up(at Point, count int64) command {
	return command{input.CommandDispatchMouseEvent, input.DispatchMouseEventParams{
		Type: input.DispatchMouseEventTypeMouseReleased, X: at.X, Y: at.Y,
		Button: cmp.Or(g.button, input.MouseButtonLeft), ClickCount: count, Modifiers: g.modifiers,
	}}
}

// pressure is what a mouse reports while a button is down. Some widgets take none for a screen reader's click.
const pressure = 0.5

func moveTo(at Point, pressed bool) command {
	params := input.DispatchMouseEventParams{Type: input.DispatchMouseEventTypeMouseMoved, X: at.X, Y: at.Y}
	if pressed {
		params.Button, params.Buttons, params.Force = input.MouseButtonLeft, buttonBits[input.MouseButtonLeft], pressure
	}
	return command{input.CommandDispatchMouseEvent, params}
}

// Click presses on a spot once it can be reached, and returns an account of what followed.
func (t *Tab) Click(ctx context.Context, spot Spot, g Gesture) (Account, error) {
	return t.perform(func(a *act) (string, error) {
		e := spot.Element
		said := fmt.Sprintf("%s %s.", g.verb(), spot)
		if e == nil {
			return said, a.press(ctx, spot, g)
		}
		var native bool
		if e.Role == "option" || e.Role == "combobox" {
			if err := e.Run(ctx, "isNativeOption", &native); err != nil {
				return "", err
			}
		}
		if native && e.Role == "option" {
			return a.choose(ctx, e, []string{""})
		}
		if native {
			said += " Its list is the browser's own, and no view shows it: use selectOption."
		}
		choosers := e.Frame.watchChoosers()
		defer choosers.stop()
		if err := a.press(ctx, spot, g); err != nil {
			return said, err
		}
		if choosers.opened() != nil {
			a.proved()
			return said + " It asks for a file: give it one with browser-attach.", nil
		}
		if slices.Contains([]string{"checkbox", "radio", "switch"}, e.Role) {
			if now, err := e.checked(ctx); err == nil && now.State != "" {
				return fmt.Sprintf("%s It is now %s.", said, now.State), nil
			}
		}
		if a.effects.Quiet() && slices.Contains([]string{"textbox", "searchbox", "spinbutton"}, e.Role) {
			if now, err := t.Focused(ctx); err == nil && now != nil && now.Ref == e.Ref {
				a.proved()
				said += " It has the keyboard."
			}
		}
		return said, nil
	})
}

// press makes a gesture on a spot and settles. A press that would miss its element is stopped in the page and made again.
func (a *act) press(ctx context.Context, spot Spot, g Gesture) error {
	const tries = 12
	e := spot.Element
	if e == nil {
		return a.settle(ctx, a.tab.main, func(ctx context.Context) error { return a.tab.main.input(ctx, g.commands(spot.Point)...) })
	}
	for range tries {
		missed, err := a.pressInPlace(ctx, e, g)
		switch {
		case errors.Is(err, errOutOfReach): // what the page does on the way there is not the press's doing
			_, err = e.aim(ctx, needs{Enabled: true, Press: true})
		case err == nil && missed:
			err = e.Frame.painted(ctx)
		default:
			return err
		}
		if err != nil {
			return err
		}
	}
	return aimed{Obstacle: "moving"}.refusal(e)
}

// pressInPlace presses on an element that is within reach, and reports whether the page had moved it away by then.
func (a *act) pressInPlace(ctx context.Context, e *Element, g Gesture) (missed bool, err error) {
	var at Point
	var stopped answer
	ready := func(ctx context.Context) (err error) {
		at, err = e.sight(ctx)
		return err
	}
	err = a.settleAfter(ctx, e.Frame, ready, func(ctx context.Context) error {
		stopped = e.Frame.afterwards("closeSights")
		return a.tab.main.input(ctx, g.commands(at)...)
	})
	switch {
	case stopped == nil && errors.Is(err, errInterrupted):
		return false, fmt.Errorf("the page moved on before %s could be pressed", e)
	case stopped == nil:
		return false, err
	}
	// A document that can no longer be asked has taken the press. Those around it must stop watching all the same.
	missed = err == nil && stopped(ctx, &missed) == nil && missed
	for outer := e.Frame.parent; outer != nil; outer = outer.parent {
		var there bool
		missed = outer.Run(ctx, "closeSights", &there) == nil && there || missed
	}
	return missed, err
}

func (s Spot) aim(ctx context.Context, n needs) (Point, error) {
	if s.Element == nil {
		return s.Point, nil
	}
	return s.Element.aim(ctx, n)
}

// Hover rests the pointer on a spot.
func (t *Tab) Hover(ctx context.Context, spot Spot) (Account, error) {
	return t.perform(func(a *act) (string, error) {
		at, err := spot.aim(ctx, needs{})
		if err != nil {
			return "", err
		}
		a.proved() // a style sheet can reveal a menu with no change to the document
		return fmt.Sprintf("The pointer is over %s.", spot), a.settle(ctx, spot.frame(t), func(ctx context.Context) error {
			// Some menus wait to see the pointer move within them.
			if err := t.main.input(ctx, moveTo(Point{at.X - 1, at.Y}, false)); err != nil {
				return err
			}
			return t.main.input(ctx, moveTo(at, false))
		})
	})
}

type checkedState struct {
	State string `json:"state"`
	Radio bool   `json:"radio"`
}

func (e *Element) checked(ctx context.Context) (checkedState, error) {
	return runSeeingAll[checkedState](ctx, e.Frame, "withElement", e.call("checkedState")...)
}

// SetChecked brings a checkbox, switch or radio button into a state, by clicking it if it is in another.
func (e *Element) SetChecked(ctx context.Context, checked bool) (Account, error) {
	return e.Frame.tab.perform(func(a *act) (string, error) {
		want := map[bool]string{true: "checked", false: "unchecked"}[checked]
		before, err := e.checked(ctx)
		switch {
		case err != nil:
			return "", err
		case before.State == "":
			return "", fmt.Errorf("%s does not say whether it is checked; use click", e)
		case before.State == want:
			a.proved()
			return fmt.Sprintf("%s was already %s.", e, want), nil
		case before.Radio && !checked:
			return "", fmt.Errorf("%s cannot be unchecked; choose another of its group", e)
		}
		for {
			clicked := fmt.Sprintf("Clicked %s.", e)
			if err := a.press(ctx, Spot{Element: e}, Gesture{}); err != nil {
				return clicked, err
			}
			now, err := e.checked(ctx)
			switch {
			case err != nil || now.State == "":
				return clicked + " The page has replaced it: see the view for its state.", ctx.Err()
			case now.State == want:
				a.proved()
				return fmt.Sprintf("%s is now %s.", e, want), nil
			case before.State != "mixed" || now.State == "mixed": // from mixed it may take two clicks
				return "", fmt.Errorf("%s was clicked, but is still %s", e, now.State)
			}
			before = now
		}
	})
}
