package catalogue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"porthole/agent/tools"
	"porthole/sandbox"
)

// subjectArgs holds the argument that names the element that a tool is about.
type subjectArgs struct {
	Target string `json:"target" alias:"ref,selector,element,elementRef,imageRef" jsonschema:"@e3 or a CSS selector"`
}

func (a subjectArgs) Locate(ctx context.Context, c *tools.Call) (*sandbox.Element, error) {
	return c.Resolve(ctx, a.Target)
}

// soleOr resolves a target. With none it finds the page's only element of a kind, such as "canvas".
func soleOr(ctx context.Context, c *tools.Call, target, kind string) (*sandbox.Element, error) {
	if target != "" {
		return c.Resolve(ctx, target)
	}
	element, err := c.Resolve(ctx, kind)
	if errors.Is(err, sandbox.ErrNoElement) {
		return nil, fmt.Errorf("the page has no %s element", strings.ReplaceAll(kind, ", ", " or "))
	}
	return element, err
}

// mention returns an element that a snippet has found as the outline would name it, reference included.
func mention(frame *sandbox.Frame, facts json.RawMessage) string {
	element, err := frame.ElementFrom(facts)
	if err != nil {
		return "an element"
	}
	return element.String()
}
