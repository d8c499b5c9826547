package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"porthole/sandbox"
)

type interactArgs struct {
	Action string      `json:"action" enum:"click,dblclick,tap,hover,fill,type,clear,selectOption,check,uncheck,setChecked,press,focus,scroll,drag"`
	Target string      `json:"target,omitzero" alias:"ref" jsonschema:"@e3, a CSS selector or, in a picture, x,y. Optional for press and scroll"`
	Value  looseString `json:"value,omitzero" alias:"text" jsonschema:"fill (replaces), type (appends): the text. selectOption: label or value. press: Enter, Control+A. scroll: up, down, left, right, top, bottom. drag: @e5, before @e5, after @e5 or +dx,+dy. click: right, Shift"`
}

func init() {
	register(Tool{
		Name:        "browser-interact",
		Description: "Act on the page; the target is scrolled to and waited for. fill also sets dates and sliders. selectOption opens any dropdown itself.",
		Traits:      Default | Writes | Acts,
	}, interact)
}

// looseString is a text that may also come as a number, a truth value or a list, which it holds as JSON. Blanks count.
type looseString string

func (s *looseString) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) != nil {
		*s = looseString(data)
	}
	return nil
}

func (looseString) JSONSchema() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }

// list returns the items of a JSON list of texts, or else the text alone.
func (s looseString) list() []string {
	var items []string
	if json.Unmarshal([]byte(s), &items) != nil || items == nil {
		return []string{string(s)}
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

func (a interactArgs) writes() bool { return a.Action != "scroll" && a.Action != "hover" }

// locate finds what the call will reach, at a point or under the keyboard too, so that approvals see it.
func (a interactArgs) locate(ctx context.Context, c *Call) (*sandbox.Element, error) {
	tab, err := c.Tab(ctx)
	switch {
	case err != nil:
		return nil, err
	case a.Target == "" && (a.Action == "press" || a.Action == "type"):
		return tab.Focused(ctx)
	case a.Target == "" && a.Action == "scroll":
		return nil, nil
	case a.Target == "":
		return nil, &Error{Code: CodeArguments, Message: a.Action + " needs a target, such as @e3"}
	}
	spot, err := c.spot(ctx, tab, a.Target)
	if err != nil || spot.Element != nil {
		return spot.Element, err
	}
	return tab.At(ctx, spot.Point.X, spot.Point.Y)
}

// spot reads a reference, a selector or a point of the picture.
func (c *Call) spot(ctx context.Context, tab *sandbox.Tab, target string) (spot sandbox.Spot, err error) {
	switch x, y, isPoint := parsePoint(target); {
	case !isPoint:
		spot.Element, err = tab.Resolve(ctx, target)
	case c.Config().Vision:
		spot.Point, err = tab.PicturePoint(ctx, x, y)
	default:
		err = &Error{Code: CodeArguments, Message: "a point needs a picture of the page, which this run does not have; use a reference such as @e3"}
	}
	return spot, err
}

func interact(ctx context.Context, c *Call, a interactArgs) (Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return Result{}, err
	}
	spot := sandbox.Spot{Element: c.Element}
	if _, _, isPoint := parsePoint(a.Target); isPoint {
		if spot, err = c.spot(ctx, tab, a.Target); err != nil {
			return Result{}, err
		}
		if c.Element != nil {
			spot.Over = c.Element.String()
		}
	}
	account, err := a.perform(ctx, c, tab, spot)
	return accounted(account), err
}

func (a interactArgs) perform(ctx context.Context, c *Call, tab *sandbox.Tab, spot sandbox.Spot) (sandbox.Account, error) {
	e, value := c.Element, string(a.Value)
	if value == "" && slices.Contains([]string{"press", "type", "drag"}, a.Action) {
		return sandbox.Account{}, &Error{Code: CodeArguments, Message: a.Action + " needs a value"}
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
		to, err := c.drop(ctx, tab, value)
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
		return tab.Press(ctx, e, value, c.permitFocus(ctx, tab, value))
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
		return e.SelectOption(ctx, a.Value.list(), c.Secrets)
	case "focus":
		return e.Focus(ctx)
	case "setChecked":
		checked, known := truths[strings.ToLower(strings.TrimSpace(value))]
		if !known {
			return sandbox.Account{}, &Error{Code: CodeArguments, Message: fmt.Sprintf("setChecked takes true or false, not %.40q", value)}
		}
		return e.SetChecked(ctx, checked)
	}
	return e.SetChecked(ctx, a.Action == "check")
}

// permitFocus returns a function that clears a write to whichever control the keyboard has moved on to.
// Without it, "Tab Enter" would press a button that no approval had seen.
func (c *Call) permitFocus(ctx context.Context, tab *sandbox.Tab, keys string) func() error {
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

var truths = map[string]bool{
	"true": true, "1": true, "yes": true, "on": true, "checked": true,
	"false": false, "0": false, "no": false, "off": false, "unchecked": false,
}

// drop reads where a drag ends. Two numbers are a distance if they have a sign or there is no picture to point at.
func (c *Call) drop(ctx context.Context, tab *sandbox.Tab, value string) (to sandbox.Drop, err error) {
	if x, y, ok := parsePoint(value); ok && (strings.ContainsAny(value, "+-") || !c.Config().Vision) {
		return sandbox.Drop{Spot: sandbox.Spot{Point: sandbox.Point{X: x, Y: y}}, Relative: true}, nil
	}
	if side, target, _ := strings.Cut(strings.TrimSpace(value), " "); side == "before" || side == "after" {
		to.Side, value = side, target
	}
	to.Spot, err = c.spot(ctx, tab, value)
	return to, err
}
