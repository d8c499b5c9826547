package catalogue

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

// Each snippet is one function, which is sent to a page only when a tool needs it.
//
//go:embed snippets/*.js
var snippets embed.FS

// snippet returns a snippet's function as an expression.
func snippet(name string) string {
	source, err := snippets.ReadFile("snippets/" + name + ".js")
	if err != nil {
		panic(err) // the names are constants
	}
	return strings.Replace(string(source), "export default ", "", 1)
}

// snippetCall returns an expression that calls a snippet with values.
func snippetCall(name string, args ...any) (string, error) {
	encoded, err := devtools.Encode(append([]any{}, args...))
	return "(" + snippet(name) + ")(..." + string(encoded) + ")", err
}

// runSnippet calls a snippet in a frame's isolated world, and decodes its result into out unless that is nil.
func runSnippet(ctx context.Context, frame *sandbox.Frame, name string, out any, args ...any) error {
	world, err := frame.World(ctx)
	if err != nil {
		return err
	}
	return runSnippetIn(ctx, frame, world, name, out, args...)
}

// runSnippetIn is runSnippet for any world of a session; 0 is its own.
func runSnippetIn(ctx context.Context, session cdp.Session, world runtime.ExecutionContextID, name string, out any, args ...any) error {
	expression, err := snippetCall(name, args...)
	if err != nil {
		return err
	}
	called, err := cdp.Call(ctx, session, runtime.Evaluate, runtime.EvaluateParams{
		Expression: expression, ContextID: world, AwaitPromise: new(true), ReturnByValue: new(true),
	})
	if err != nil {
		return err
	}
	return snippetOutcome(called.Result, called.ExceptionDetails, out)
}

// snippetOutcome decodes what a snippet returned, or gives the message of what it threw.
func snippetOutcome(result *runtime.RemoteObject, thrown *runtime.ExceptionDetails, out any) error {
	switch {
	case thrown != nil && thrown.Exception != nil:
		message, _, _ := strings.Cut(thrown.Exception.Description, "\n    at ")
		return errors.New(strings.TrimPrefix(message, "Error: "))
	case out == nil || len(result.Value) == 0:
		return nil
	}
	return devtools.Decode(result.Value, out)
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
