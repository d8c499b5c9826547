package catalogue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/sandbox"
)

type interactArgs struct {
	Action string     `json:"action" enum:"click,dblclick|doubleClick,tap,hover,fill|input,type,clear,selectOption|select,check,uncheck,setChecked,press|pressKey|keypress|key,focus,scroll|scrollIntoView,drag|dragAndDrop"`
	Target string     `json:"target,omitzero" alias:"ref,selector" jsonschema:"@e3, a CSS selector or, in a picture, x,y. Optional for press and scroll"`
	Value  loose.Text `json:"value,omitzero" alias:"text,key,keys,option,options,values,direction,checked,to" jsonschema:"fill (replaces), type (appends): the text. selectOption: label or value. press: Enter, Control+A. scroll: up, down, left, right, top, bottom. drag: @e5, before @e5, after @e5 or +dx,+dy. click: right, Shift"`
}

// BrowserOptions returns the items of a value that is a JSON list of texts, or else the value alone.
func (a interactArgs) options() (items []string) {
	if json.Unmarshal([]byte(a.Value), &items) != nil || items == nil {
		return []string{string(a.Value)}
	}
	return items
}

var pointPattern = regexp.MustCompile(`^[(\[\s]*(?:x\s*=\s*)?([+-]?\d+(?:\.\d+)?)\s*,\s*(?:y\s*=\s*)?([+-]?\d+(?:\.\d+)?)[)\]\s]*$`)

// parsePoint reads "x,y", which no selector can be.
func parsePoint(s string) (x, y float64, ok bool) {
	match := pointPattern.FindStringSubmatch(s)
	if match == nil {
		return 0, 0, false
	}
	x, errX := strconv.ParseFloat(match[1], 64)
	y, errY := strconv.ParseFloat(match[2], 64)
	return x, y, errX == nil && errY == nil
}

func (a interactArgs) Writes() bool { return a.Action != "scroll" && a.Action != "hover" }

// Controls names the option that is chosen, or the button that Enter or a line break would press.
func (a interactArgs) Controls(element *sandbox.Element) []string {
	value := strings.ToLower(string(a.Value))
	switch {
	case a.Action == "selectOption":
		return a.options()
	case element.Submit != "" && slices.ContainsFunc([]string{"enter", "return", "\n", "\r"}, func(key string) bool { return strings.Contains(value, key) }):
		return []string{element.Submit}
	}
	return nil
}

// Locate finds what the call will reach, at a point or under the keyboard too, so that approvals see it.
func (a interactArgs) Locate(ctx context.Context, c *tools.Call) (*sandbox.Element, error) {
	tab, err := c.Tab(ctx)
	switch {
	case err != nil:
		return nil, err
	case a.Target == "" && (a.Action == "press" || a.Action == "type"):
		return tab.Focused(ctx)
	case a.Target == "" && a.Action == "scroll":
		return nil, nil
	case a.Target == "":
		return nil, tools.BadArguments("%s needs a target, such as @e3", a.Action)
	}
	spot, err := readSpot(ctx, c, tab, a.Target)
	if err != nil || spot.Element != nil {
		return spot.Element, err
	}
	return tab.At(ctx, spot.Point.X, spot.Point.Y)
}

// readSpot reads a reference, a selector or a point of the picture.
func readSpot(ctx context.Context, c *tools.Call, tab *sandbox.Tab, target string) (spot sandbox.Spot, err error) {
	switch x, y, isPoint := parsePoint(target); {
	case !isPoint:
		spot.Element, err = tab.Resolve(ctx, target)
	case c.Config().Vision:
		spot.Point, err = tab.PicturePoint(ctx, x, y)
	default:
		err = tools.BadArguments("a point needs a picture of the page, which this run does not have; use a reference such as @e3")
	}
	return spot, err
}

