package live

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/operator/request"
	"porthole/sandbox"
)

// Inputs is what a person did, in order.
type Inputs struct {
	Inputs []Input `json:"inputs" max:"200"`
}

// Input is one thing that a person did. Its pointer and key fields are those of the DOM's events.
type Input struct {
	Type string `json:"type" enum:"mouse_move,mouse_down,mouse_up,wheel,key_down,key_up,text,navigate,back,forward,reload,new_tab,select_tab,close_tab,accept,dismiss"`

	X       float64 `json:"x,omitzero"`
	Y       float64 `json:"y,omitzero"`
	Button  string  `json:"button,omitzero" enum:"none,left,middle,right" default:"none"`
	Buttons int64   `json:"buttons,omitzero" min:"0" max:"31"`
	Clicks  int64   `json:"clicks,omitzero" min:"0" max:"100"`
	DeltaX  float64 `json:"delta_x,omitzero"`
	DeltaY  float64 `json:"delta_y,omitzero"`

	Key       string `json:"key,omitzero" max:"40"`
	Code      string `json:"code,omitzero" max:"40"`
	KeyCode   int64  `json:"key_code,omitzero" min:"0" max:"255"`
	Modifiers int64  `json:"modifiers,omitzero" min:"0" max:"15" jsonschema:"Alt 1, Control 2, Meta 4, Shift 8"`

	Text string `json:"text,omitzero" max:"50000" jsonschema:"What a key types, what is pasted, the address to open, or a prompt's answer"`
	Tab  int    `json:"tab,omitzero" jsonschema:"The number of the tab that it is meant for; by default the active one"`
}

// UnmarshalJSON keeps key and text exactly as they came. A space is a key, which a lenient reading takes for nothing.
func (in *Input) UnmarshalJSON(data []byte) error {
	var exact struct{ Key, Text string }
	if err := loose.DecodeStruct(data, in); err != nil {
		return err
	}
	if json.Unmarshal(data, &exact) == nil {
		in.Key, in.Text = exact.Key, exact.Text
	}
	return nil
}

var mouseEvents = map[string]input.DispatchMouseEventType{
	"mouse_move": input.DispatchMouseEventTypeMouseMoved, "mouse_down": input.DispatchMouseEventTypeMousePressed,
	"mouse_up": input.DispatchMouseEventTypeMouseReleased, "wheel": input.DispatchMouseEventTypeMouseWheel,
}

// shortcuts names the edits that a key alone does not make on every system, by the letter that goes with Control or Meta.
// A key code names that letter on any layout; a code names only a place on the keyboard.
var shortcuts = map[int64]string{'A': "selectAll", 'Z': "undo"}

const control, meta = 2, 4

var errNoTab = errors.New("the tab has closed")

// Use does what a person did, in the session's browser, and stops at the first input that fails. What they type is
// hidden from all that the session later tells. opened, if not nil, hears of each tab that they open.
// Its error is a *request.Refusal.
func Use(ctx context.Context, session *tools.Session, inputs []Input, opened func(*sandbox.Tab)) error {
	for _, in := range inputs {
		tab, err := in.tab(ctx, session.Current())
		if err == nil {
			err = in.apply(ctx, session, tab, opened)
		}
		// The viewer sees for itself that a dialog has come, or that the page or its tab has gone.
		_, held := errors.AsType[*sandbox.Dialog](err)
		if err != nil && !held && !errors.Is(err, sandbox.ErrNavigated) && !errors.Is(err, errNoTab) {
			return request.Refuse(http.StatusConflict, "input_failed", "%s", session.Config().Secrets.Redact(err.Error()))
		}
	}
	return nil
}

func (in Input) apply(ctx context.Context, session *tools.Session, tab *sandbox.Tab, opened func(*sandbox.Tab)) (err error) {
	if err := in.conceal(ctx, session, tab); err != nil {
		return err
	}
	switch in.Type {
	case "key_down", "key_up":
		_, err = cdp.Call(ctx, tab, input.DispatchKeyEvent, in.keyEvent())
	case "text":
		_, err = cdp.Call(ctx, tab, input.InsertText, input.InsertTextParams{Text: in.Text})
	case "navigate":
		_, err = tab.Navigate(ctx, in.Text)
	case "back":
		_, err = tab.Back(ctx)
	case "forward":
		_, err = tab.Forward(ctx)
	case "reload":
		_, err = tab.Reload(ctx)
	case "accept", "dismiss":
		_, err = tab.Answer(ctx, in.Type == "accept", &in.Text)
	case "new_tab":
		if tab, err = tab.Browser().NewTab(ctx); err == nil && opened != nil {
			opened(tab)
		}
	case "select_tab":
		err = tab.Activate(ctx)
	case "close_tab":
		err = tab.Close(ctx)
	default:
		err = tab.Call(ctx, input.CommandDispatchMouseEvent, map[string]any{ // a wheel needs both deltas, even at zero
			"type": mouseEvents[in.Type], "x": in.X, "y": in.Y, "modifiers": in.Modifiers,
			"button": in.Button, "buttons": in.Buttons, "clickCount": in.Clicks, "deltaX": in.DeltaX, "deltaY": in.DeltaY,
		}, nil)
	}
	return err
}

func (in Input) tab(ctx context.Context, browser *sandbox.Browser) (*sandbox.Tab, error) {
	switch {
	case browser == nil:
		return nil, errors.New("no browser is open")
	case in.Tab == 0:
		return browser.Tab(ctx)
	}
	for _, tab := range browser.Tabs() {
		if tab.Number() == in.Tab {
			return tab, nil
		}
	}
	return nil, errNoTab
}

func (in Input) keyEvent() input.DispatchKeyEventParams {
	event := input.DispatchKeyEventParams{
		Type: input.DispatchKeyEventTypeKeyUp, Key: in.Key, Code: in.Code, WindowsVirtualKeyCode: in.KeyCode, Modifiers: in.Modifiers,
	}
	if in.Type == "key_up" {
		return event
	}
	if event.Type, event.Text = input.DispatchKeyEventTypeKeyDown, in.Text; in.Key == "Enter" {
		event.Text = "\r"
	}
	if edit := shortcuts[in.KeyCode]; edit != "" && (in.Modifiers == control || in.Modifiers == meta) {
		event.Commands = []string{edit}
	}
	return event
}

// conceal hides typed text before the page gets it: in its field whatever its length, and wherever else it turns up.
func (in Input) conceal(ctx context.Context, session *tools.Session, tab *sandbox.Tab) (err error) {
	secrets := session.Config().Secrets
	switch {
	case in.Type == "mouse_move", in.Type == "wheel", in.Type == "key_up", in.Key == "Shift", in.Key == "AltGraph", in.Key == "CapsLock":
	case in.Key == "Backspace":
		err = secrets.Type("\b")
	case in.Type == "accept":
		err = secrets.Type(in.Text)
		secrets.EndTyping()
	case in.Text == "" || in.Type == "navigate" || in.Key == "Enter":
		secrets.EndTyping()
	default:
		err = secrets.Type(in.Text)
		if field, _ := tab.Focused(ctx); field != nil {
			_ = field.Frame.Run(ctx, "concealTyping", nil) // a page that cannot run it cannot be read either
		}
	}
	return err
}
