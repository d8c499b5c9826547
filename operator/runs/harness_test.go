package runs_test

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"porthole/agent/model"
	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/operator/request"
	"porthole/operator/runs"
	"porthole/operator/store"
	"porthole/operator/store/storetest"
	"porthole/sandbox/guard"
	"porthole/sandbox/sandboxtest"
	"porthole/stream"
)

const tenant = "acme"

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m,
		goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"), goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
}

type fields map[string]any

// node is a Service that fails its test when a call goes wrong.
type node struct {
	*runs.Service
	t     *testing.T
	store *store.Store
}

// single opens a node with an embedded store.
func single(t *testing.T, options ...func(*runs.Config)) node {
	return open(t, storetest.Open(t, store.Config{}), options...)
}

func open(t *testing.T, s *store.Store, options ...func(*runs.Config)) node {
	t.Helper()
	loopback, err := guard.New([]string{"127.0.0.1"}, "--allow-network")
	require.NoError(t, err)
	models, err := model.NewCatalog(model.Config{Default: "deepseek/deepseek-flash", Guard: loopback})
	require.NoError(t, err)
	config := runs.Config{
		Store: s, Pool: sandboxtest.Pool(t), Models: models, MaxRuns: 2, MaxQueue: 100, Grace: time.Hour,
		Limits: runs.Limits{Lease: await.Patience},
	}
	for _, option := range options {
		option(&config)
	}
	service, err := runs.Open(t.Context(), config)
	require.NoError(t, err)
	n := node{service, t, s}
	t.Cleanup(n.stop)
	return n
}

func apiOnly(c *runs.Config) { c.MaxRuns = 0 }
func oneSlot(c *runs.Config) { c.MaxRuns = 1 }

// stop drains with no time to spare.
func (n node) stop() {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	n.Drain(now)
}

// crash stops the node with no chance to store anything more.
func (n node) crash() {
	n.store.Close()
	n.stop()
}

func (n node) ctx() context.Context {
	ctx, cancel := context.WithTimeout(n.t.Context(), await.Patience)
	n.t.Cleanup(cancel)
	return ctx
}

// ask returns a request for a scripted model, without recording unless the fields say so.
func ask(t *testing.T, scripted *modeltest.Server, given fields) *request.Request {
	t.Helper()
	all := fields{"task": "Do the job.", "model": modeltest.Name, "base_url": scripted.URL, "enable_recording": false}
	maps.Copy(all, given)
	body, err := json.Marshal(all)
	require.NoError(t, err)
	req, err := request.Parse(body)
	require.NoError(t, err)
	return req
}

func script(t *testing.T, answers ...modeltest.Answer) *modeltest.Server {
	return modeltest.Serve(t, modeltest.Sequence(answers...))
}

// heldModel gives its answer only when release has been called. Each turn that reaches it is sent to asked.
func heldModel(t *testing.T, answer modeltest.Answer) (scripted *modeltest.Server, asked chan modeltest.Turn, release func()) {
	asked, released := make(chan modeltest.Turn, 100), make(chan struct{})
	return modeltest.Serve(t, func(turn modeltest.Turn) modeltest.Answer {
		asked <- turn
		select {
		case <-released:
		case <-turn.Context.Done():
		}
		return answer
	}), asked, sync.OnceFunc(func() { close(released) })
}

func (n node) start(scripted *modeltest.Server, given fields) string {
	n.t.Helper()
	run, err := n.Start(n.ctx(), tenant, ask(n.t, scripted, given), runs.StartOptions{BaseURL: "http://porthole.test"})
	require.NoError(n.t, err)
	return run.ID
}

// events reads a whole run, and checks what holds for every one.
func (n node) events(id string) (events []stream.Event) {
	n.t.Helper()
	for event, err := range n.Events(n.ctx(), tenant, id, 0, runs.EventOptions{}) {
		require.NoError(n.t, err)
		events = append(events, event)
		require.EqualValues(n.t, len(events), event.Seq)
		require.Equal(n.t, id, event.RunID)
	}
	require.Equal(n.t, stream.Start, events[0].Type)
	require.Len(n.t, only(events, stream.Done), 1)
	done := events[len(events)-1]
	require.Equal(n.t, stream.Done, done.Type)
	for _, artifact := range done.Artifacts {
		assert.Len(n.t, n.file(id, artifact.Name), int(artifact.Size))
	}
	return events
}

func (n node) done(id string) stream.Event {
	n.t.Helper()
	events := n.events(id)
	return events[len(events)-1]
}

func only(events []stream.Event, kind stream.Type) (found []stream.Event) {
	for _, event := range events {
		if event.Type == kind {
			found = append(found, event)
		}
	}
	return found
}

func statuses(events []stream.Event) (found []stream.Status) {
	for _, event := range only(events, stream.StatusChanged) {
		found = append(found, event.Status)
	}
	return found
}

func (n node) get(id string) runs.Run {
	n.t.Helper()
	run, err := n.Get(n.ctx(), tenant, id)
	require.NoError(n.t, err)
	return run
}

func (n node) question(id string) *stream.Question {
	n.t.Helper()
	run, err := n.Wait(n.ctx(), tenant, id, await.Patience)
	require.NoError(n.t, err)
	require.NotNil(n.t, run.Question, "the run is %s: %s", run.Status, run.Errors)
	return run.Question
}

func (n node) file(id, name string) []byte {
	n.t.Helper()
	file, err := n.Artifact(n.ctx(), tenant, id, name)
	require.NoError(n.t, err)
	data, err := io.ReadAll(file.Body)
	require.NoError(n.t, err)
	return data
}

func (n node) steps(id string) []json.RawMessage {
	n.t.Helper()
	var trace struct{ Steps []json.RawMessage }
	require.NoError(n.t, json.Unmarshal(n.file(id, "TRACE"), &trace))
	return trace.Steps
}

// settled waits until nothing is left to do for any run.
func (n node) settled() {
	n.t.Helper()
	require.EventuallyWithT(n.t, func(c *assert.CollectT) {
		keys, err := n.store.Work.Keys(n.t.Context(), ">")
		require.NoError(c, err)
		assert.Empty(c, keys)
	}, await.Patience, await.Tick)
}

func refused(t *testing.T, err error, status int, code string) request.Refusal {
	t.Helper()
	var refusal *request.Refusal
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, []any{status, code}, []any{refusal.Status, refusal.Code}, refusal.Message)
	return *refusal
}

// shop counts its orders. With hang set it takes an order and never answers.
type shop struct {
	sandboxtest.Site
	orders  atomic.Int32
	hang    atomic.Bool
	ordered chan struct{}
}

func newShop(t *testing.T) *shop {
	s := &shop{ordered: make(chan struct{}, 10)}
	s.Site = sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<title>Shop</title><form method=post action=/order><input id=name name=name aria-label=Name>
			<button id=buy>Place order</button></form><a id=list href=/list>Price list</a>`,
		"/order": func(w http.ResponseWriter, r *http.Request) {
			name := r.FormValue("name")
			s.orders.Add(1)
			s.ordered <- struct{}{}
			if s.hang.Load() {
				<-r.Context().Done()
			}
			w.Header().Set("Content-Type", "text/html")
			_, _ = io.WriteString(w, "<title>Thanks "+name+"</title>Thank you, "+name)
		},
		"/list": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Disposition", `attachment; filename="prices.csv"`)
			_, _ = io.WriteString(w, "item,price\ntea,3\ncode,canary-secret\n")
		},
	})
	return s
}
