package runs_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/operator/runs"
	"porthole/operator/store/storetest"
	"porthole/stream"
)

// pair opens a node that only serves the API, and one that does the work, on one server.
func pair(t *testing.T, options ...func(*runs.Config)) (api, worker node) {
	server := storetest.Serve(t)
	return open(t, server.Open(t), append(options, apiOnly)...), open(t, server.Open(t), options...)
}

func TestQuestionsAreAnsweredThroughAnyNode(t *testing.T) {
	t.Parallel()
	deliveries := make(chan runs.Delivery, 10)
	n, _ := pair(t, deliverTo(deliveries))
	scripted := script(t, modeltest.Call("ask", fields{"question": "Which size?"}), modeltest.Finish("ok"))
	id := n.start(scripted, fields{"interactive": true, "webhook_url": "https://hooks.example/x", "webhook_events": "done,question"})

	question := n.question(id)
	assert.Equal(t, []any{stream.Ask, "Which size?"}, []any{question.Kind, question.Text})
	assert.NotEmpty(t, n.file(id, question.Screenshot))
	assert.Equal(t, "QUESTION-1", question.Screenshot, "it does not take a step's number")
	assert.Equal(t, question, await.Next(t, deliveries).Event.Question)

	_, err := n.Reply(n.ctx(), tenant, id, runs.Reply{QuestionID: "old", Text: "small"})
	refused(t, err, http.StatusConflict, "stale_question")
	reply := runs.Reply{QuestionID: question.ID, Text: "extra large"}
	_, err = n.Reply(n.ctx(), tenant, id, reply)
	require.NoError(t, err)
	assert.Equal(t, []stream.Status{stream.Running, stream.Waiting, stream.Running}, tail(statuses(n.events(id)), 3))
	assert.Contains(t, scripted.Turns()[1].Heard(), "extra large")
	assert.Equal(t, stream.Done, await.Next(t, deliveries).Event.Type)

	_, err = n.Reply(n.ctx(), tenant, id, reply)
	require.NoError(t, err, "a repeat is fine, even after the end")
	_, err = n.Reply(n.ctx(), tenant, id, runs.Reply{QuestionID: question.ID, Text: "small"})
	refused(t, err, http.StatusConflict, "stale_question")
	_, err = n.Pause(n.ctx(), tenant, id)
	refused(t, err, http.StatusConflict, "run_ended")
}

func TestAQueuedRunCanBePausedAndGuided(t *testing.T) {
	t.Parallel()
	server := storetest.Serve(t)
	n, scripted := open(t, server.Open(t), apiOnly), script(t, modeltest.Finish("ok"))
	id := n.start(scripted, nil)
	_, err := n.Pause(n.ctx(), tenant, id)
	require.NoError(t, err)
	for range 2 {
		_, err = n.Reply(n.ctx(), tenant, id, runs.Reply{Text: "Take the red one."})
		require.NoError(t, err)
	}

	open(t, server.Open(t))
	require.Eventually(t, func() bool { return n.get(id).Status == stream.Paused }, await.Patience, await.Tick)
	assert.Empty(t, scripted.Turns())
	_, err = n.Resume(n.ctx(), tenant, id)
	require.NoError(t, err)
	assert.True(t, n.done(id).Success)
	assert.Equal(t, 1, strings.Count(string(n.file(id, "TRACE")), "Take the red one."))
	n.settled()
}

func tail[T any](list []T, n int) []T { return list[max(len(list)-n, 0):] }

func TestApprovals(t *testing.T) {
	t.Parallel()
	n := single(t, func(c *runs.Config) { c.MaxRuns = 4 })
	for name, c := range map[string]struct {
		given   fields
		answers []bool
		orders  int
	}{
		"a host once":        {fields{"approve_writes": "host"}, []bool{true}, 1},
		"each write":         {fields{"approve_writes": "each"}, []bool{true, false}, 0},
		"before a word":      {fields{"approve_before": "place  ORDER"}, []bool{true}, 1},
		"no answer means no": {fields{"approve_before": "order", "reply_timeout": 1}, nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n, shop := node{n.Service, t, n.store}, newShop(t)
			c.given["start_url"] = shop.URL
			id := n.start(script(t, modeltest.Fill("#name", "Kim").And(modeltest.Click("#buy")), modeltest.Finish("ok")), c.given)
			for _, answer := range c.answers {
				question := n.question(id)
				assert.Equal(t, "127.0.0.1", question.Action.Host)
				assert.Zero(t, shop.orders.Load())
				_, err := n.Reply(n.ctx(), tenant, id, runs.Reply{QuestionID: question.ID, Text: "yes"})
				refused(t, err, http.StatusBadRequest, "invalid_request")
				_, err = n.Reply(n.ctx(), tenant, id, runs.Reply{QuestionID: question.ID, Approve: &answer})
				require.NoError(t, err)
			}
			assert.Len(t, statuses(n.events(id)), 2*max(len(c.answers), 1))
			assert.EqualValues(t, c.orders, shop.orders.Load())
		})
	}
}

