package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent"
	"porthole/agent/model"
	mt "porthole/agent/model/modeltest"
	"porthole/stream"
)

func TestALimitEndsWithALastTurnAndAnAnswer(t *testing.T) {
	prices := agent.Prices{ToolCall: 0.1, Result: 0.5}
	for name, c := range map[string]struct {
		limits  agent.Limits
		stopped stream.Stop
		calls   int
	}{
		"one step":   {agent.Limits{Steps: 1}, stream.StopMaxSteps, 0},
		"steps":      {agent.Limits{Steps: 4}, stream.StopMaxSteps, 3},
		"tool calls": {agent.Limits{ToolCalls: 2}, stream.StopBudget, 2},
		"charge":     {agent.Limits{Charge: 0.8, Prices: prices}, stream.StopBudget, 3},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTrial(t, newSite(t).URL+"/counter", counting)
			tr.task.Limits = c.limits
			result := tr.run()

			assert.Equal(t, []any{stream.Completed, c.stopped, false, "I counted, but not to the end.", c.calls},
				[]any{result.Status, result.Stopped, result.Success, result.Answer, result.ToolCalls})
			assert.Equal(t, c.limits.Charge, result.Charge)
			assert.Contains(t, tr.session.Page(), fmt.Sprint("Count ", c.calls))
			turns := tr.model.Turns()
			for i, turn := range turns {
				assert.Equal(t, i == len(turns)-1, strings.Contains(string(turn.Body), "last turn"))
			}
		})
	}
}

func TestNoBrowserToolRunsInTheLastTurn(t *testing.T) {
	tr := newTrial(t, newSite(t).URL+"/counter", mt.Sequence(mt.Say("It is at 0.").And(mt.Click("button"))))
	tr.task.Limits.Steps = 1
	result := tr.run()
	assert.Equal(t, []any{"It is at 0.", stream.Completed}, []any{result.Answer, result.Status})
	assert.Contains(t, tr.session.Page(), "Count 0")
}

func TestALastAnswerIsNotLostToASlipInItsArguments(t *testing.T) {
	tr := newTrial(t, "", mt.Sequence(mt.Call("finish", mt.Args{"answer": "Seven.", "confidence": "high"})))
	tr.task.Limits.Steps = 1
	assert.Equal(t, "Seven.", tr.run().Answer)
}

func TestTheTokenBudgetIsNeverOverrun(t *testing.T) {
	site := newSite(t)
	for _, budget := range []int{50, 1500, 4000, 9000, 25_000} {
		tr := newTrial(t, site.URL+"/long/0", func(turn mt.Turn) mt.Answer {
			if turn.Last() {
				return mt.Finish("Read some.")
			}
			return mt.Navigate(fmt.Sprint(site.URL, "/long/", turn.Number))
		})
		tr.task.Limits = agent.Limits{Tokens: budget}
		result := tr.run()

		assert.Equal(t, stream.StopBudget, result.Stopped, budget)
		assert.Equal(t, budget == 50, result.Status == stream.Failed, "only a run with nothing to report fails")
		assert.Equal(t, budget == 50, strings.Contains(result.Error, "max_total_tokens is 50"), result.Error)
		assert.LessOrEqual(t, result.Usage.Total(), budget)
		assert.Equal(t, budget > 50, result.Answer == "Read some.", "%d: %s", budget, result.Answer)
		assert.Equal(t, budget >= 9000, result.ToolCalls > 0, budget)
	}
}

