package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/runtime"

	"porthole/internal/text"
	"porthole/sandbox/devtools"
	"porthole/sandbox/outline"
	"porthole/stream"
)

var (
	// ErrNoElement is wrapped by the error for a target that matches nothing, or whose element has gone.
	ErrNoElement = errors.New("no such element")
	// ErrAmbiguous is wrapped by the error for a selector that matches more than one visible element.
	ErrAmbiguous = errors.New("matches several elements")
)

// How many bytes of an Element's texts are kept.
const (
	longestElementName = 200
	longestAround      = 300
)

// Element is an element of a page as it was when it was found, with secrets redacted.
type Element struct {
	Frame *Frame `json:"-"`
	// Ref is its reference, such as "@e3".
	Ref      string `json:"-"`
	Role     string `json:"role"`
	Name     string `json:"name"`
	FrameURL string `json:"-"`
	// Box is its place in its own frame's viewport.
	Box Box `json:"box"`
	// Submit names the button that Enter in this field would press.
	Submit string `json:"submit"`
	// Form holds what its form would send, with passwords masked.
	Form []stream.Field `json:"form"`

	at address
}

// Box is a rectangle in CSS pixels.
type Box struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// facts are an element as the page script describes it.
type facts struct {
	Element
	Document string `json:"document"`
	ID       int    `json:"id"`
}

// resolution is the page script's answer for a reference or a selector.
type resolution struct {
	Matches  []facts `json:"matches"`
	Hidden   bool    `json:"hidden"`
	Invalid  bool    `json:"invalid"`
	Recycled bool    `json:"recycled"`
}

// String returns the element as it begins its line in the outline: button "Place order" @e6.
func (e *Element) String() string {
	return outline.Line{Kind: outline.Node, Role: e.Role, Name: e.Name, Ref: e.Ref}.String()
}

// Run is Frame.Run with the live element as the first argument. It fails if the element has left its document.
func (e *Element) Run(ctx context.Context, name string, out any, args ...any) error {
	return e.Frame.Run(ctx, "withElement", out, append(e.call(name), args...)...)
}

// Around returns the text around the element, redacted: that of its row, its list item or its small block.
func (e *Element) Around(ctx context.Context) (string, error) {
	var around string
	err := e.Run(ctx, "textAround", &around)
	return text.Clip(e.Frame.redact(around), longestAround), err
}

// call returns the arguments with which withElement calls an export on the element.
func (e *Element) call(name string) []any { return []any{name, e.Ref, e.at.document, e.at.id} }

// Object returns the live element's name in DevTools, for its commands and as an argument of Run.
func (e *Element) Object(ctx context.Context) (runtime.RemoteObjectID, error) {
	return e.at.object(ctx)
}

// Inner returns the frame that an iframe element holds, or nil for any other element.
func (e *Element) Inner(ctx context.Context) (*Frame, error) {
	if e.Role != "iframe" && e.Role != "frame" {
		return nil, nil
	}
	return e.at.innerFrame(ctx)
}

func (a address) object(ctx context.Context) (object runtime.RemoteObjectID, err error) {
	if err := a.frame.Run(ctx, "elementOf", &object, a.document, a.id); err != nil {
		return "", err
	}
	if object == "" {
		return "", fmt.Errorf("%w: it has been removed from the page", ErrNoElement)
	}
	return object, nil
}

// Element calls an export of the page script that returns an element's facts, or null, for which it returns nil.
func (f *Frame) Element(ctx context.Context, name string, args ...any) (*Element, error) {
	var found *facts
	if err := f.Run(ctx, name, &found, args...); err != nil || found == nil {
		return nil, err
	}
	return f.element(*found), nil
}

func (f *Frame) element(found facts) *Element {
	e := found.Element
	e.at = address{f, found.Document, found.ID}
	e.Frame, e.Ref, e.FrameURL = f, f.tab.browser.refs.ref(e.at), f.URL()
	e.Name, e.Submit = text.Clip(f.redact(e.Name), longestElementName), text.Clip(f.redact(e.Submit), longestElementName)
	for i, field := range e.Form {
		e.Form[i] = stream.Field{Name: f.redact(field.Name), Value: f.redact(field.Value)}
	}
	return &e
}

// Resolve finds an element by its reference ("@e3" or "e3") or by a CSS selector, in any frame or shadow root.
// A selector must match one visible element; if it matches none, the first hidden one will do.
func (t *Tab) Resolve(ctx context.Context, target string) (*Element, error) {
	target = strings.TrimSpace(target)
	if ref := refPattern.FindStringSubmatch(target); ref != nil {
		number, _ := strconv.Atoi(ref[1]) // the pattern admits only small numbers
		return t.resolveRef(ctx, number)
	}
	return t.resolveSelector(ctx, target)
}

