package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/internal/text"
	"porthole/stream"
)

// shortResult bounds a result in an action event, in bytes. The trace has it whole.
const shortResult = 500

// batch is how far the calls of one turn have got.
type batch struct {
	words        string // of the reply that holds the calls
	skip         string // why no further call runs
	moved        bool   // another page has come up
	byWrite      bool   // as the result of a write
	viewed       bool   // the latest result holds the view
	shifted      bool   // the page may no longer stand as the model saw it
	interruption Interruption
}

// act does what a reply asks, and adds all that the model must know next to the history.
func (r *run) act(ctx context.Context, reply model.Message) {
	if len(reply.Calls) == 0 {
		r.takeWords(reply.Text)
		return
	}
	b, results := r.runCalls(ctx, reply)
	if last := &results[len(results)-1]; !r.answered && !r.last && !r.ended() {
		if !b.viewed {
			ctx, done := r.glance(ctx)
			r.look(ctx, last, false)
			done()
		}
		last.Text = r.watchRepeats(signature(reply.Calls)) + last.Text
	}
	for _, result := range results {
		r.history.add(result)
	}
	r.heed(ctx, b.interruption)
}

// runCalls makes a reply's calls in order, and returns a result for each.
func (r *run) runCalls(ctx context.Context, reply model.Message) (b batch, results []model.Message) {
	r.camera.resume()
	if r.moved {
		// A new page is worth its picture even when the model is quicker than the camera.
		r.camera.finish()
	}

	b = batch{words: reply.Text}
	results = make([]model.Message, len(reply.Calls))
	r.history.results = nil
	for i, call := range reply.Calls {
		call.Name = r.toolMeant(call.Name)
		results[i] = r.answer(ctx, &b, call)
		results[i].Role, results[i].CallID = model.ToolResult, call.ID
	}
	r.moved = b.moved
	return b, results
}

// trimmings matches what models put around a tool's name: a namespace before it, or a token of their own after it.
var trimmings = regexp.MustCompile(`^.*[.:]|<\|.*$`)

// toolMeant returns the name of the offered tool that a model has called, or what it wrote if that is none.
func (r *run) toolMeant(written string) string {
	name := loose.Fold(trimmings.ReplaceAllString(written, ""))
	for _, tool := range r.offered {
		if loose.Fold(tool.Name) == name {
			return tool.Name
		}
	}
	return written
}

// writtenCall matches a call of a tool in a model's own notation, which its server has passed on as words.
var writtenCall = regexp.MustCompile(`(?s)(?:<tool_call>|<function=|invoke name=|\[TOOL_CALLS\]|tool▁call▁begin).{0,40}\b(?:browser[-_]\w+|finish)\b|` +
	`"name":\s*"(?:browser[-_]\w+|finish)",\s*"(?:arguments|parameters)"`)

// takeWords handles a reply with no calls: words are the answer.
func (r *run) takeWords(words string) {
	problem := &tools.Error{Code: "model_empty_reply", Message: emptyNotice}
	if writtenCall.MatchString(words) && !r.last {
		problem = &tools.Error{Code: codeBadAnswer, Message: writtenCallNotice}
	} else if words != "" {
		err := r.finishWith(words)
		if err == nil {
			return
		}
		problem = &tools.Error{Code: codeBadAnswer, Message: err.Error()}
	}
	r.report(problem)
	r.history.tell(r.watchRepeats("") + problem.Message)
}

const codeBadAnswer = "bad_answer"

// answer runs or skips one call, and returns its result for the model.
func (r *run) answer(ctx context.Context, b *batch, call model.Call) model.Message {
	traced := TracedCall{Call: stream.Call{Tool: call.Name, Arguments: asJSON(call.Arguments)}}
	var images []model.Image
	if why := r.reasonToSkip(ctx, b, call); why != "" {
		b.skip, traced.Skipped, traced.Result = cmp.Or(b.skip, why), true, why
	} else if call.Name == finishTool {
		traced.OK, traced.Result, b.skip = true, "Finished.", skippedForFinish
		if err := r.finish([]byte(call.Arguments), b.words); err != nil {
			traced.OK, traced.Result, b.skip = false, "Error: "+err.Error(), skippedForFailure
			r.report(&tools.Error{Code: codeBadAnswer, Message: err.Error()})
		}
		r.history.results = append(r.history.results, traced.Result)
	} else {
		images = r.call(ctx, b, call, &traced)
	}
	r.step.Calls = append(r.step.Calls, traced)
	return model.Message{Text: traced.Result, Images: images, Failed: !traced.OK}
}

var aimsAtReference = regexp.MustCompile(`"\s*@?e\d+\s*"`)

