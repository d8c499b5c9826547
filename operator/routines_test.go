package operator_test

import (
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/operator"
	"porthole/operator/saved"
	"porthole/operator/store"
	"porthole/stream"
)

// namer orders under the name that the task gives, and answers with what the page then says.
func namer(turn modeltest.Turn) modeltest.Answer {
	if turn.Sees("Well done") {
		return modeltest.Finish(turn.Line("Well done"))
	}
	_, rest, _ := strings.Cut(turn.Task(), "Order as [")
	name, _, _ := strings.Cut(rest, "]")
	return modeltest.Fill(turn.Ref(`textbox "Name"`), name).And(modeltest.Click(turn.Ref(`button "Order"`)))
}

func TestARoutinesLife(t *testing.T) {
	t.Parallel()
	shop, dir := newShop(t), t.TempDir()
	inDir := func(config *operator.Config) { config.DataDir = dir }
	service := serve(t, namer, inDir)
	order := func(name string, more fields) []stream.Event {
		body := fields{"task": "Order as [${name}] at the shop.", "start_url": shop.URL, "enable_recording": false, "routine": "daily order", "inputs": fields{"name": name}}
		maps.Copy(body, more)
		return send(t, "POST", service.URL+"/operator/stream", toJSON(body)).events()
	}
	read := func() (routine saved.Routine) {
		send(t, "GET", service.URL+"/operator/routines/daily%20order", "").decode(http.StatusOK, &routine)
		return routine
	}

	first := order("Zoë", nil)
	assert.Equal(t, "Order as [Zoë] at the shop.", first[0].Task)
	assert.Zero(t, last(first).ReplayedSteps)
	assert.JSONEq(t, `{"action": "fill", "target": "textbox \"Name\"", "value": "{{name}}"}`, string(read().Steps[0].Arguments))

	service.Stop()
	service = serve(t, namer, inDir)
	var both sync.WaitGroup
	for _, name := range []string{"{{name}} <b>", "Lee"} {
		both.Go(func() {
			events := order(name, nil)
			assert.Equal(t, []int{2, 1}, []int{last(events).Steps, last(events).ReplayedSteps})
			assert.Regexp(t, `order 700[23]`, last(events).FinalResult, "the answer is from today's page")
			assert.True(t, ofType(events, stream.Action)[0].Replayed)
		})
	}
	both.Wait()
	assert.ElementsMatch(t, []string{"Zoë", "{{name}} <b>", "Lee"}, shop.ordered())
	assert.Equal(t, []int{3, 2}, []int{read().Runs, read().CallsSaved})
	assert.Positive(t, read().TokensSaved)

	refused := order("Kim", fields{"approve_before": "Order", "reply_timeout": 1, "max_steps": 2})
	assert.Equal(t, "not_approved", ofType(refused, stream.Error)[0].Code)
	assert.Len(t, shop.ordered(), 3, "a replayed write needs its approval too")

	service.Stop()
	damage, err := store.Open(t.Context(), store.Config{Dir: dir, Log: zerolog.Nop()})
	require.NoError(t, err)
	require.NoError(t, store.NewCollection[string](damage, "routines").Put(t.Context(), operator.DefaultTenant, "daily order", "rubbish"))
	damage.Close()
	service = serve(t, namer, inDir)
	assert.True(t, read().Damaged)
	assert.True(t, last(order("Kim", nil)).Success)
	assert.Len(t, read().Steps, 2, "it was learnt again")

	assert.Equal(t, http.StatusNoContent, send(t, "DELETE", service.URL+"/operator/routines/daily%20order", "").status)
	assert.JSONEq(t, `{"routines": []}`, send(t, "GET", service.URL+"/operator/routines", "").body)
}

func TestWrongInputsAreRefusedByName(t *testing.T) {
	t.Parallel()
	service := serve(t, answers, noBrowsers)
	const secrets = `"secrets": {"PIN": "1234"}, "allowed_domains": "example.com"`
	for body, field := range map[string]string{
		`{"task": "Buy {{item}}", "routine": "r"}`:                               "inputs.item",
		`{"task": "Buy ${item}", "inputs": {"item": "a", "size": 2}}`:            "inputs.size",
		`{"task": "Type {{PIN}}", "inputs": {"PIN": "a"}, ` + secrets + `}`:      "inputs.PIN",
		`{"task": "Say {{it}}", "inputs": {"it": "{{ PIN }}"}, ` + secrets + `}`: "inputs.it",
		`{"task": "Look", "routine": "r", "use_vision": true}`:                   "routine",
	} {
		assert.Equal(t, field, send(t, "POST", service.URL+"/operator/runs", body).refusal(http.StatusBadRequest).Field, body)
	}
}