func TestPauseGuideVisitResume(t *testing.T) {
	t.Parallel()
	n, _ := pair(t, func(c *runs.Config) {
		c.Visits = map[string]runs.VisitFunc{"where": func(ctx context.Context, live runs.Live, input []byte, send func([]byte) error) error {
			tab, err := live.Session.Tab(ctx)
			if err != nil {
				return err
			}
			live.Touch()
			for _, message := range []string{string(input), string(live.Status()), tab.URL()} {
				if err := send([]byte(message)); err != nil {
					return err
				}
			}
			return nil
		}}
	})
	shop := newShop(t)
	scripted, asked, release := heldModel(t, modeltest.Click("#buy"))
	id := n.start(scripted, fields{"start_url": shop.URL, "max_steps": 2})
	await.Next(t, asked)

	run, err := n.Pause(n.ctx(), tenant, id)
	require.NoError(t, err)
	assert.Equal(t, stream.Paused, run.Status)
	release()
	_, err = n.Reply(n.ctx(), tenant, id, runs.Reply{Text: "Do not buy anything."})
	require.NoError(t, err)
	var seen []string
	for message, err := range n.Visit(n.ctx(), tenant, id, "where", []byte("hello")) {
		require.NoError(t, err)
		seen = append(seen, string(message))
	}
	assert.Equal(t, []string{"hello", "paused", shop.URL + "/"}, seen)

	_, err = n.Resume(n.ctx(), tenant, id)
	require.NoError(t, err)
	assert.Contains(t, await.Next(t, asked).Heard(), "Do not buy anything.")
	assert.Equal(t, []stream.Status{stream.Paused, stream.Running}, tail(statuses(n.events(id)), 2))
	assert.Zero(t, shop.orders.Load())
}

func TestCancelInTheMiddleOfAWrite(t *testing.T) {
	t.Parallel()
	n, _ := pair(t)
	shop := newShop(t)
	shop.hang.Store(true)
	id := n.start(script(t, modeltest.Click("#buy")), fields{"start_url": shop.URL, "browser": fields{"action_timeout": 600, "navigation_timeout": 600}})
	await.Next(t, shop.ordered)
	for range 2 {
		_, err := n.Cancel(n.ctx(), tenant, id)
		require.NoError(t, err)
	}
	done := n.done(id)
	assert.Equal(t, []any{stream.Cancelled, stream.StopCancelled}, []any{done.Status, done.StoppedBecause})
	require.NotNil(t, done.UnconfirmedAction)
	assert.Contains(t, done.UnconfirmedAction.Description, "Place order")
}

func TestContinueInAKeptBrowser(t *testing.T) {
	t.Parallel()
	n, _ := pair(t, oneSlot)
	shop := newShop(t)
	scripted := script(t, modeltest.Fill("#name", "{{NAME}}"), modeltest.Finish("filled"), modeltest.Click("#buy"), modeltest.Finish("bought"))
	first := n.start(scripted, fields{"task": "Fill it in.", "start_url": shop.URL, "keep_open": 600, "secrets": fields{"NAME": "canary-secret"}})
	assert.Equal(t, "filled", n.done(first).FinalResult)
	assert.False(t, n.get(first).KeptUntil.IsZero())

	_, err := n.Start(n.ctx(), tenant, ask(t, scripted, fields{"continue_from": first, "allowed_domains": "example.com"}), runs.StartOptions{})
	assert.Equal(t, "allowed_domains", refused(t, err, http.StatusBadRequest, "invalid_request").Field)
	_, err = n.Start(n.ctx(), "another", ask(t, scripted, fields{"continue_from": first}), runs.StartOptions{})
	refused(t, err, http.StatusNotFound, "not_found")

	second := n.start(scripted, fields{"task": "Now buy.", "continue_from": first, "keep_open": 600})
	assert.Equal(t, "bought", n.done(second).FinalResult)
	last := scripted.Turns()[3]
	assert.Contains(t, last.Task(), "Fill it in.")
	assert.Contains(t, last.Page(), "Thank you")
	assert.NotContains(t, string(last.Body), "canary")

	_, err = n.Start(n.ctx(), tenant, ask(t, scripted, fields{"continue_from": first}), runs.StartOptions{})
	refused(t, err, http.StatusConflict, "not_kept")

	third := n.start(script(t, modeltest.Finish("my turn")), nil)
	assert.Equal(t, stream.Queued, n.get(third).Status, "a kept browser holds its slot")
	_, err = n.Cancel(n.ctx(), tenant, second)
	require.NoError(t, err)
	assert.Equal(t, "my turn", n.done(third).FinalResult)
}