// reasonToSkip says why a call must not run, if it must not.
func (r *run) reasonToSkip(ctx context.Context, b *batch, call model.Call) string {
	finishing := call.Name == finishTool
	switch {
	case r.answered:
		return skippedForFinish
	case finishing && r.last:
		return ""
	case b.skip != "":
		return b.skip
	case r.limit != "" || ctx.Err() != nil:
		return skippedForLimit
	case r.step.Replayed && !r.Pilot.OnCourse():
		return skippedForFailure
	}

	// A model can plan for the page that it navigates to. What a write leads to, it has to see first.
	tool, _ := r.Session.Config().Selected.Find(call.Name)
	if b.byWrite && (finishing || tool != nil && tool.Is(tools.Writes)) || b.moved && aimsAtReference.MatchString(call.Arguments) {
		return skippedForMove
	}
	var err error
	if b.interruption, err = r.Host.Checkpoint(ctx); err != nil {
		if ctx.Err() == nil {
			r.abort(err)
		}
		return skippedForLimit
	}
	if b.interruption.any() {
		return skippedForPerson
	}
	if !finishing && !r.task.Limits.allowCall(r.result.ToolCalls) {
		r.limit = stream.StopBudget
		return skippedForLimit
	}
	return ""
}

// call runs a tool, emits what came of it and fills in traced. It returns the result's pictures.
func (r *run) call(ctx context.Context, b *batch, call model.Call, traced *TracedCall) []model.Image {
	began := time.Now()
	var result tools.Result
	var err error
	if r.task.Interactive && call.Name == askTool {
		result, err = r.ask(ctx, []byte(call.Arguments))
		b.skip = skippedForPerson
	} else {
		result, err = r.Session.Call(ctx, call.Name, []byte(call.Arguments))
	}
	r.result.ToolCalls++
	b.moved, b.byWrite = b.moved || result.Moved, b.byWrite || result.Moved && result.Wrote
	if b.viewed = result.View != nil; b.viewed {
		r.view = result.View
		r.repeats.see(result.View)
	}

	traced.OK, traced.Result, traced.DurationMS = err == nil, result.String(), time.Since(began).Milliseconds()
	traced.Probe = result.Probe
	if result.Element != nil {
		traced.Target = &Target{Line: result.Element.String()}
		if !b.shifted {
			traced.Target.Box = result.Box
		}
	}
	b.shifted = b.shifted || b.moved || result.Box == nil || result.Arguments["action"] == "scroll"
	interrupted := err != nil && (r.ended() || ctx.Err() != nil)
	if interrupted {
		err = &tools.Error{Code: tools.CodeFailed, Message: "interrupted: " + cmp.Or(context.Cause(r.life), context.Cause(ctx)).Error()}
	}
	if interrupted && result.Wrote {
		r.result.Unconfirmed = true
		err = fmt.Errorf("%w; it may or may not have taken effect", err)
	}
	if err != nil {
		b.skip, traced.Result = skippedForFailure, "Error: "+err.Error()
	}
	r.remember(call, result, traced)

	if !r.result.Unconfirmed {
		action := traced.Call
		action.Result = text.Clip(action.Result, shortResult)
		r.emit(stream.Event{Type: stream.Action, Call: &action})
	}
	if err != nil && !errors.Is(context.Cause(r.life), context.Canceled) {
		r.report(err)
	}
	if !r.task.Vision {
		return nil
	}
	return result.Images
}

// remember keeps what a shrunk history will say about a call, and what a routine may learn from it.
func (r *run) remember(call model.Call, result tools.Result, traced *TracedCall) {
	deed := tools.Describe(call.Name, []byte(call.Arguments))
	if traced.Target != nil {
		deed += " on " + traced.Target.Line
	}
	if !traced.OK {
		deed += " (failed)"
	}
	deed = tools.Result{Text: text.Clip(text.Line(deed), 300)}.String()
	r.history.calls = append(r.history.calls, deed)
	if result.Wrote && traced.OK {
		r.history.writes = append(r.history.writes, deed)
	}
	if tool, err := r.Session.Config().Selected.Find(call.Name); err == nil && traced.OK && r.Pilot != nil {
		r.Pilot.Did(tool, result)
	}
	if result.View == nil {
		r.history.results = append(r.history.results, traced.Result)
	}
}

// asJSON returns a call's arguments as an object, around their text if they are not one.
func asJSON(arguments string) json.RawMessage {
	if tidy := tools.TidyArguments([]byte(arguments)); json.Valid(tidy) && tidy[0] == '{' {
		return tidy
	}
	wrapped, _ := json.Marshal(map[string]string{"unreadable": arguments})
	return wrapped
}
