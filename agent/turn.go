package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/stream"
)

// turn asks the model once and does what it says. In the last turn no browser tool runs.
func (r *run) turn(ctx context.Context) error {
	waited := r.beginStep()
	interruption, err := r.Host.Checkpoint(ctx)
	if err != nil {
		return err
	}
	r.heed(ctx, interruption)
	if r.replay(ctx) {
		r.endStep(waited)
		return nil
	}

	r.handOver(ctx)
	reply, err := r.think(ctx)
	if errors.Is(err, errNoRoom) {
		r.limit = cmp.Or(r.limit, stream.StopBudget)
		return nil
	}
	if err != nil {
		return err
	}
	r.act(ctx, reply)
	r.endStep(waited)
	return nil
}

// beginStep returns how long the run has waited so far.
func (r *run) beginStep() time.Duration {
	r.step = Step{Step: r.result.Steps + 1, Began: time.Now()}
	if r.step.Step == 1 {
		r.step.System = systemPrompt
		for _, tool := range r.offered {
			r.step.Tools = append(r.step.Tools, tool.Name)
		}
	}
	return r.clock.idle()
}

// endStep emits and records the turn. waited is what beginStep returned.
func (r *run) endStep(waited time.Duration) {
	timings := &r.step.Timings
	timings.WaitingMS = (r.clock.idle() - waited).Milliseconds()
	timings.BrowserMS = max(time.Since(r.step.Began).Milliseconds()-timings.ModelMS-timings.WaitingMS, 0)
	if r.view != nil {
		r.step.URL = r.view.URL
	}
	if r.task.Screenshots && r.Session.Current() != nil && r.life.Err() == nil {
		r.step.Screenshot = r.Host.Screenshot(r.camera.shoot(r.life).wait)
	}
	r.record()
	r.emit(stream.Event{Type: stream.Step, Screenshot: r.step.Screenshot, Usage: new(r.step.Usage), Timings: new(*timings)})
}

func (r *run) record() {
	if err := r.Host.Record(context.WithoutCancel(r.life), r.step); err != nil {
		r.abort(err)
	}
}

// heed tells the model what people have said or done.
func (r *run) heed(ctx context.Context, interruption Interruption) {
	if r.Pilot != nil && interruption.any() {
		r.Pilot.Interrupt()
	}
	for _, guidance := range interruption.Guidance {
		words := tagged("guidance", r.redact(guidance))
		r.history.briefs = append(r.history.briefs, words)
		r.history.tell(words)
	}
	if interruption.Touched {
		message := model.Message{Role: model.User, Text: touchedNotice}
		r.look(ctx, &message, true)
		r.history.add(message)
	}
}

// hear traces what the model was shown and said. Unless it failed, the reply joins the history and its thoughts are emitted.
func (r *run) hear(ctx context.Context, reply model.Message, failure error) {
	const longestNote = 4000
	if reply.Text != "" {
		r.said = append(r.said, reply.Text)
	}
	r.step.Model, r.step.Said = r.Model.Info().String(), reply.Text
	r.step.Shown, r.step.Shrunk = r.history.unseen()
	if r.last {
		r.step.Shown = append(r.step.Shown, Shown{Role: model.User, Text: lastTurnNotice(r.limit)})
	}
	if failure != nil {
		r.step.Error = cmp.Or(context.Cause(ctx), failure).Error()
		r.record()
		return
	}

	r.outage, r.attempt = nil, 0
	r.result.Steps++
	reasoning := ""
	if reply.Reasoning != nil {
		reasoning = strings.TrimSpace(reply.Reasoning.Text)
	}
	r.step.Reasoning = reasoning
	if reply.Text != "" || len(reply.Calls) > 0 {
		r.history.add(reply)
	}
	if note := cmp.Or(reply.Text, reasoning); note != "" {
		r.history.notes = append(r.history.notes, text.Clip(note, longestNote))
	}
	r.emit(stream.Event{Type: stream.Thoughts, Thoughts: cmp.Or(reply.Text, reasoning, inWords(reply.Calls), "The model's reply was empty.")})
}

func inWords(calls []model.Call) string {
	described := make([]string, len(calls))
	for i, call := range calls {
		if described[i] = tools.Describe(call.Name, []byte(call.Arguments)); call.Name == finishTool {
			described[i] = "Giving the answer."
		}
	}
	return strings.Join(described, "; ")
}
