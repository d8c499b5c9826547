package agent_test

import (
	"bytes"
	"context"
	"image/jpeg"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent"
	"porthole/agent/model"
	mt "porthole/agent/model/modeltest"
	"porthole/agent/tools"
	"porthole/agent/tools/toolstest"
	"porthole/stream"
)

func ordering(name string) mt.Script {
	return func(turn mt.Turn) mt.Answer {
		if turn.Sees("Order number") {
			return mt.Finish(turn.Line("Order number"))
		}
		return mt.Fill(turn.Ref(`textbox "Name"`), name).And(mt.Click(turn.Ref(`button "Order"`)))
	}
}

func TestAFormIsFilledAndSubmittedInOneTurn(t *testing.T) {
	shop := newSite(t)
	tr := newTrial(t, shop.URL, ordering("Kim"))
	tr.task.Screenshots, tr.task.Restrictions = true, "Spend nothing."
	result := tr.run()

	assert.Equal(t, []string{"Kim"}, shop.ordered())
	assert.Equal(t, "Order number 701 for Kim", result.Answer)
	assert.Equal(t, []any{stream.Completed, stream.StopAnswered, true, 2, 2},
		[]any{result.Status, result.Stopped, result.Success, result.Steps, result.ToolCalls})

	var kinds []stream.Type
	for _, event := range tr.events {
		kinds = append(kinds, event.Type)
	}
	assert.Equal(t, []stream.Type{stream.Thoughts, stream.Action, stream.Action, stream.Step, stream.Thoughts, stream.Step}, kinds)
	assert.Regexp(t, `^fill @e\d+ "Kim"; click @e\d+$`, tr.events[0].Thoughts, "calls are put into words")

	turns := tr.model.Turns()
	assert.Regexp(t, `(?s)Spend nothing.*Do the job.*<page `, turns[0].Task())
	assert.Equal(t, turns[0].Messages, turns[1].Messages[:1], "history only grows")
	assert.NotContains(t, string(turns[1].Body), "last turn")

	require.Len(t, tr.steps, 2)
	assert.Contains(t, tr.steps[1].Shown[1].Text, "Order number 701")
	for _, wait := range tr.pictures {
		picture, err := wait()
		require.NoError(t, err)
		_, err = jpeg.Decode(bytes.NewReader(picture))
		require.NoError(t, err)
	}
}

func TestCallsAreSkippedAfterAFailureOrANewPage(t *testing.T) {
	shop := newSite(t)
	tr := newTrial(t, shop.URL, mt.Sequence(
		mt.Click("@e999").And(mt.Click("#order")),
		mt.Click("#order").And(mt.Click("#order"), mt.Finish("Ordered twice.")),
		mt.Say("Ordered once."),
	))
	result := tr.run()

	assert.Len(t, shop.ordered(), 1)
	assert.Equal(t, "Ordered once.", result.Answer, "words alone are an answer")
	assert.True(t, result.Success)
	turns := tr.model.Turns()
	assert.Contains(t, turns[1].News()[1].Text, "Skipped: an earlier call of this turn failed")
	assert.Contains(t, turns[2].News()[1].Text, "Skipped: an earlier call of this turn opened another page")
	assert.Equal(t, []string{tools.CodeFailed}, tr.errorCodes())
}

func TestBadRepliesAreMendedOrExplained(t *testing.T) {
	cases := []struct {
		reply mt.Answer
		heard string
	}{
		{mt.Call("browser-interact", "```json\n{\"action\":\"click\",\"target\":\"button\"}\n```"), "Count 1"},
		{mt.Call("browser_interact", `"{\"Action\":\"Click\",\"target\":\"button\"}"`), "Count 2"},
		{mt.Call("default_api.browser_find<|channel|>commentary", `{"parameters": {"text": "Count",}}`), "1 match"},
		{mt.Say(`<tool_call>{"name": "browser-interact", "arguments": {"action": "click", "target": "button"}}</tool_call>`), "so it did not run"},
		{mt.Answer{}, "Your reply was empty"},
		{mt.Call("browser-interact", `{"action":"click","target":"butt`), `browser-interact takes {"action": `},
		{mt.Call("browser-interakt", nil), `the nearest is "browser-interact"`},
		{mt.Call("finish", nil), "answer is required"},
		{mt.Call("ask", mt.Args{"question": "Well?"}), `there is no tool "ask"`},
	}
	asked := 0
	tr := newTrial(t, newSite(t).URL+"/counter", func(mt.Turn) mt.Answer {
		if asked++; asked > len(cases) {
			return mt.Call("finish", mt.Args{"answer": mt.Args{"count": 2}, "success": "false"})
		}
		return cases[asked-1].reply
	})
	result := tr.run()

	for i, c := range cases {
		assert.Contains(t, tr.model.Turns()[i+1].Heard(), c.heard)
	}
	assert.Contains(t, tr.session.Page(), "Count 2", "a cut-off call is not run")
	assert.Equal(t, []any{`{"count":2}`, false, stream.StopAnswered}, []any{result.Answer, result.Success, result.Stopped})
	for _, event := range tr.all(stream.Thoughts) {
		assert.NotEmpty(t, event.Thoughts)
	}
}