// A provider may count far more or far less than we estimate, and may charge for attempts that break off.
func TestAProviderThatCountsInItsOwnWayOverrunsNothing(t *testing.T) {
	const budget, window = 40_000, 12_000
	site := newSite(t)
	tr := newTrial(t, site.URL+"/long/0", counting)
	for _, bytesInToken := range []int{2, 6} {
		turns := 0
		tr.config.Model = ownCounter(func(request model.Request) (model.Reply, error) {
			sent, _ := json.Marshal([]any{request.System, request.Tools, request.Messages})
			reply := model.Reply{Usage: stream.Usage{PromptTokens: len(sent) / bytesInToken, CompletionTokens: 20}}
			assert.LessOrEqual(t, reply.Usage.PromptTokens+request.MaxTokens, window)
			if turns++; strings.Contains(string(sent), "last turn") {
				reply.Message = model.Message{Role: model.Assistant, Text: "Read some."}
				return reply, nil
			}
			for range turns / 3 {
				if _, err := request.OnRetry(reply.Usage); err != nil {
					return model.Reply{}, err
				}
			}
			reply.Message = model.Message{Role: model.Assistant, Calls: mt.Navigate(fmt.Sprint(site.URL, "/long/", turns)).Calls}
			return reply, nil
		})
		tr.task.Limits = agent.Limits{Tokens: budget}
		result := tr.run()
		assert.Equal(t, []any{stream.StopBudget, "Read some."}, []any{result.Stopped, result.Answer}, bytesInToken)
		assert.LessOrEqual(t, result.Usage.Total(), budget)
		assert.Greater(t, result.Usage.Total(), budget/2)
	}
}

type ownCounter func(model.Request) (model.Reply, error)

func (ownCounter) Check(context.Context) error { return nil }
func (ownCounter) Info() model.Info            { return model.Info{ContextWindow: 12_000} }
func (c ownCounter) Complete(_ context.Context, request model.Request) (model.Reply, error) {
	return c(request)
}

func TestTheTimeLimitInterruptsAndStillGivesAnAnswer(t *testing.T) {
	site := newSite(t)
	for name, slow := range map[string]mt.Answer{"model": {Stall: true}, "tool": mt.Navigate(site.URL + "/silent")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr := newTrial(t, "", func(turn mt.Turn) mt.Answer {
				if turn.Last() {
					return mt.Finish("It did not answer.")
				}
				return slow
			})
			tr.session.Open(site.URL)
			tr.task.Limits.Time = 8 * time.Second
			result := tr.run()
			assert.Equal(t, []any{stream.Completed, stream.StopTime, "It did not answer."}, []any{result.Status, result.Stopped, result.Answer})
		})
	}
}

func TestAModelThatIsDownUntilTheTimeIsUpFailsWithItsReason(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, "", mt.Sequence(mt.Answer{Status: http.StatusBadGateway, Text: "Upstream is down", Header: http.Header{"Retry-After": {"60"}}}))
	tr.session.Open(newSite(t).URL)
	tr.task.Limits.Time = 4 * time.Second
	result := tr.run()
	assert.Equal(t, []any{stream.Failed, stream.StopError}, []any{result.Status, result.Stopped})
	assert.Contains(t, result.Error, "Upstream is down")
	assert.Len(t, tr.model.Turns(), 1, "Retry-After holds for the last turn too")
}

func TestAModelThatRepeatsItselfIsWarnedAndThenStopped(t *testing.T) {
	shop := newSite(t)
	for name, repeat := range map[string]mt.Answer{"click": mt.Click("body > button"), "load": mt.Navigate(shop.URL), "empty": {}} {
		t.Run(name, func(t *testing.T) {
			tr := newTrial(t, shop.URL, func(turn mt.Turn) mt.Answer {
				if turn.Last() {
					return mt.Finish("Nothing happens.")
				}
				return repeat
			})
			result := tr.run()
			assert.Equal(t, []any{stream.StopStuck, "Nothing happens."}, []any{result.Stopped, result.Answer})
			assert.Contains(t, tr.lastTurn().Heard(), "Warning: you keep doing the same thing")
			assert.LessOrEqual(t, result.Steps, 7)
		})
	}
}

