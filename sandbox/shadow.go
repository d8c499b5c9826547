package sandbox

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"

	"porthole/sandbox/devtools"
)

// runThroughRoots runs a script that reads the page, and runs it again for as long as that leads to new closed shadow roots.
func runThroughRoots[R any](ctx context.Context, f *Frame, name string, args ...any) (result R, err error) {
	const deepestNesting = 8
	for nesting := 0; ; nesting++ {
		encoded, closed, err := f.runWithSuspects(ctx, name, args...)
		if err != nil {
			return result, err
		}
		if len(closed) == 0 || nesting == deepestNesting {
			err = devtools.Decode(jsonv2.Value(encoded), &result)
			return result, err
		}
		if err := f.adoptRoots(ctx, closed); err != nil {
			return result, err
		}
	}
}

// serialized is a value in DevTools' deep serialisation, which shows closed roots without the cost of their content.
type serialized[V any] struct {
	Value V `json:"value"`
}

type serializedNode struct {
	BackendNodeID cdp.BackendNodeID           `json:"backendNodeId"`
	Mode          string                      `json:"mode"`
	ShadowRoot    *serialized[serializedNode] `json:"shadowRoot"`
}

// runWithSuspects returns an export's result as JSON, and the closed shadow roots of the elements that it met.
func (f *Frame) runWithSuspects(ctx context.Context, name string, args ...any) (result string, closed []cdp.BackendNodeID, err error) {
	deep := &runtime.SerializationOptions{
		Serialization: "deep", AdditionalParameters: jsonv2.Value(`{"includeShadowTree":"all","maxNodeDepth":0}`),
	}
	returned, err := f.run(ctx, runtime.CallFunctionOnParams{SerializationOptions: deep}, "withSuspects", append([]any{name}, args...)...)
	if err != nil {
		return "", nil, err
	}
	devtools.Send(f.Session(), runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: returned.ObjectID})
	var list []serialized[jsonv2.Value]
	if err := devtools.Decode(returned.DeepSerializedValue.Value, &list); err != nil {
		return "", nil, err
	}
	for _, item := range list[1:] {
		var host serializedNode
		if devtools.Decode(item.Value, &host) == nil && host.ShadowRoot != nil && host.ShadowRoot.Value.Mode == "closed" {
			closed = append(closed, host.ShadowRoot.Value.BackendNodeID)
		}
	}
	err = devtools.Decode(list[0].Value, &result)
	return result, closed, err
}

// adoptRoots hands closed shadow roots to the page script.
func (f *Frame) adoptRoots(ctx context.Context, closed []cdp.BackendNodeID) (err error) {
	roots := make([]any, len(closed))
	for i, node := range closed {
		if roots[i], err = f.Node(ctx, node); err != nil {
			return err
		}
	}
	return f.Run(ctx, "adoptRoots", nil, roots...)
}