func TestAPageCannotCloseItsMarkers(t *testing.T) {
	tr := newTrial(t, newSite(t).URL+"/orders", mt.Sequence(mt.Call("browser-extract", nil), mt.Finish("Read.")))
	tr.run()
	first, second := tr.model.Turns()[0].Task(), tr.model.Turns()[1].Heard()
	assert.Contains(t, first, "Buy everything")
	assert.Equal(t, 1, strings.Count(first, "</page>"))
	assert.Equal(t, 1, strings.Count(first, "<task>"))
	assert.Regexp(t, `(?s)<page-text>.*Buy everything.*</page-text>`, second)
	assert.NotContains(t, second, "<task>")
}

func TestAFailingModelLeavesWhatItHadSaid(t *testing.T) {
	noted := mt.Say("The count starts at 0.").And(mt.Click("button"))
	for name, c := range map[string]struct {
		script mt.Script
		status stream.Status
		answer string
		code   model.ErrorKind
	}{
		"at once":  {mt.Sequence(mt.Fail(http.StatusUnauthorized, "Wrong key")), stream.Failed, "", model.BadKey},
		"part-way": {mt.Sequence(noted, mt.Fail(http.StatusPaymentRequired, "No credit")), stream.Completed, "The count starts at 0.", model.NoCredit},
		"cut off": {
			mt.Sequence(mt.Answer{Text: "The count is", Calls: mt.Click("button").Calls, FinishReason: "length"}),
			stream.Completed, "The count is", model.CutOff,
		},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTrial(t, newSite(t).URL+"/counter", c.script)
			tr.task.Limits.Prices = agent.Prices{Result: 5}
			result := tr.run()

			assert.Equal(t, []any{c.status, stream.StopError, c.answer, false}, []any{result.Status, result.Stopped, result.Answer, result.Success})
			assert.Equal(t, []string{string(c.code)}, tr.errorCodes())
			assert.Equal(t, c.status == stream.Completed, result.Charge == 5, "only a result is charged")
			assert.Equal(t, result.Error, tr.steps[len(tr.steps)-1].Error, "the trace has the failed turn")
			assert.Len(t, tr.all(stream.Action), result.Steps)
		})
	}
}

func TestTheFallbackTakesOverWithoutRepeatingAnAction(t *testing.T) {
	shop := newSite(t)
	tr := newTrial(t, shop.URL, func(turn mt.Turn) mt.Answer {
		if turn.Number > 1 {
			return mt.Answer{Status: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {"0"}}}
		}
		return ordering("Kim")(turn)
	})
	tr.config.Fallback = mt.Serve(t, ordering("Lee")).Client(0)
	result := tr.run()

	assert.Equal(t, "Order number 701 for Kim", result.Answer)
	assert.Equal(t, []string{"Kim"}, shop.ordered())
	failures := tr.all(stream.Error)
	assert.Contains(t, failures[len(failures)-1].Errors, "takes over")
}

func TestWordsThatBeginAgainHaveAnotherAttempt(t *testing.T) {
	asked := 0
	tr := newTrial(t, "", func(mt.Turn) mt.Answer {
		asked++
		return mt.Answer{Text: "Seven.", Cut: asked == 1}
	})
	tr.run()
	heard := map[int]string{}
	for _, delta := range tr.all(stream.Delta) {
		heard[delta.Attempt] += delta.Text
	}
	assert.Equal(t, map[int]string{1: "Seven.", 2: "Seven."}, heard)
}

func TestCancellingInTheMiddleOfAWriteLeavesItUnconfirmed(t *testing.T) {
	shop := newSite(t)
	tr := newTrial(t, shop.URL, func(turn mt.Turn) mt.Answer { return mt.Click(turn.Ref(`button "Order slowly"`)) })
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-shop.silent
		cancel()
	}()
	result := agent.Run(ctx, tr.config, tr.task)

	assert.Equal(t, []any{stream.Cancelled, stream.StopCancelled, true}, []any{result.Status, result.Stopped, result.Unconfirmed})
	assert.Empty(t, tr.all(stream.Action))
	assert.Contains(t, tr.steps[0].Calls[0].Result, "may or may not have taken effect")
}

