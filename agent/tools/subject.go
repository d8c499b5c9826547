package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

// Subject is the argument that names the element that a tool is about.
type Subject struct {
	Target string `json:"target" alias:"ref,selector,element,elementRef,imageRef" jsonschema:"@e3 or a CSS selector"`
}

func (a Subject) locate(ctx context.Context, c *Call) (*sandbox.Element, error) {
	return c.Resolve(ctx, a.Target)
}

// soleOr resolves a target. With none it finds the page's only element of a kind, such as "canvas".
func (c *Call) soleOr(ctx context.Context, target, kind string) (*sandbox.Element, error) {
	if target != "" {
		return c.Resolve(ctx, target)
	}
	element, err := c.Resolve(ctx, kind)
	if errors.Is(err, sandbox.ErrNoElement) {
		return nil, fmt.Errorf("the page has no %s element", strings.ReplaceAll(kind, ", ", " or "))
	}
	return element, err
}

// runSnippetOn is runSnippet with a live element as the first argument.
func runSnippetOn(ctx context.Context, element *sandbox.Element, name string, out any, args ...any) error {
	object, err := element.Object(ctx)
	if err == nil {
		err = runSnippetWith(ctx, element.Frame, object, name, out, args...)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", element, err)
	}
	return nil
}

// runSnippetWith calls a snippet in the world of an object, which is its first argument. It counts as a person's gesture.
func runSnippetWith(ctx context.Context, frame *sandbox.Frame, object runtime.RemoteObjectID, name string, out any, args ...any) error {
	encoded, err := devtools.Encode(append([]any{}, args...))
	if err != nil {
		return err
	}
	called, err := cdp.Call(ctx, frame, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: "(subject, args) => (" + snippet(name) + ")(subject, ...args)",
		ObjectID:            object, Arguments: []*runtime.CallArgument{{ObjectID: object}, {Value: encoded}},
		AwaitPromise: new(true), ReturnByValue: new(true), UserGesture: new(true),
	})
	if err != nil {
		return err
	}
	return snippetOutcome(called.Result, called.ExceptionDetails, out)
}

// mention returns an element that a snippet has found as the outline would name it, reference included.
func mention(frame *sandbox.Frame, facts json.RawMessage) string {
	element, err := frame.ElementFrom(facts)
	if err != nil {
		return "an element"
	}
	return element.String()
}
