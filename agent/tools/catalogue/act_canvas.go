package catalogue

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
)

// canvasEvent is one input and where it happens.
type canvasEvent struct {
	X      *float64 `json:"x,omitzero" alias:"fromX,startX"`
	Y      *float64 `json:"y,omitzero" alias:"fromY,startY"`
	Value  string   `json:"value,omitzero" alias:"key,keys,text,button" jsonschema:"keys such as ArrowUp or Control+Z, text to type, or a button such as right"`
	DeltaX float64  `json:"deltaX,omitzero" jsonschema:"of the wheel"`
	DeltaY float64  `json:"deltaY,omitzero"`
}

type canvasPoint struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

type typedCanvasEvent struct {
	Type string `json:"type" alias:"action" enum:"move|mousemove|pointermove,down|mousedown|pointerdown,up|mouseup|pointerup,wheel,keydown,keyup"`
	canvasEvent
}

type canvasInputArgs struct {
	canvasTarget
	Action string `json:"action,omitzero" alias:"type" enum:"click,dblclick,tap,hover,move,down,up,wheel,drag|draw,press|key,type,keydown,keyup,events"`
	canvasEvent
	ToX    *float64           `json:"toX,omitzero" alias:"endX,x2" jsonschema:"where a drag ends"`
	ToY    *float64           `json:"toY,omitzero" alias:"endY,y2"`
	Points []canvasPoint      `json:"points,omitzero" alias:"path" max:"200" jsonschema:"that a drag goes through"`
	Events []typedCanvasEvent `json:"events,omitzero" max:"200" jsonschema:"sent in order"`
}

func (a canvasInputArgs) Writes() bool { return a.Action != "hover" }

// buttonHeld is whether canvas-interact has left a browser's mouse button down.
type buttonHeld bool

// surface is a canvas that is in view.
type surface struct {
	*tools.Call
	content sandbox.Box // in the tab's viewport
	scale   float64     // of its frame
}