func interact(ctx context.Context, c *tools.Call, a interactArgs) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	spot := sandbox.Spot{Element: c.Element}
	if _, _, isPoint := parsePoint(a.Target); isPoint {
		if spot, err = readSpot(ctx, c, tab, a.Target); err != nil {
			return tools.Result{}, err
		}
		if c.Element != nil {
			spot.Over = c.Element.String()
		}
	}
	account, err := a.perform(ctx, c, tab, spot)
	return tools.Accounted(account), err
}

func (a interactArgs) perform(ctx context.Context, c *tools.Call, tab *sandbox.Tab, spot sandbox.Spot) (sandbox.Account, error) {
	e, value := c.Element, string(a.Value)
	if value == "" && slices.Contains([]string{"press", "type", "drag"}, a.Action) {
		return sandbox.Account{}, tools.BadArguments("%s needs a value", a.Action)
	}
	switch a.Action {
	case "click", "dblclick", "tap":
		gesture := sandbox.ParseGesture(value)
		gesture.Double, gesture.Touch = a.Action == "dblclick", a.Action == "tap"
		return tab.Click(ctx, spot, gesture)
	case "hover":
		return tab.Hover(ctx, spot)
	case "drag":
		if _, err := strconv.ParseFloat(value, 64); err == nil && e != nil && e.Role == "slider" {
			return e.Fill(ctx, value, nil)
		}
		to, err := readDrop(ctx, c, tab, value)
		if err != nil {
			return sandbox.Account{}, err
		}
		return tab.Drag(ctx, spot, to)
	case "scroll":
		if a.Target == "" {
			return tab.Scroll(ctx, nil, value)
		}
		return tab.Scroll(ctx, &spot, value)
	case "press":
		if a.Target == "" {
			e = nil
		}
		return tab.Press(ctx, e, value, permitFocus(ctx, c, tab, value))
	}
	if e == nil {
		return sandbox.Account{}, errors.New("no field is there to " + a.Action + "; give a target such as @e3")
	}
	switch a.Action {
	case "fill":
		return e.Fill(ctx, value, c.Secrets)
	case "clear":
		return e.Fill(ctx, "", nil)
	case "type":
		return e.Type(ctx, value, c.Secrets)
	case "selectOption":
		return e.SelectOption(ctx, a.options(), c.Secrets)
	case "focus":
		return e.Focus(ctx)
	case "setChecked":
		checked, known := loose.Truth(value)
		if !known {
			return sandbox.Account{}, tools.BadArguments("setChecked takes true or false, not %.40q", value)
		}
		return e.SetChecked(ctx, checked)
	}
	// Other words for no may be the label of the box to tick.
	return e.SetChecked(ctx, a.Action == "check" && value != "false")
}

// permitFocus returns a function that clears a write to whichever control the keyboard has moved on to.
// Without it, "Tab Enter" would press a button that no approval had seen.
func permitFocus(ctx context.Context, c *tools.Call, tab *sandbox.Tab, keys string) func() error {
	permitted := c.Element
	return func() error {
		if c.Config().Approve == nil {
			return nil
		}
		now, err := tab.Focused(ctx)
		if err != nil || now == nil || permitted != nil && now.Ref == permitted.Ref {
			return err
		}
		permitted = now
		return c.Permit(ctx, now, fmt.Sprintf("press %.200q", keys))
	}
}

// readDrop reads where a drag ends. Two numbers are a distance if they have a sign or there is no picture to point at.
func readDrop(ctx context.Context, c *tools.Call, tab *sandbox.Tab, value string) (to sandbox.Drop, err error) {
	if x, y, ok := parsePoint(value); ok && (strings.ContainsAny(value, "+-") || !c.Config().Vision) {
		return sandbox.Drop{Spot: sandbox.Spot{Point: sandbox.Point{X: x, Y: y}}, Relative: true}, nil
	}
	if side, target, _ := strings.Cut(strings.TrimSpace(value), " "); side == "before" || side == "after" {
		to.Side, value = side, target
	}
	to.Spot, err = readSpot(ctx, c, tab, value)
	return to, err
}
