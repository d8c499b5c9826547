package sandbox

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"

	"porthole/sandbox/devtools"
)

// runSeeingAll runs a script that reads the page, with what only DevTools can see of it: closed shadow roots, and
// the internals of custom elements.
func runSeeingAll[R any](ctx context.Context, f *Frame, name string, args ...any) (result R, err error) {
	err = untilAllIsSeen(ctx, f, func(latest R) { result = latest }, name, args...)
	return result, err
}

// untilAllIsSeen runs such a script again for as long as that leads to more of the page, and hands on each result.
func untilAllIsSeen[R any](ctx context.Context, f *Frame, take func(R), name string, args ...any) error {
	const deepestNesting = 8
	for nesting := 0; ; nesting++ {
		var pass struct {
			Result R    `json:"result"`
			Opaque bool `json:"opaque"`
		}
		suspects, err := f.runWithNodes(ctx, &pass, "withSuspects", append([]any{name}, args...)...)
		if err != nil {
			return err
		}
		if take(pass.Result); nesting == deepestNesting {
			return nil
		}
		news, err := f.adoptRoots(ctx, suspects)
		if err == nil && !news && pass.Opaque {
			news, err = f.readInternals(ctx)
		}
		if err != nil || !news {
			return err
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

// runWithNodes calls an export that returns JSON text followed by nodes. It decodes the text into out.
func (f *Frame) runWithNodes(ctx context.Context, out any, name string, args ...any) ([]serializedNode, error) {
	deep := &runtime.SerializationOptions{
		Serialization: "deep", AdditionalParameters: jsonv2.Value(`{"includeShadowTree":"all","maxNodeDepth":0}`),
	}
	returned, err := f.run(ctx, runtime.CallFunctionOnParams{SerializationOptions: deep}, name, args...)
	if err != nil {
		return nil, err
	}
	devtools.Send(f.Session(), runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: returned.ObjectID})
	var list []serialized[jsonv2.Value]
	if err := devtools.Decode(returned.DeepSerializedValue.Value, &list); err != nil {
		return nil, err
	}
	nodes := make([]serializedNode, len(list)-1)
	for i, item := range list[1:] {
		_ = devtools.Decode(item.Value, &nodes[i]) // one that cannot be read has no root, and no id to ask about
	}
	var encoded string
	if err := devtools.Decode(list[0].Value, &encoded); err != nil {
		return nil, err
	}
	return nodes, devtools.Decode(jsonv2.Value(encoded), out)
}

// adoptRoots hands the closed shadow roots of some elements to the page script, and reports whether there were any.
func (f *Frame) adoptRoots(ctx context.Context, hosts []serializedNode) (found bool, err error) {
	var roots []any
	for _, host := range hosts {
		if host.ShadowRoot == nil || host.ShadowRoot.Value.Mode != "closed" {
			continue
		}
		root, err := f.Node(ctx, host.ShadowRoot.Value.BackendNodeID)
		if err != nil {
			return false, err
		}
		roots = append(roots, root)
	}
	if len(roots) == 0 {
		return false, nil
	}
	return true, f.Run(ctx, "adoptRoots", nil, roots...)
}
