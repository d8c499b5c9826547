package runs

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"porthole/agent"
	"porthole/internal/text"
	"porthole/operator/artifact"
	"porthole/sandbox"
	"porthole/sandbox/secret"
	"porthole/stream"
)

var _ agent.Host = (*execution)(nil)

// Emit implements agent.Host.
func (e *execution) Emit(_ context.Context, event stream.Event) error {
	if event.Type == stream.Delta {
		e.whisper(e.words.next(event))
		return nil
	}
	e.whisper(e.words.flush())
	e.s.metrics.observe(event)
	return e.emit(event)
}

// emit also logs the first error of each kind. What pages and models wrote stays in the event.
func (e *execution) emit(event stream.Event) error {
	if event.Type == stream.Error && !*event.Fatal {
		if _, logged := e.troubles.LoadOrStore(event.Code, nil); !logged {
			e.s.logFor(e.ref).Info().Str("code", event.Code).Msg("run met an error")
		}
	}
	return e.journal.emit(redacted(e.plan.vault, event))
}

// report emits an event for a caller who can do nothing about a broken log. That ends the run by itself.
func (e *execution) report(event stream.Event) { _ = e.emit(event) }

// reportPage is report for what a page can cause without end.
func (e *execution) reportPage(event stream.Event) {
	most := e.s.config.Limits.PageEvents
	switch count := int(e.reports.Add(1)); {
	case count <= most:
		e.report(event)
	case count == most+1:
		e.report(stream.Failure(sandbox.TroubleLimit, fmt.Sprintf("pages have caused %d url and error events; no more are sent", most), false))
	}
}

// whisper passes the model's words to whoever is reading now. Their Seq is that of the event that they follow.
func (e *execution) whisper(delta stream.Event) {
	if delta.Text == "" {
		return
	}
	h := e.journal.current()
	data, _ := json.Marshal(stream.Event{ // it holds no raw JSON, so it cannot fail
		Type: stream.Delta, RunID: e.ref.ID, Seq: h.Seq, Time: time.Now().UTC(), Step: delta.Step, URL: h.URL, Text: delta.Text, Attempt: delta.Attempt,
	})
	e.s.store.Whisper(e.ref.key(), data)
}

// words redacts the model's words across the pieces in which they arrive.
type words struct {
	mu     sync.Mutex
	stream *secret.Stream
	latest stream.Event
}

func (w *words) next(delta stream.Event) stream.Event {
	w.mu.Lock()
	defer w.mu.Unlock()
	if delta.Attempt != w.latest.Attempt {
		w.stream.Flush() // what was held back of a failed attempt goes with it
	}
	w.latest, delta.Text = delta, w.stream.Next(delta.Text)
	return delta
}

func (w *words) flush() stream.Event {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.latest.Text = w.stream.Flush()
	return w.latest
}

// Record implements agent.Host.
func (e *execution) Record(_ context.Context, step agent.Step) error {
	data, err := text.JSON(step)
	if err != nil {
		return err
	}
	return e.journal.note(draft{step: redactJSON(e.plan.vault, data)})
}

// Screenshot implements agent.Host.
func (e *execution) Screenshot(wait func() ([]byte, error)) string {
	return e.files.screenshot(artifact.ScreenshotPrefix, wait)
}

// Checkpoint implements agent.Host.
func (e *execution) Checkpoint(ctx context.Context) (agent.Interruption, error) {
	return e.desk.checkpoint(ctx)
}

// Ask implements agent.Host.
func (e *execution) Ask(ctx context.Context, question string) (string, bool, error) {
	reply, err := e.desk.ask(ctx, stream.Question{Kind: stream.Ask, Text: question})
	if reply == nil {
		return "", false, err
	}
	return reply.Text, true, nil
}

// intend returns once a write's intent is stored. A node that has lost the run fails here, and so makes no write.
func (e *execution) intend(ctx context.Context, write stream.Write) error {
	// A question is how an event carries a write, so this bounds it as one that awaits approval would be.
	carrier := bounded(redacted(e.plan.vault, stream.Event{Question: &stream.Question{Action: &write}}))
	if err := e.journal.note(draft{entry: entry{Intent: carrier.Question.Action}}); err != nil {
		return err
	}
	return e.journal.flush(ctx)
}

// redacted returns a copy of an event in which nothing that a person, page or model wrote holds a secret.
// The service's own words are left alone, so that a short secret cannot damage them.
func redacted(vault *secret.Vault, event stream.Event) stream.Event {
	redact := func(texts ...*string) {
		for _, each := range texts {
			*each = vault.Redact(*each)
		}
	}
	redact(&event.URL, &event.Thoughts, &event.Title, &event.Errors)
	if event.Call != nil {
		event.Call = new(*event.Call)
		redact(&event.Tool, &event.Result)
		event.Arguments = redactJSON(vault, event.Arguments)
	}
	if event.Question != nil {
		event.Question = new(*event.Question)
		redact(&event.Question.Text)
	}
	if event.Question != nil && event.Question.Action != nil {
		write := *event.Question.Action
		write.Arguments, write.Form = redactJSON(vault, write.Arguments), slices.Clone(write.Form)
		redact(&write.Description, &write.Host, &write.URL)
		for i := range write.Form {
			redact(&write.Form[i].Name, &write.Form[i].Value)
		}
		event.Question.Action = &write
	}
	return event
}

// redactJSON leaves a missing value missing.
func redactJSON(vault *secret.Vault, data []byte) json.RawMessage {
	if len(data) == 0 {
		return nil
	}
	return vault.RedactJSON(data)
}
