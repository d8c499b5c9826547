package runs

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"porthole/agent"
	"porthole/agent/tools"
	"porthole/agent/tools/catalogue"
	"porthole/stream"
)

// metrics count what this node does. Every label comes from a fixed list, never from a caller, a model or a page.
type metrics struct {
	registry                     *prometheus.Registry
	accepted, steps              prometheus.Counter
	ended, toolCalls, tokens     *prometheus.CounterVec
	runTime, stepTime, modelTime prometheus.Histogram
}

// Metrics returns this node's figures, for Prometheus.
func (s *Service) Metrics() prometheus.Gatherer { return s.metrics.registry }

func newMetrics(s *Service) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(prometheus.WrapRegistererWithPrefix("porthole_", m.registry))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string, least float64) prometheus.Histogram {
		return add.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(least, 2, 14)})
	}
	gauge := func(name, help string, read func() float64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
	}
	m.accepted = counter("runs_accepted_total", "Runs that this node accepted.").WithLabelValues()
	m.ended = counter("runs_total", "Runs that this node ended.", "status", "stopped_because")
	m.steps = counter("steps_total", "Steps that ended.").WithLabelValues()
	m.toolCalls = counter("tool_calls_total", "Tool calls of runs.", "tool", "ok")
	m.tokens = counter("tokens_total", "Tokens, as providers reported them. Cached ones count as prompt too.", "kind")
	m.runTime = seconds("run_duration_seconds", "From a run's acceptance to its end.", 0.5)
	m.stepTime = seconds("step_duration_seconds", "A step's time in the model and the browser.", 0.025)
	m.modelTime = seconds("model_duration_seconds", "A step's time in the model, with retries.", 0.025)
	gauge("runs_running", "Runs that are going on this node.", func() float64 { return float64(s.running()) })
	gauge("runs_queued", "Runs that wait for a browser. Every node reports the whole queue.", s.queued)
	gauge("runs_max", "Browsers that this node may have at once.", func() float64 { return float64(s.config.MaxRuns) })
	m.countTokens(stream.Usage{})
	return m
}

func (s *Service) running() int {
	return len(slices.DeleteFunc(s.slots.executions(), func(e *execution) bool { return isClosed(e.over) }))
}

// queued is not a number while the store does not answer.
func (s *Service) queued() float64 {
	ctx, cancel := context.WithTimeout(s.life, 3*time.Second)
	defer cancel()
	w, err := s.work(ctx, "*.queue.>")
	if err != nil {
		return math.NaN()
	}
	return float64(len(w.queue))
}

// observe counts an event of a run that is going.
func (m *metrics) observe(event stream.Event) {
	if event.Call != nil {
		tool := "other"
		if slices.ContainsFunc(catalogue.All(), func(known *tools.Tool) bool { return known.Name == event.Tool }) {
			tool = event.Tool
		}
		m.toolCalls.WithLabelValues(tool, strconv.FormatBool(event.OK)).Inc()
	}
	if event.Type != stream.Step {
		return
	}
	m.steps.Inc()
	m.stepTime.Observe(float64(event.Timings.ModelMS+event.Timings.BrowserMS) / 1000)
	if !event.Replayed {
		m.modelTime.Observe(float64(event.Timings.ModelMS) / 1000)
	}
	if event.Usage != nil {
		m.countTokens(*event.Usage)
	}
}

func (m *metrics) countTokens(usage stream.Usage) {
	for kind, count := range map[string]int{"prompt": usage.PromptTokens, "completion": usage.CompletionTokens, "cached_prompt": usage.CachedPromptTokens} {
		m.tokens.WithLabelValues(kind).Add(float64(max(count, 0))) // a provider may report anything
	}
}

func (m *metrics) observeEnd(result agent.Result, took time.Duration) {
	m.ended.WithLabelValues(string(result.Status), string(result.Stopped)).Inc()
	m.runTime.Observe(took.Seconds())
}