func (t *Tab) resolveRef(ctx context.Context, number int) (*Element, error) {
	missing := func(why string, args ...any) error {
		return fmt.Errorf("%w: @e%d %s", ErrNoElement, number, fmt.Sprintf(why, args...))
	}
	at, ok := t.browser.refs.lookUp(number)
	if !ok {
		return nil, missing("is not a reference that any view has shown")
	}
	if at.frame.tab != t {
		return nil, missing("belongs to tab %d, and tab %d is in front", at.frame.tab.number, t.number)
	}
	var found resolution
	switch err := at.frame.Run(ctx, "resolveNumber", &found, at.document, at.id); {
	case err != nil && !errors.Is(err, ErrNavigated):
		return nil, err
	case found.Recycled:
		return nil, missing("is stale: its list has changed and that place now holds another item; use a reference from the latest view")
	case len(found.Matches) == 0:
		return nil, missing("is no longer on the page; use a reference from the latest view")
	}
	return at.frame.element(found.Matches[0]), nil
}

func (t *Tab) resolveSelector(ctx context.Context, selector string) (*Element, error) {
	quoted := outline.Quote(selector, longestElementName)
	current := t.Frame()
	others := slices.DeleteFunc(t.Frames(), func(f *Frame) bool { return f == current })
	var hidden *Element
	for _, frame := range append([]*Frame{current}, others[:min(len(others), maxFrames)]...) {
		found, err := runSeeingAll[resolution](ctx, frame, "resolveSelector", selector)
		switch {
		case err != nil && frame == current:
			return nil, err
		case found.Invalid:
			return nil, fmt.Errorf("%s is neither a reference such as @e3 nor a CSS selector; browser-find gives the reference for a text", quoted)
		case len(found.Matches) == 0:
		case found.Hidden && hidden == nil:
			hidden = frame.element(found.Matches[0])
		case found.Hidden:
		case len(found.Matches) == 1:
			return frame.element(found.Matches[0]), nil
		default:
			return nil, frame.ambiguous(ctx, quoted, found.Matches)
		}
	}
	if hidden == nil {
		return nil, fmt.Errorf("%w: nothing matches the selector %s", ErrNoElement, quoted)
	}
	return hidden, nil
}

func (f *Frame) ambiguous(ctx context.Context, selector string, matches []facts) error {
	const longestNear = 60
	choices := make([]string, len(matches))
	for i, match := range matches {
		element := f.element(match)
		choices[i] = element.String()
		if around, _ := element.Around(ctx); around != "" { // it is only a hint
			choices[i] += " near=" + outline.Quote(around, longestNear)
		}
	}
	return fmt.Errorf("%s %w, so name one by its reference; the first are %s", selector, ErrAmbiguous, strings.Join(choices, ", "))
}

// Focused returns the element that has the keyboard, in whichever frame, or nil if none has.
func (t *Tab) Focused(ctx context.Context) (*Element, error) {
	return t.innermost(ctx, func(f *Frame) (*Element, error) { return f.Element(ctx, "focusedFacts") })
}

// At returns the control at a point of the tab's viewport, or whatever else is there. Outside the viewport it is nil.
func (t *Tab) At(ctx context.Context, x, y float64) (*Element, error) {
	return t.innermost(ctx, func(f *Frame) (*Element, error) {
		offset, err := f.Offset(ctx)
		if err != nil {
			return nil, err
		}
		return f.Element(ctx, "factsAt", (x-offset.X)/offset.Scale, (y-offset.Y)/offset.Scale)
	})
}

// innermost finds an element in the main frame and, for as long as that is an iframe, in the frame inside it.
func (t *Tab) innermost(ctx context.Context, find func(*Frame) (*Element, error)) (*Element, error) {
	var outer *Element
	for frame := t.main; frame != nil; {
		element, err := find(frame)
		if err != nil {
			return nil, err
		}
		if element == nil {
			break
		}
		outer = element
		if frame, err = element.Inner(ctx); err != nil {
			return nil, err
		}
	}
	return outer, nil
}

// ElementFrom returns the element that the page script's export "facts" has described. That is how a caller's own
// script, run in the frame's isolated world, gives references to the elements that it finds.
func (f *Frame) ElementFrom(described json.RawMessage) (*Element, error) {
	var found facts
	if err := devtools.Decode([]byte(described), &found); err != nil {
		return nil, err
	}
	return f.element(found), nil
}
