package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"porthole/sandbox/devtools"
	"porthole/sandbox/script"
)

// worldName names the isolated world in which the page script runs.
const worldName = "porthole"

// ErrNavigated says that the document that a call was meant for has gone.
var ErrNavigated = errors.New("the page moved on to another document meanwhile")

// ScriptError is an Error that the page script threw. Its text is the message alone.
type ScriptError struct{ Message string }

func (e *ScriptError) Error() string { return e.Message }

// world is the isolated world of one document.
type world struct {
	id     runtime.ExecutionContextID // which another process may use too
	unique string
	origin string
	// owed is an export that the next call of the script calls first: the beginning or the end of a watch. A message of
	// its own would cost as much as the call.
	owed string
}

// Run calls an export of the page script in the frame's isolated world, awaits its result and decodes that into out,
// unless out is nil. Arguments go as JSON, but a runtime.RemoteObjectID goes as the object that it names.
// An out of type *runtime.RemoteObjectID gets such a name for the result, or "" for null.
func (f *Frame) Run(ctx context.Context, name string, out any, args ...any) error {
	handle, wantsHandle := out.(*runtime.RemoteObjectID)
	returned, err := f.run(ctx, runtime.CallFunctionOnParams{ReturnByValue: new(!wantsHandle)}, name, args...)
	switch {
	case err != nil:
		return err
	case wantsHandle:
		*handle = returned.ObjectID
	case out != nil && len(returned.Value) > 0:
		return devtools.Decode(returned.Value, out)
	}
	return nil
}

// run calls an export, and returns its result in the way that params ask for.
func (f *Frame) run(ctx context.Context, params runtime.CallFunctionOnParams, name string, args ...any) (*runtime.RemoteObject, error) {
	if _, err := f.ensureWorld(ctx); err != nil {
		return nil, err
	}
	if err := f.callable(ctx); err != nil {
		return nil, err
	}
	f.tab.browser.mu.Lock()
	call, err := f.start(params, name, args...)
	f.tab.browser.mu.Unlock()
	if err != nil {
		return nil, err
	}
	var called runtime.CallFunctionOnResult
	if err = f.await(ctx, call.session, call.reply, &called); err == nil && called.ExceptionDetails != nil {
		err = thrown(called.ExceptionDetails)
	}
	return called.Result, err
}

// frameCall is a call of the page script that has been sent.
type frameCall struct {
	frame   *Frame
	session *devtools.Session
	reply   *devtools.Reply
}

// start sends the call of an export, with the one that is owed. It needs the browser's mu.
func (f *Frame) start(params runtime.CallFunctionOnParams, name string, args ...any) (frameCall, error) {
	if f.world.unique == "" {
		return frameCall{}, ErrNavigated
	}
	if f.world.owed != "" {
		name, args = "inTurn", append([]any{f.world.owed, name}, args...)
	}
	params, err := f.world.call(params, name, args...)
	if err != nil {
		return frameCall{}, err
	}
	f.world.owed = ""
	return frameCall{f, f.session, devtools.Send(f.session, runtime.CallFunctionOn, params)}, nil
}

var byValue = runtime.CallFunctionOnParams{ReturnByValue: new(true)}

// call completes params as the call of an export.
func (w world) call(params runtime.CallFunctionOnParams, name string, args ...any) (runtime.CallFunctionOnParams, error) {
	params.FunctionDeclaration = fmt.Sprintf("(...args) => %s[%q](...args)", script.Global, name)
	params.UniqueContextID, params.AwaitPromise = w.unique, new(true)
	for _, arg := range args {
		argument := &runtime.CallArgument{}
		var err error
		if object, ok := arg.(runtime.RemoteObjectID); ok {
			argument.ObjectID = object
		} else if argument.Value, err = devtools.Encode(arg); err != nil {
			return params, err
		}
		params.Arguments = append(params.Arguments, argument)
	}
	return params, nil
}

// thrown strips an exception of its class and its stack.
func thrown(details *runtime.ExceptionDetails) error {
	exception := details.Exception
	if exception == nil || exception.Description == "" {
		return &ScriptError{Message: details.Text}
	}
	message, _, _ := strings.Cut(exception.Description, "\n    at ")
	return &ScriptError{Message: strings.TrimPrefix(message, "Error: ")}
}

// World returns the id of the frame's isolated world, for DevTools calls that take one. It holds for this document only.
func (f *Frame) World(ctx context.Context) (runtime.ExecutionContextID, error) {
	w, err := f.ensureWorld(ctx)
	return w.id, err
}

// Node returns a node of the frame's document as an argument for Run.
func (f *Frame) Node(ctx context.Context, node cdp.BackendNodeID) (runtime.RemoteObjectID, error) {
	world, err := f.World(ctx)
	if err != nil {
		return "", err
	}
	resolved, err := cdp.Call(ctx, f, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: node, ExecutionContextID: world})
	if err != nil {
		return "", err
	}
	return resolved.Object.ObjectID, nil
}

// ensureWorld returns the frame's world. Chromium makes one as a document starts, except where no script has run yet.
func (f *Frame) ensureWorld(ctx context.Context) (world, error) {
	b := f.tab.browser
	current := func() world { return f.world }
	if w := locked(b, current); w.unique != "" {
		return w, nil
	}
	if _, err := cdp.Call(ctx, f, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: f.id, WorldName: worldName}); err != nil {
		return world{}, err
	}
	w := locked(b, current)
	if w.unique == "" {
		return world{}, ErrNavigated
	}
	_, err := cdp.Call(ctx, f, runtime.Evaluate, runtime.EvaluateParams{
		Expression:      fmt.Sprintf("if (!Object.hasOwn(globalThis, %q) || !%s) { %s }", script.Global, script.Global, script.Isolated),
		UniqueContextID: w.unique,
	})
	return w, err
}

// documentGone reports whether Chromium refused a call because its document or frame is no more.
func documentGone(err error) bool {
	refusal, ok := errors.AsType[*cdproto.Error](err)
	return errors.Is(err, devtools.ErrDetached) || ok && slices.ContainsFunc([]string{
		"uniqueContextId not found", "Cannot find context", "context was destroyed", "target navigated or closed",
		"No frame for given id", "Frame with the given id was not found", "Not attached to an active page",
	}, func(sign string) bool { return strings.Contains(refusal.Message, sign) })
}

// onContext follows the isolated worlds of one target. It needs the browser's mu.
func (t *Tab) onContext(session *devtools.Session, event devtools.Event) {
	if created, ok := devtools.As(event, runtime.ExecutionContextCreated); ok && created.Context.Name == worldName {
		var about struct {
			FrameID cdp.FrameID `json:"frameId"`
		}
		made := world{id: created.Context.ID, unique: created.Context.UniqueID, origin: created.Context.Origin}
		t.browser.conceal(session, made)
		if devtools.Decode(created.Context.AuxData, &about) == nil && t.frames[about.FrameID] != nil {
			frame := t.frames[about.FrameID]
			frame.session, frame.world = session, made
		}
	} else if ok {
		t.notePageWorld(created.Context)
	} else if destroyed, ok := devtools.As(event, runtime.ExecutionContextDestroyed); ok {
		for _, frame := range t.frames {
			if frame.world.unique == destroyed.ExecutionContextUniqueID {
				frame.world = world{}
			}
		}
	} else if event.Method == runtime.ExecutionContextsCleared.Method {
		t.dropWorlds(session.ID())
	}
}

func (t *Tab) dropWorlds(session target.SessionID) {
	for _, frame := range t.frames {
		if frame.session.ID() == session {
			frame.world = world{}
		}
	}
}
