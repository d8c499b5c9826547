package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"porthole/agent/model"
	"porthole/stream"
)

const (
	// largestRequest keeps requests affordable for models whose window is far larger.
	largestRequest = 150_000
	// mostPictures is well under what providers take in one request.
	mostPictures = 20
	// mostOverflows is how often in a row a request is halved after the provider calls it too long.
	mostOverflows = 4
)

// use makes m the run's model. A quarter of its window is left for the reply and for error in our estimates.
func (r *run) use(m model.Model) {
	r.Model, r.result.Model = m, m.Info()
	r.window = min(cmp.Or(m.Info().ContextWindow*3/4, largestRequest), largestRequest)
	r.meter.estimated, r.meter.counted = 0, 0
}

// think gets the model's next message, shrinking the history or changing the model where that helps.
func (r *run) think(ctx context.Context) (model.Message, error) {
	for overflows := 0; ; {
		request, err := r.request(ctx)
		if err != nil {
			return model.Message{}, err
		}
		reply, err := r.complete(ctx, request)

		var kind model.ErrorKind
		if failure, ok := errors.AsType[*model.Error](err); ok && ctx.Err() == nil {
			kind = failure.Kind
		}
		switch {
		case kind == model.Overflow && overflows < mostOverflows:
			overflows++
			r.window = r.size(request) * 2 / 3
			r.report(fmt.Errorf("%w; trying again with a shorter history", err))
			continue
		case kind == model.Unavailable && r.Fallback != nil:
			r.report(fmt.Errorf("%w; %s takes over", err, r.Fallback.Info()))
			r.use(r.Fallback)
			r.Fallback = nil
			continue
		}

		if reply.Text != "" {
			r.said = append(r.said, reply.Text)
		}
		r.step.Model = r.Model.Info().String()
		r.step.Shown, r.step.Shrunk = r.history.unseen()
		if r.last {
			r.step.Shown = append(r.step.Shown, Shown{Role: model.User, Text: lastTurnNotice(r.limit)})
		}
		if err == nil {
			r.outage = nil
			r.hear(reply)
			return reply, nil
		}
		r.step.Said, r.step.Error = reply.Text, cmp.Or(context.Cause(ctx), err).Error()
		r.record()
		if kind == model.CutOff && request.MaxTokens > 0 && request.MaxTokens < longestReply {
			err = errNoRoom // our own cap cut it off
		}
		return reply, err
	}
}

// request returns the next request, made to fit the context window and the token budget.
func (r *run) request(ctx context.Context) (model.Request, error) {
	build := func(offered []model.Tool) (request model.Request, fits bool) {
		request = model.Request{System: systemPrompt, Messages: r.history.messages, Tools: offered, Temperature: r.task.Temperature}
		if r.last {
			request.Messages = append(slices.Clip(request.Messages), model.Message{Role: model.User, Text: lastTurnNotice(r.limit)})
		}
		request.MaxTokens, fits = r.meter.replyCap(r.size(request), r.last)
		return request, fits
	}

	request, fits := build(r.offered)
	if size := r.size(request); max(size, r.meter.predict(size)) > r.window || r.history.pictures > mostPictures {
		r.shrink(ctx, (r.window-fixedTokens(r.offered))/2, r.task.Vision)
		request, fits = build(r.offered)
	}
	if !fits && r.last {
		finishOnly := r.offered[len(r.offered)-1:]
		if request, fits = build(finishOnly); !fits {
			r.shrink(ctx, (r.meter.budget-r.meter.spent-fixedTokens(finishOnly))*2/3, false)
			request, fits = build(finishOnly)
		}
	}
	if !fits {
		return request, errNoRoom
	}
	return request, nil
}

// size estimates a request's tokens. Its messages are the history's, and perhaps one more.
func (r *run) size(request model.Request) int {
	tokens := fixedTokens(request.Tools) + r.history.tokens
	for _, message := range request.Messages[len(r.history.messages):] {
		tokens += messageTokens(message)
	}
	return tokens
}

// shrink cuts the history down to room tokens, around a whole view of the page.
func (r *run) shrink(ctx context.Context, room int, withPicture bool) {
	ctx, done := r.glance(ctx)
	defer done()
	if r.view != nil && !r.view.Whole {
		seen, _ := r.Session.Look(ctx, true) // a page that cannot be read is left out
		r.view = seen.View
	}
	var picture []model.Image
	if withPicture {
		picture = r.picture(ctx)
	}
	r.history.shrink(room, r.view, picture)
}

// complete makes one model call and counts it. What comes back is redacted, as it goes out again.
func (r *run) complete(ctx context.Context, request model.Request) (model.Message, error) {
	info := r.Model.Info()
	ctx, span := otel.Tracer("porthole/agent").Start(ctx, "chat "+info.Name, trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("gen_ai.operation.name", "chat"),
			attribute.String("gen_ai.provider.name", info.Provider), attribute.String("gen_ai.request.model", info.Name)))
	defer span.End()

	words := r.Session.Config().Secrets.Stream()
	delta := func(piece string) {
		if piece != "" {
			r.emit(stream.Event{Type: stream.Delta, Text: piece})
		}
	}
	request.OnText = func(piece string) { delta(words.Next(piece)) }
	request.OnTrouble = func(trouble *model.Error) {
		r.task.Vision = r.task.Vision && trouble.Kind != model.NoVision
		if trouble.Kind == model.Unavailable {
			r.outage = trouble
		}
		r.report(trouble)
	}

	began := time.Now()
	reply, err := r.Model.Complete(ctx, request)
	delta(words.Flush())
	r.step.Timings.ModelMS += time.Since(began).Milliseconds()
	r.step.Usage.Add(reply.Usage)
	r.result.Usage.Add(reply.Usage)
	if err == nil || reply.Usage.Total() > 0 {
		r.meter.record(r.size(request), reply)
	}

	span.SetAttributes(attribute.Int("gen_ai.usage.input_tokens", reply.Usage.PromptTokens),
		attribute.Int("gen_ai.usage.output_tokens", reply.Usage.CompletionTokens))
	if err != nil {
		span.SetStatus(codes.Error, r.code(err))
	}
	reply.Message.Role, reply.Message.Text = model.Assistant, r.redact(strings.TrimSpace(reply.Message.Text))
	return reply.Message, err
}
