//go:build e2e

package faults

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"porthole/operator/client"
	"porthole/operator/runs"
	"porthole/stream"
)

// TestACluster has one node with no browsers, so whatever a caller asks of it has to cross to the other.
func TestACluster(t *testing.T) {
	t.Parallel()
	s, spans := newSite(t), receiveSpans(t)
	s.env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + spans.URL}
	c := startCluster(t, s, "0", "1")
	front, worker := c.nodes[0], c.nodes[1]

	t.Log("any node takes, streams and answers a run, and serves its files")
	const traceID, callerSpan, password = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7", "a-password-for-no-span"
	traced := client.New(front.URL, "")
	traced.HTTP = &http.Client{Transport: withHeader{"Traceparent", "00-" + traceID + "-" + callerSpan + "-01"}}
	approved := s.buy("approved", traced, front.Client, func(event stream.Event) {
		if event.Question != nil {
			_, err := front.Reply(t.Context(), event.RunID, runs.Reply{QuestionID: event.Question.ID, Approve: new(true)})
			assert.NoError(t, err)
		}
	}, fields{"approve_before": "place order", "secrets": fields{"PASSWORD": password}, "task": "Buy for approved. Use " + password})
	assert.Equal(t, bought, approved.audit(front.Client))
	assert.Equal(t, bought, approved.audit(worker.Client))
	assert.Contains(t, transcript(approved.seen), `"kind":"approval"`)

	t.Log("fifty racing starts with one key make one run, which any node cancels")
	asked, _ := s.hold("cancelled")
	var racers []*purchase
	for i := range 50 {
		racers = append(racers, s.buy("cancelled", c.nodes[i%2].Client, c.nodes[i/2%2].Client, nil))
	}
	await(t, "the model's turn", asked)
	run, err := front.Start(t.Context(), s.request("cancelled"))
	require.NoError(t, err)
	_, err = front.Cancel(t.Context(), run.ID)
	require.NoError(t, err)
	for _, racer := range racers {
		assert.Equal(t, stream.Cancelled, racer.done().Status)
		assert.Equal(t, run.ID, racer.id)
	}

	t.Log("the loss of all NATS is said clearly, and loses nothing")
	asked, release := s.hold("going")
	going := s.buy("going", front.Client, front.Client, nil)
	await(t, "the model's turn", asked)
	waiting, err := front.Start(t.Context(), s.request("waiting"))
	require.NoError(t, err)
	for _, server := range c.servers {
		server.kill()
	}
	release()
	front.awaitUnready("NATS")
	late := s.request("late")
	late.IdempotencyKey = ""
	_, err = front.Start(t.Context(), late)
	refused(t, err, "NATS")
	assert.Empty(t, s.orders("going"), "a write was made with no record of it")
	for _, server := range c.servers {
		server.launch()
	}
	t.Log(going.audit(front.Client))
	queued := s.buy("waiting", front.Client, worker.Client, nil)
	assert.Equal(t, bought, queued.audit(front.Client))
	assert.Equal(t, waiting.ID, queued.id)

	t.Log("the first run's spans joined its caller's trace, and are out by the time that the node has stopped")
	worker.signal(syscall.SIGTERM)
	require.NoError(t, worker.wait())
	parents, names := map[string]string{}, map[string]string{callerSpan: "the caller"}
	all := spans.all()
	for _, span := range all {
		names[hex.EncodeToString(span.SpanId)] = span.Name
	}
	for _, span := range all {
		if hex.EncodeToString(span.TraceId) == traceID {
			parents[span.Name] = names[hex.EncodeToString(span.ParentSpanId)]
		}
	}
	const runSpan = "invoke_agent porthole"
	assert.Subset(t, parents, map[string]string{runSpan: "the caller", "chat scripted": runSpan, "execute_tool browser-interact": runSpan})
	assert.Contains(t, fmt.Sprint(all), approved.id)
	assert.NotRegexp(t, password+"|Buy for|Bergen|/checkout", fmt.Sprint(all))
}

type withHeader struct{ name, value string }

func (h withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set(h.name, h.value)
	return http.DefaultTransport.RoundTrip(r)
}

// A receiver takes spans by OTLP over HTTP.
type receiver struct {
	*httptest.Server
	mu    sync.Mutex
	spans []*tracepb.Span
}

func receiveSpans(t *testing.T) *receiver {
	r := &receiver{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, call *http.Request) {
		var export collector.ExportTraceServiceRequest
		if body, err := io.ReadAll(call.Body); err == nil { // else its sender was killed
			assert.NoError(t, proto.Unmarshal(body, &export))
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, resource := range export.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				r.spans = append(r.spans, scope.Spans...)
			}
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) all() []*tracepb.Span {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.spans
}
