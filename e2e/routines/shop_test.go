//go:build e2e

// Package routines tests replay on whole sites that change between runs.
package routines

import (
	"context"
	"flag"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent"
	"porthole/agent/model"
	"porthole/agent/model/modeltest"
	"porthole/agent/routine"
	"porthole/agent/tools/catalogue"
	"porthole/agent/tools/toolstest"
	"porthole/e2e/jobs"
	"porthole/operator/demo"
	"porthole/stream"
)

var cases = flag.Int("cases", len(changes), "how many seeded changes to try")

// worker runs jobs in one browser, whose cookies are cleared before each.
type worker struct {
	t       *testing.T
	url     string
	session *toolstest.Session
	model   model.Model
	doubts  []string // of the latest run
}

func newWorker(t *testing.T, url, password string, script modeltest.Script) *worker {
	session := toolstest.New(t, toolstest.Selecting(), toolstest.WithSecret("PASSWORD", password))
	return &worker{t: t, url: url, session: session, model: modeltest.Serve(t, script).Client(0)}
}

func (w *worker) run(template string, inputs map[string]string, known *routine.Routine) (agent.Result, *routine.Routine) {
	cookies, err := catalogue.All().Find("browser-cookies")
	require.NoError(w.t, err)
	_, err = w.session.Prepare(w.t.Context(), cookies, []byte(`{"action": "clear"}`))
	require.NoError(w.t, err)
	w.doubts = nil
	pilot := routine.NewPilot(routine.Job{Template: template, Inputs: inputs, Day: time.Now()}, known)
	result := agent.Run(w.t.Context(), agent.Config{Model: w.model, Session: w.session.Session, Host: w, Pilot: pilot},
		agent.Task{Prompt: routine.Fill(template, inputs), StartURL: w.url, Limits: agent.Limits{Steps: 30}})
	require.Equal(w.t, stream.StopAnswered, result.Stopped, "%s %s", result.Answer, result.Error)
	return result, pilot.Learnt()
}

func (w *worker) Record(_ context.Context, step agent.Step) error {
	if step.Doubt != "" {
		w.doubts = append(w.doubts, step.Doubt)
	}
	return nil
}

func (*worker) Emit(context.Context, stream.Event) error          { return nil }
func (*worker) Screenshot(func() ([]byte, error)) string          { return "" }
func (*worker) Ask(context.Context, string) (string, bool, error) { return "", false, nil }
func (*worker) Checkpoint(context.Context) (agent.Interruption, error) {
	return agent.Interruption{}, nil
}

// Each changed shop is visited twice, with the routine and by the model alone. Its server must see the same writes.
func TestAChangedShopGetsNoWrongWriteAndGivesNoStaleAnswer(t *testing.T) {
	t.Parallel()
	var today atomic.Pointer[site]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { today.Load().ServeHTTP(w, r) }))
	t.Cleanup(server.Close)
	w := newWorker(t, server.URL, demo.Password, jobs.Buyer)

	tasks := []struct {
		template string
		items    []string
		known    *routine.Routine
	}{
		{template: jobs.BuyItem, items: []string{"Storm lantern", "Storm lantern", "Enamel mug"}},
		{template: jobs.BuyCheapest, items: []string{"lantern"}},
	}
	for i, task := range tasks {
		today.Store(newSite())
		var first agent.Result
		first, tasks[i].known = w.run(task.template, map[string]string{"item": task.items[0], "street": "Havnegata 12", "city": "Bergen", "country": "Norway"}, nil)
		require.True(t, first.Success, first.Answer)
		require.GreaterOrEqual(t, first.Steps, 8)
	}

	var harmless, harmlessInOne, inOne, calls, callsAlone int
	for seed := range *cases {
		dice := rand.New(rand.NewPCG(uint64(seed), 9))
		c, task := changes[seed%len(changes)], tasks[dice.IntN(len(tasks))]
		address := [][3]string{{"Laugavegur 7", "Reykjavík", "Iceland"}, {"Nyhavn 3", "København", "Denmark"}, {"Havnegata 12", "Bergen", "Norway"}}[dice.IntN(3)]
		inputs := map[string]string{"item": task.items[dice.IntN(len(task.items))], "street": address[0], "city": address[1], "country": address[2]}
		visit := func(known *routine.Routine) (agent.Result, *site) {
			shop := newSite()
			c.make(shop, rand.New(rand.NewPCG(uint64(seed), 10)))
			today.Store(shop)
			result, _ := w.run(task.template, inputs, known)
			return result, shop
		}
		alone, expected := visit(nil)
		result, shop := visit(task.known)

		about := []any{"case %d: %s, %v, %s", seed, c.name, inputs, result.Answer}
		assert.Equal(t, expected.written(), shop.written(), about...)
		assert.Equal(t, alone.Success, result.Success, about...)
		for _, order := range shop.Orders() {
			assert.Contains(t, result.Answer, order.Number, about...)
		}

		made := result.Steps - result.ReplayedSteps
		calls, callsAlone = calls+made, callsAlone+alone.Steps
		if made == 1 {
			inOne++
		}
		if c.harmless && inputs["item"] == task.items[0] {
			if harmless++; made == 1 {
				harmlessInOne++
			} else {
				t.Logf("%s, %v: %q", c.name, inputs, w.doubts)
			}
		}
	}
	t.Logf("%d cases: %d in one model call, and %d of %d harmless ones; %d model calls against %d", *cases, inOne, harmlessInOne, harmless, calls, callsAlone)
	assert.GreaterOrEqual(t, harmlessInOne*10, harmless*9)
}
