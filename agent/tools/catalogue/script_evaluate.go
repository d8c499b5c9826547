package catalogue

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

const (
	// longestValue bounds, in characters, what a script may hand back.
	longestValue = 16 << 20
	// scriptObjects is the group of the objects that DevTools holds for one script.
	scriptObjects = "porthole-evaluate"
)

// scriptArgs holds the arguments that name some JavaScript and where it runs.
type scriptArgs struct {
	Expression string        `json:"expression" alias:"script,code,function,js,source,value"`
	Target     string        `json:"target,omitzero" alias:"ref,selector" jsonschema:"an element for the function; it runs in that element's frame"`
	Frame      string        `json:"frame,omitzero" alias:"frameRef,frameId,frameIndex" jsonschema:"a frame's number, name or part of its URL"`
	Timeout    loose.Seconds `json:"timeout,omitzero" min:"0.1" max:"120" jsonschema:"seconds; 30 by default"`
}

func (a scriptArgs) Aim() string { return a.Target }

func (a scriptArgs) Destination(ctx context.Context, c *tools.Call) (string, error) {
	frame, err := a.frame(ctx, c)
	if err != nil {
		return "", err
	}
	return tools.FrameAddress(frame), nil
}

func (a scriptArgs) frame(ctx context.Context, c *tools.Call) (*sandbox.Frame, error) {
	if c.Element != nil {
		return c.Element.Frame, nil
	}
	return frameNamed(ctx, c, a.Frame)
}

func evaluate(ctx context.Context, c *tools.Call, a scriptArgs) (tools.Result, error) {
	value, effects, err := a.run(ctx, c)
	if err != nil {
		return tools.Result{}, err
	}
	return showValue(c, value, effects), nil
}

// showValue gives a script's value as JSON, or a text as it is.
func showValue(c *tools.Call, value json.RawMessage, effects sandbox.Effects) tools.Result {
	if len(value) == 0 {
		return tools.Tell("The script ran and gave no value (undefined).", effects)
	}
	written, said := string(value), "Its value:"
	if value[0] == '"' && len(value) > len(`""`) {
		written, said = valueText(value), "Its value, a text:"
	}
	if len(written) > partSize {
		said = fmt.Sprintf("The beginning of its value, of %d bytes; for the rest return a slice, or use browser-pipe:", len(written))
	}
	result := tools.Tell("The script ran.", effects)
	result.Text, result.Content = result.Text+" "+said, c.Clip(written, partSize)
	return result
}

// valueText returns a JSON string's text, and any other value as indented JSON.
func valueText(value json.RawMessage) string {
	var written string
	if value[0] == '"' && json.Unmarshal(value, &written) == nil {
		return written
	}
	return indented(value)
}

func indented(value json.RawMessage) string {
	var out bytes.Buffer
	if json.Indent(&out, value, "", "  ") != nil {
		return string(value)
	}
	return out.String() + "\n"
}

// run runs the script as an action, and returns its value as JSON, which is empty for undefined.
func (a scriptArgs) run(ctx context.Context, c *tools.Call) (value json.RawMessage, effects sandbox.Effects, err error) {
	frame, err := a.frame(ctx, c)
	if err != nil {
		return nil, effects, err
	}
	var args []*runtime.CallArgument
	if c.Element != nil {
		object, err := inPageWorld(ctx, c.Element)
		if err != nil {
			return nil, effects, err
		}
		args = append(args, &runtime.CallArgument{ObjectID: object})
	}
	effects, err = frame.Tab().Settle(ctx, func(ctx context.Context) (err error) {
		value, err = runScript(ctx, c, frame, frame.Evaluate, a.Expression, a.Timeout, args...)
		if errors.Is(err, sandbox.ErrNavigated) { // the effects say where to
			return nil
		}
		return err
	})
	return value, effects, err
}

// inPageWorld names an element in the page's own world.
func inPageWorld(ctx context.Context, element *sandbox.Element) (runtime.RemoteObjectID, error) {
	object, err := element.Object(ctx)
	if err != nil {
		return "", err
	}
	described, err := cdp.Call(ctx, element.Frame, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: object})
	if err != nil {
		return "", err
	}
	resolved, err := cdp.Call(ctx, element.Frame, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: described.Node.BackendNodeID, ObjectGroup: scriptObjects})
	if err != nil {
		return "", err
	}
	return resolved.Object.ObjectID, nil
}

// An evaluator is Runtime.evaluate in one world.
type evaluator func(context.Context, runtime.EvaluateParams) (runtime.EvaluateResult, error)

// runScript runs an expression, some statements or a function's body, as a console would.
func runScript(ctx context.Context, c *tools.Call, session cdp.Session, eval evaluator, source string, timeout loose.Seconds, args ...*runtime.CallArgument) (json.RawMessage, error) {
	limit := cmp.Or(timeout.Duration(), 30*time.Second)
	patient, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the script gave no value within %s", limit))
	defer cancel()
	run := func(source string) (runtime.EvaluateResult, error) {
		return eval(patient, runtime.EvaluateParams{Expression: source, ReplMode: new(true), UserGesture: new(true), ObjectGroup: scriptObjects})
	}
	evaluated, err := run(asExpression(patient, eval, source))
	if thrown := evaluated.ExceptionDetails; err == nil && thrown != nil && strings.HasSuffix(describeThrown(c.Session, thrown), "SyntaxError: Illegal return statement") {
		evaluated, err = run("(async () => {" + source + "\n})()")
	}
	if err != nil {
		return nil, err
	}
	defer session.Call(patient, runtime.CommandReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: scriptObjects}, nil) //nolint:errcheck // they go with their page too

	value, thrown := evaluated.Result, evaluated.ExceptionDetails
	if thrown == nil && value.ObjectID != "" {
		called, err := cdp.Call(patient, session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
			FunctionDeclaration: snippet("serialize"), ObjectID: value.ObjectID, ObjectGroup: scriptObjects, AwaitPromise: new(true), UserGesture: new(true),
			Arguments: append([]*runtime.CallArgument{{Value: fmt.Append(nil, longestValue)}, {ObjectID: value.ObjectID}}, args...),
		})
		if err != nil {
			return nil, err
		}
		var written string
		if thrown = called.ExceptionDetails; thrown == nil {
			err = devtools.Decode(called.Result.Value, &written)
			return json.RawMessage(written), err
		}
	}
	switch {
	case thrown != nil:
		return nil, errors.New("the script threw: " + strings.TrimPrefix(strings.TrimPrefix(describeThrown(c.Session, thrown), "Uncaught "), "(in promise) "))
	case value.UnserializableValue != "":
		return json.Marshal(value.UnserializableValue)
	case value.Subtype == "null":
		return json.RawMessage("null"), nil
	}
	return json.RawMessage(value.Value), nil
}

// asExpression puts an expression in brackets, without which an object or a nameless function would be read as a statement.
func asExpression(ctx context.Context, eval evaluator, source string) string {
	bracketed := "(" + strings.TrimRight(source, "; \t\r\n") + "\n)"
	// This is parsed whole and none of it runs, so it throws either null or a SyntaxError.
	tried, err := eval(ctx, runtime.EvaluateParams{Expression: "throw null; async () => " + bracketed, Silent: new(true), ObjectGroup: scriptObjects})
	if err != nil || tried.Result.Subtype != "null" {
		return source
	}
	return bracketed
}