func TestALongRunStaysInItsWindowAndKeepsWhatWasNoted(t *testing.T) {
	const window, steps = 12_000, 500
	step, shrinks, messages := 0, 0, 0
	tr := newTrial(t, newSite(t).URL+"/counter", func(turn mt.Turn) mt.Answer {
		if len(turn.Body)/4 > window {
			return mt.Fail(http.StatusUnauthorized, "the request outgrew the window")
		}
		if len(turn.Messages) < messages {
			shrinks++
		}
		messages = len(turn.Messages)
		switch step++; {
		case step == 3:
			return mt.Say("The locker code is ZEBRA-4471.").And(mt.Click(turn.Ref(`button "More"`)))
		case turn.Last():
			return mt.Finish(turn.Line("Count"))
		case step%10 == 0:
			return mt.Say(fmt.Sprintf("Now at step %d, so on to the next.", step)).And(mt.Click(turn.Ref(`button "More"`)))
		default:
			return mt.Say(fmt.Sprintf("Now at step %d, so on to the next.", step)).And(mt.Call("browser-find", mt.Args{"text": fmt.Sprint(step)}))
		}
	})
	tr.config.Model, tr.task.Limits.Steps = tr.model.Client(window), steps
	result := tr.run()

	require.Equal(t, []any{stream.StopMaxSteps, steps}, []any{result.Stopped, result.Steps}, result.Error)
	assert.Contains(t, result.Answer, "Count 50")
	assert.Regexp(t, `(?s)Do the job.*ZEBRA-4471`, tr.lastTurn().Task())
	assert.Less(t, shrinks, steps/15, "history shrinks rarely")
}

func TestAnOverflowIsRecoveredFrom(t *testing.T) {
	site := newSite(t)
	step, room := 0, 0
	tr := newTrial(t, site.URL+"/long/0", func(turn mt.Turn) mt.Answer {
		if step == 12 && room == 0 {
			room = len(turn.Body) - 1
		}
		if room > 0 && len(turn.Body) > room {
			return mt.Fail(http.StatusBadRequest, "This model's maximum context length is 5000 tokens.")
		}
		if step++; step == 15 {
			return mt.Finish(turn.Line("Page"))
		}
		return mt.Say(fmt.Sprint("Saw ", turn.Line("Page"))).And(mt.Navigate(fmt.Sprint(site.URL, "/long/", step)))
	})
	result := tr.run()

	assert.Contains(t, result.Answer, "Page 14")
	assert.Contains(t, tr.errorCodes(), "model_context_full")
	assert.Contains(t, tr.lastTurn().Task(), "Page 2")
}

func TestAnEarlyOverflowOrATinyWindowLeavesThePage(t *testing.T) {
	refused := false
	tr := newTrial(t, newSite(t).URL+"/counter", func(turn mt.Turn) mt.Answer {
		if refused = !refused; refused {
			return mt.Fail(http.StatusBadRequest, "prompt is too long")
		}
		return mt.Finish(turn.Line("Count"))
	})
	for _, window := range []int{0, 3000} {
		tr.config.Model = tr.model.Client(window)
		assert.Equal(t, "Count 0", tr.run().Answer)
	}
}

func TestOldPicturesLeaveWhenHistoryShrinks(t *testing.T) {
	tr := newTrial(t, newSite(t).URL+"/counter", counting)
	tr.task.Vision, tr.task.Limits.Steps = true, 22
	tr.run()
	assert.Less(t, strings.Count(string(tr.lastTurn().Body), "data:image/"), 5)
}

func TestAskPutsTheAnswerToTheModel(t *testing.T) {
	tr := newTrial(t, "", mt.Sequence(mt.Call("ask", mt.Args{"question": "Which size?"}), mt.Call("ask", mt.Args{"question": "Sure?"}), mt.Finish("Large.")))
	tr.task.Interactive = true
	tr.ask = func(_ context.Context, question string) (string, bool) { return "Large", question == "Which size?" }
	tr.run()
	assert.Contains(t, tr.model.Turns()[1].Heard(), "The person answered: Large")
	assert.Contains(t, tr.model.Turns()[2].Heard(), "Nobody answered")
}
