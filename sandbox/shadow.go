package sandbox

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"

	"porthole/sandbox/devtools"
)

// suspicion is part of the result of each script that meets elements which may have closed shadow roots.
type suspicion struct {
	Suspects bool `json:"suspects"`
}

func (s suspicion) suspects() bool { return s.Suspects }

// runThroughRoots runs a script that reads the page, and runs it again for as long as that leads to new closed shadow roots.
func runThroughRoots[R interface{ suspects() bool }](ctx context.Context, f *Frame, name string, args ...any) (R, error) {
	const deepestNesting = 8
	for nesting := 0; ; nesting++ {
		var result R
		if err := f.Run(ctx, name, &result, args...); err != nil || !result.suspects() || nesting == deepestNesting {
			return result, err
		}
		if found, err := f.openClosedRoots(ctx); err != nil || !found {
			return result, err
		}
	}
}

// serializedNode is a node in DevTools' deep serialisation, which shows closed roots without the cost of their content.
type serializedNode struct {
	Value struct {
		BackendNodeID cdp.BackendNodeID `json:"backendNodeId"`
		Mode          string            `json:"mode"`
		ShadowRoot    *serializedNode   `json:"shadowRoot"`
	} `json:"value"`
}

// openClosedRoots asks about all of the page script's suspects at once, and hands it the closed roots that they have.
func (f *Frame) openClosedRoots(ctx context.Context) (found bool, err error) {
	w, err := f.ensureWorld(ctx)
	if err != nil {
		return false, err
	}
	params, err := scriptCall(w, "takeSuspects")
	if err != nil {
		return false, err
	}
	params.ReturnByValue = nil
	params.SerializationOptions = &runtime.SerializationOptions{
		Serialization: "deep", AdditionalParameters: jsonv2.Value(`{"includeShadowTree":"all","maxNodeDepth":0}`),
	}
	called, err := cdp.Call(ctx, f, runtime.CallFunctionOn, params)
	if err != nil || called.Result.DeepSerializedValue == nil {
		return false, err
	}
	devtools.Send(f.Session(), runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: called.Result.ObjectID})
	var hosts []serializedNode
	if err := devtools.Decode(called.Result.DeepSerializedValue.Value, &hosts); err != nil {
		return false, err
	}
	var roots []any
	for _, host := range hosts {
		if root := host.Value.ShadowRoot; root != nil && root.Value.Mode == "closed" {
			object, err := f.Node(ctx, root.Value.BackendNodeID)
			if err != nil {
				return false, err
			}
			roots = append(roots, object)
		}
	}
	if len(roots) == 0 {
		return false, nil
	}
	return true, f.Run(ctx, "adoptRoots", nil, roots...)
}