func interactWithCanvas(ctx context.Context, c *tools.Call, a canvasInputArgs) (tools.Result, error) {
	switch {
	case a.Action == "" && len(a.Events) > 0:
		a.Action = "events"
	case a.Action == "":
		a.Action = "click"
	}
	events, err := a.events()
	if err != nil {
		return tools.Result{}, err
	}
	var facts canvasFacts
	keyed := strings.HasPrefix(a.Action, "key") || a.Action == "press" || a.Action == "type" || a.Action == "events"
	if err := runSnippetOn(ctx, c.Element, "canvas", &facts, keyed); err != nil {
		return tools.Result{}, err
	}
	box, err := c.Element.Expose(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	s := surface{c, facts.Content, box.Width / max(c.Element.Box.Width, 1)}
	s.content.X, s.content.Y = box.X+s.content.X*s.scale, box.Y+s.content.Y*s.scale
	account, err := s.perform(ctx, a, events)
	return tools.Accounted(account), err
}

// events returns the raw inputs of an action. Those that the sandbox has a gesture for have none.
func (a canvasInputArgs) events() ([]typedCanvasEvent, error) {
	const strokeSteps = 4
	needs := func(what string) error { return tools.BadArguments("%s needs %s", a.Action, what) }
	switch a.Action {
	case "events":
		if len(a.Events) == 0 {
			return nil, needs(`events, such as [{"type": "down", "x": 5, "y": 5}, {"type": "up", "x": 9, "y": 9}]`)
		}
		return a.Events, nil
	case "press", "type", "keydown", "keyup":
		if a.Value == "" {
			return nil, needs("a value")
		}
	case "drag":
		var path []canvasPoint
		if a.X != nil && a.Y != nil {
			path = append(path, canvasPoint{*a.X, *a.Y})
		}
		if path = append(path, a.Points...); a.ToX != nil && a.ToY != nil {
			path = append(path, canvasPoint{*a.ToX, *a.ToY})
		}
		if len(path) < 2 {
			return nil, needs("x, y, toX and toY, or at least two points")
		}
		at := func(kind string, x, y float64) typedCanvasEvent {
			return typedCanvasEvent{kind, canvasEvent{X: &x, Y: &y, Value: a.Value}}
		}
		events, steps := []typedCanvasEvent{at("down", path[0].X, path[0].Y)}, max(strokeSteps/(len(path)-1), 1)
		for i, to := range path[1:] {
			for step := range steps {
				share := float64(step+1) / float64(steps)
				events = append(events, at("move", path[i].X+(to.X-path[i].X)*share, path[i].Y+(to.Y-path[i].Y)*share))
			}
		}
		return append(events, typedCanvasEvent{"up", events[len(events)-1].canvasEvent}), nil
	}
	return []typedCanvasEvent{{a.Action, a.canvasEvent}}, nil
}

func (s surface) perform(ctx context.Context, a canvasInputArgs, events []typedCanvasEvent) (sandbox.Account, error) {
	tab := s.Element.Frame.Tab()
	switch a.Action {
	case "press":
		return tab.Press(ctx, nil, a.Value, permitFocus(ctx, s.Call, tab, a.Value))
	case "type":
		var keys []string
		for _, character := range a.Value {
			keys = append(keys, cmp.Or(map[rune]string{' ': "Space", '\n': "Enter", '\t': "Tab"}[character], string(character)))
		}
		return tab.Press(ctx, nil, strings.Join(keys, "\t"), permitFocus(ctx, s.Call, tab, a.Value)) // between blanks, + would join two keys
	case "click", "dblclick", "tap", "hover":
		spot, err := s.spot(ctx, a.canvasEvent, a.Writes())
		if err != nil {
			return sandbox.Account{}, err
		}
		if a.Action == "hover" {
			return tab.Hover(ctx, spot)
		}
		gesture := sandbox.ParseGesture(a.Value)
		gesture.Double, gesture.Touch = a.Action == "dblclick", a.Action == "tap"
		return tab.Click(ctx, spot, gesture)
	}

	held := tools.State[buttonHeld](s.Session, tab.Browser())
	before, after := *held, *held
	var inputs []sandbox.RawInput
	var last canvasEvent
	for _, event := range events {
		kind := event.Type
		if key := strings.ToLower(event.Value); strings.HasPrefix(kind, "key") && strings.HasSuffix(key, "tab") && len(events) > 1 {
			return sandbox.Account{}, tools.BadArguments("Tab would take the later events out of the canvas: send it with press")
		}
		last.X, last.Y = cmp.Or(event.X, last.X), cmp.Or(event.Y, last.Y)
		spot, err := s.spot(ctx, last, kind == "down")
		if err != nil {
			return sandbox.Account{}, err
		}
		after = kind == "down" || after && kind != "up"
		inputs = append(inputs, sandbox.RawInput{
			Kind: kind, At: spot.Point, Gesture: sandbox.ParseGesture(event.Value), Delta: sandbox.Point{X: event.DeltaX, Y: event.DeltaY}, Key: event.Value,
		})
	}
	*held = after
	return tab.Input(ctx, fmt.Sprintf("Sent %s to %s.", text.Count(len(inputs), "event", "events"), s.Element), bool(before), inputs...)
}

// spot places an event in the tab. A press that would land on something over the canvas is a write to that thing.
func (s surface) spot(ctx context.Context, e canvasEvent, presses bool) (sandbox.Spot, error) {
	x, y := *cmp.Or(e.X, new(s.content.Width/2)), *cmp.Or(e.Y, new(s.content.Height/2))
	if x < 0 || y < 0 || x > s.content.Width || y > s.content.Height {
		return sandbox.Spot{}, tools.BadArguments("%g,%g is outside the canvas, which is shown at %gx%g", x, y, s.content.Width, s.content.Height)
	}
	spot := sandbox.Spot{Point: sandbox.Point{X: s.content.X + x*s.scale, Y: s.content.Y + y*s.scale}, Over: s.Element.String()}
	if !presses {
		return spot, nil
	}
	top, err := s.Element.Frame.Tab().At(ctx, spot.Point.X, spot.Point.Y)
	switch {
	case err != nil:
		return spot, err
	case top == nil:
		return spot, fmt.Errorf("%g,%g of the canvas is outside the viewport: scroll or resize first", x, y)
	case top.Ref != s.Element.Ref:
		spot.Over = top.String() + ", which lies over the canvas"
		return spot, s.Permit(ctx, top, "click "+top.Ref)
	}
	return spot, nil
}
