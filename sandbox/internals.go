package sandbox

import (
	"context"
	"errors"
	"fmt"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/accessibility"

	"porthole/sandbox/devtools"
)

// axNode is a node of the accessibility tree. Chromium adds to that tree's enumerations faster than the protocol's
// package does, so its own types would refuse some.
type axNode struct {
	Ignored    bool            `json:"ignored"`
	Role       serialized[any] `json:"role"`
	Name       serialized[any] `json:"name"`
	Value      serialized[any] `json:"value"`
	Properties []struct {
		Name  string          `json:"name"`
		Value serialized[any] `json:"value"`
	} `json:"properties"`
}

// ariaNames gives the member of Aria, in script/see/internals.js, for each property of an axNode.
var ariaNames = map[string]string{
	"checked": "ariaChecked", "pressed": "ariaPressed", "selected": "ariaSelected", "expanded": "ariaExpanded",
	"disabled": "ariaDisabled", "required": "ariaRequired", "readonly": "ariaReadOnly", "invalid": "ariaInvalid",
	"valuetext": "ariaValueText", "valuemin": "ariaValueMin", "valuemax": "ariaValueMax",
}

// aria returns the node as an Aria, in which what is not stated is null.
func (n axNode) aria() map[string]*string {
	aria := map[string]*string{}
	set := func(name string, value any) {
		if aria[name] = nil; value != nil && value != "" {
			aria[name] = new(fmt.Sprint(value))
		}
	}
	if n.Role.Value == "generic" {
		return aria
	}
	stated := map[string]any{}
	for _, property := range n.Properties {
		stated[property.Name] = property.Value.Value
	}
	for property, name := range ariaNames {
		set(name, stated[property])
	}
	set("role", n.Role.Value)
	set("ariaLabel", n.Name.Value)
	set("ariaValueNow", n.Value.Value)
	return aria
}

// readInternals tells the page script what custom elements say of themselves through ElementInternals, which only
// the accessibility tree shows. It reports whether that was news.
func (f *Frame) readInternals(ctx context.Context) (news bool, err error) {
	var numbers []int
	elements, err := f.runWithNodes(ctx, &numbers, "opaqueElements")
	if err != nil {
		return false, err
	}
	session := f.Session()
	replies := make([]*devtools.Reply, len(elements))
	for i, element := range elements {
		replies[i] = devtools.Send(session, accessibility.GetPartialAXTree, accessibility.GetPartialAXTreeParams{
			BackendNodeID: element.BackendNodeID, FetchRelatives: new(false),
		})
	}
	answers := map[int]map[string]*string{}
	for i, reply := range replies {
		var tree struct {
			Nodes []axNode `json:"nodes"`
		}
		err := f.await(ctx, session, reply, &tree)
		if _, gone := errors.AsType[*cdproto.Error](err); err != nil && !gone {
			return false, err
		}
		// One that is hidden or inert for now keeps what was known of it.
		if len(tree.Nodes) > 0 && !tree.Nodes[0].Ignored {
			answers[numbers[i]] = tree.Nodes[0].aria()
		}
	}
	err = f.Run(ctx, "adoptInternals", &news, answers)
	return news, err
}
