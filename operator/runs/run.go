package runs

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"porthole/operator/store"
	"porthole/stream"
)

// Run is where a run stands. It is given out as JSON, once its links have been filled in: as in events,
// a screenshot and an artifact's URL hold the artifact's name.
type Run struct {
	ID      string        `json:"run_id"`
	Status  stream.Status `json:"status"`
	Created time.Time     `json:"created_at"`
	Ended   time.Time     `json:"ended_at,omitzero"`
	// Task is the task's beginning.
	Task         string `json:"task"`
	Model        string `json:"model"`
	DashboardURL string `json:"dashboard_url,omitzero"`
	EventsURL    string `json:"events_url,omitzero"`
	ViewURL      string `json:"view_url,omitzero"`

	// Seq, Step and URL are those of the latest event.
	Seq  uint64 `json:"seq"`
	Step int    `json:"step"`
	URL  string `json:"url,omitzero"`

	Question    *stream.Question `json:"question,omitzero"`
	Errors      string           `json:"errors,omitzero"`
	Usage       stream.Usage     `json:"usage"`
	Metadata    json.RawMessage  `json:"metadata,omitzero"`
	WorkspaceID string           `json:"workspace_id,omitzero"`
	ThreadID    string           `json:"thread_id,omitzero"`
	// KeptUntil is how long the browser waits for a run that continues from this one.
	KeptUntil time.Time     `json:"kept_until,omitzero"`
	Webhook   *WebhookState `json:"webhook,omitzero"`

	// Outcome is set once the run has ended.
	*stream.Outcome
}

// Get returns one run.
func (s *Service) Get(ctx context.Context, tenant, id string) (Run, error) {
	last, err := s.find(ctx, ref{tenant, id})
	if err != nil {
		return Run{}, err
	}
	run, err := s.describe(ctx, ref{tenant, id}, last)
	return run, refusal(id, err)
}

// Asked is what is kept of a run's request, with its secrets redacted.
type Asked struct {
	Task  string `json:"task"`
	Model string `json:"model"`
	// Settings are request.Settings. A run from before they were kept has none.
	Settings json.RawMessage `json:"settings,omitzero"`
}

// Asked returns what a run was asked.
func (s *Service) Asked(ctx context.Context, tenant, id string) (Asked, error) {
	if _, err := s.find(ctx, ref{tenant, id}); err != nil {
		return Asked{}, err
	}
	header, err := s.header(ctx, ref{tenant, id})
	if err != nil {
		return Asked{}, refusal(id, err)
	}
	return Asked{header.Task, header.Model, header.Settings}, nil
}

// Wait returns a run when it has ended or has a question, or as it stands after the timeout.
func (s *Service) Wait(ctx context.Context, tenant, id string, timeout time.Duration) (Run, error) {
	run, err := s.Get(ctx, tenant, id)
	if err != nil || run.Status.Ended() || run.Question != nil || timeout <= 0 {
		return run, err
	}
	waitCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for event, err := range s.Events(waitCtx, tenant, id, run.Seq, EventOptions{Bystander: true}) {
		if err != nil || event.Question != nil {
			break
		}
	}
	return s.Get(ctx, tenant, id) // whatever ended the wait
}

// describe completes what a run's last entry says of it.
func (s *Service) describe(ctx context.Context, r ref, last entry) (Run, error) {
	header, err := s.header(ctx, r)
	if err != nil {
		return Run{}, err
	}
	run := newRun(r, header, last)
	if header.Hook != "" {
		run.Webhook, err = s.outbox.state(ctx, hook{r, header.Hook})
		if errors.Is(err, store.ErrNotFound) { // the run is being deleted
			err = nil
		}
	}
	return run, err
}

func newRun(r ref, header *header, last entry) Run {
	head := last.Head
	run := Run{
		ID: r.ID, Status: head.Status, Created: header.Created, Task: header.beginning(), Model: header.Model,
		Seq: head.Seq, Step: head.Step, URL: head.URL, Question: head.Question, Usage: head.Usage,
		Metadata: header.Metadata, WorkspaceID: header.WorkspaceID, ThreadID: header.ThreadID, KeptUntil: last.KeptUntil,
	}
	if header.Hook != "" {
		run.Webhook = &WebhookState{Status: WebhookPending}
	}
	if done := last.Event; head.Status.Ended() {
		run.Ended, run.Model, run.Errors, run.Outcome = done.Time, done.Model, done.Errors, done.Outcome
	}
	return run
}