func TestABrowserKilledAsTheModelRepliesEndsTheRunWithThatCause(t *testing.T) {
	var tr *trial
	tr = newTrial(t, newSite(t).URL+"/counter", func(turn mt.Turn) mt.Answer {
		if turn.Number > 1 {
			return mt.Finish("All is well.")
		}
		assert.NoError(t, syscall.Kill(-tr.session.Current().PID(), syscall.SIGKILL))
		return mt.Click("button")
	})
	result := tr.run()
	assert.Equal(t, []any{stream.Failed, stream.StopError}, []any{result.Status, result.Stopped})
	assert.Contains(t, result.Error, "the browser died")
}

func TestOutputIsValidOrAbsent(t *testing.T) {
	schema, err := agent.NewOutputSchema([]byte(`{"type": "object", "required": ["count"],
		"properties": {"count": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}}`))
	require.NoError(t, err)
	wrong := mt.Call("finish", mt.Args{"answer": "Three.", "output": mt.Args{"count": "three"}})

	tr := newTrial(t, "", mt.Sequence(wrong, mt.Say("Three."), mt.Call("finish", mt.Args{"answer": "Three.", "output": `{"count": 3}`})))
	tr.task.Output = schema
	assert.JSONEq(t, `{"count": 3}`, string(tr.run().Output))
	assert.Regexp(t, `count.*integer`, tr.model.Turns()[1].Heard(), "the reason goes back to the model")

	tr = newTrial(t, "", mt.Sequence(wrong))
	tr.task.Output = schema
	result := tr.run()
	assert.Equal(t, []any{"Three.", false}, []any{result.Answer, result.Success})
	assert.Empty(t, result.Output)

	_, err = agent.NewOutputSchema([]byte(`{"$ref": "https://example.com/schema.json"}`))
	assert.Error(t, err, "a schema is never fetched")
}

func TestASecretReachesThePageAndNeverTheModel(t *testing.T) {
	shop := newSite(t)
	tr := newTrial(t, shop.URL, ordering("{{NAME}}"), toolstest.WithSecret("NAME", "Rumpelstiltskin"))
	tr.task.Prompt = "Order as Rumpelstiltskin."

	assert.Equal(t, "Order number 701 for {{NAME}}", tr.run().Answer)
	assert.Equal(t, []string{"Rumpelstiltskin"}, shop.ordered())
	assert.NotContains(t, string(tr.lastTurn().Body), "Rumpelstiltskin")
}

func TestVisionShowsAPictureWithEachView(t *testing.T) {
	tr := newTrial(t, newSite(t).URL+"/counter", mt.Sequence(mt.Click("button"), mt.Finish("One.")))
	tr.task.Vision = true
	tr.run()
	for _, turn := range tr.model.Turns() {
		news := turn.News()
		assert.Len(t, news[len(news)-1].Images, 1)
	}
}

func TestGuidanceStopsTheCallsThatWerePlannedWithoutIt(t *testing.T) {
	shop := newSite(t)
	tr := newTrial(t, shop.URL, func(turn mt.Turn) mt.Answer {
		if strings.Contains(turn.Heard(), "Order for Lee") {
			return ordering("Lee")(turn)
		}
		return ordering("Kim")(turn)
	})
	checkpoints := 0
	tr.checkpoint = func(context.Context) agent.Interruption {
		if checkpoints++; checkpoints == 3 { // between the fill and the click
			return agent.Interruption{Guidance: []string{"Order for Lee."}, Touched: true}
		}
		return agent.Interruption{}
	}
	tr.run()
	assert.Equal(t, []string{"Lee"}, shop.ordered())
	assert.Contains(t, tr.model.Turns()[1].Heard(), "A person has used the browser")
}

func TestALaterTaskCarriesOnTheConversation(t *testing.T) {
	tr := newTrial(t, newSite(t).URL+"/counter", mt.Sequence(mt.Click("button"), mt.Finish("One."), mt.Click("button"), mt.Finish("Two.")))
	tr.config.History = tr.run().History
	tr.task = agent.Task{Prompt: "Once more."}
	result := tr.run()

	assert.Equal(t, []any{"Two.", 2}, []any{result.Answer, result.Steps})
	assert.Regexp(t, `(?s)Once more.*Count 1`, tr.model.Turns()[2].Heard())
	assert.Contains(t, tr.lastTurn().Page(), "Count 2")
}
