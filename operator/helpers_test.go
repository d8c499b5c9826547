package operator_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/operator"
	"porthole/operator/operatortest"
	"porthole/operator/request"
	"porthole/sandbox/sandboxtest"
	"porthole/stream"
)

type fields = map[string]any

func toJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// open sends a request and returns the response unread. Headers are names and values in turn.
func open(t *testing.T, method, url, body string, headers ...string) *http.Response {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), await.Patience)
	t.Cleanup(cancel)
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	response, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	return response
}

// A reply is a whole response.
type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func send(t *testing.T, method, url, body string, headers ...string) reply {
	t.Helper()
	response := open(t, method, url, body, headers...)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{t, response.StatusCode, response.Header, string(content)}
}

func (r reply) decode(status int, into any) {
	r.t.Helper()
	require.Equal(r.t, status, r.status, r.body)
	require.NoError(r.t, json.Unmarshal([]byte(r.body), into), r.body)
}

// A run has the fields of its events, and a few of its own.
type run struct {
	stream.Event
	Next    string
	Webhook fields
}

func (r reply) run(status int) (run run) {
	r.t.Helper()
	r.decode(status, &run)
	return run
}

func (r reply) refusal(status int) request.Refusal {
	r.t.Helper()
	var body struct{ Error request.Refusal }
	r.decode(status, &body)
	assert.Contains(r.t, r.header.Get("Content-Type"), "application/json")
	assert.NotEmpty(r.t, body.Error.Code)
	assert.NotEmpty(r.t, body.Error.Message)
	return body.Error
}

// events returns the messages of a stream that has ended with its run.
func (r reply) events() (events []stream.Event) {
	r.t.Helper()
	require.Equal(r.t, http.StatusOK, r.status, r.body)
	lines := bufio.NewReader(strings.NewReader(r.body))
	for len(events) == 0 || last(events).Type != stream.Done {
		events = append(events, next(r.t, lines))
	}
	return events
}

// next reads one message.
func next(t *testing.T, lines *bufio.Reader) (event stream.Event) {
	t.Helper()
	for {
		line, err := lines.ReadString('\n')
		require.NoError(t, err)
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			require.NoError(t, json.Unmarshal([]byte(data), &event))
			return event
		}
	}
}

func last[T any](all []T) T { return all[len(all)-1] }

func ofType(events []stream.Event, kind stream.Type) (chosen []stream.Event) {
	for _, event := range events {
		if event.Type == kind {
			chosen = append(chosen, event)
		}
	}
	return chosen
}

func artifact(t *testing.T, outcome *stream.Outcome, name string) stream.Artifact {
	t.Helper()
	for _, a := range outcome.Artifacts {
		if a.Name == name {
			return a
		}
	}
	require.Failf(t, "an artifact is missing", "%s is not among %v", name, outcome.Artifacts)
	return stream.Artifact{}
}

// node runs a script of testdata, and decodes what it prints.
func node(t *testing.T, into any, script string, args ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), await.Patience)
	defer cancel()
	command := exec.CommandContext(ctx, "node", append([]string{"testdata/" + script}, args...)...)
	var complaints strings.Builder
	command.Stderr = &complaints
	printed, err := command.Output()
	require.NoError(t, err, complaints.String())
	assert.Empty(t, complaints.String())
	require.NoError(t, json.Unmarshal(printed, into), string(printed))
}

// serve starts a service whose model is a script.
func serve(t *testing.T, script modeltest.Script, options ...func(*operator.Config)) *operatortest.Service {
	return operatortest.Start(t, append(options, operatortest.Model(t, script))...)
}

// answers is a model that needs no page.
var answers = modeltest.Sequence(modeltest.Finish("Forty-two."))

// noBrowsers leaves each run in the queue.
func noBrowsers(config *operator.Config) { config.MaxRuns = new(0) }

// heldUntil is a script that waits, in every turn, until release is closed. It signals asked as it begins to.
func heldUntil(release <-chan struct{}, asked chan<- struct{}, script modeltest.Script) modeltest.Script {
	return func(turn modeltest.Turn) modeltest.Answer {
		select {
		case asked <- struct{}{}:
		default:
		}
		select {
		case <-release:
		case <-turn.Context.Done():
		}
		return script(turn)
	}
}

// A shop has one form, and remembers what was ordered with it.
type shop struct {
	sandboxtest.Site
	mu     sync.Mutex
	orders []string
}

func newShop(t *testing.T) *shop {
	s := &shop{}
	s.Site = sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<title>Shop</title><form method=post action=/order><label>Name <input name=name></label><button>Order</button></form>`,
		"POST /order": func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.orders = append(s.orders, r.FormValue("name"))
			fmt.Fprintf(w, `<!doctype html><title>Thanks</title><p>Well done: order %d`, 7000+len(s.orders))
		},
	})
	return s
}

func (s *shop) ordered() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.orders
}

func (s *shop) task() string { return "Order as Zoë at " + s.URL + "/, and say when it is done." }

// shopper orders, and answers with what the page then says.
func shopper(turn modeltest.Turn) (answer modeltest.Answer) {
	switch {
	case turn.Sees("Well done"):
		answer = modeltest.Say("That is done.").And(modeltest.Finish(strings.TrimSpace(turn.Line("Well done"))))
	case turn.Number == 1:
		answer = modeltest.Say("Ordering.").And(modeltest.Fill(turn.Ref(`textbox "Name"`), "Zoë"), modeltest.Click(turn.Ref(`button "Order"`)))
	default:
		answer = modeltest.Say("I could not order.")
	}
	answer.Usage = &stream.Usage{PromptTokens: 100, CompletionTokens: 10}
	return answer
}
