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
	// leastRoom is the history, in tokens, without which no work can be done, whatever the window is said to be.
	leastRoom = 800
	// mostPictures is well under what providers take in one request.
	mostPictures = 20
	// mostOverflows is how often in a row a request is cut by a third after the provider calls it too long.
	mostOverflows = 4
)

// use makes m the run's model.
func (r *run) use(m model.Model) {
	r.Model, r.result.Model = m, m.Info()
	r.window = largestRequest
	r.meter.estimated, r.meter.counted = 0, 0
}

// think gets the model's next message, shrinking the history or changing the model where that helps.
func (r *run) think(ctx context.Context) (model.Message, error) {
	if r.last && r.outage != nil && r.Fallback != nil {
		r.fallBack(r.outage)
	}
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
			r.narrow(ctx, request, overflows)
			overflows++
			r.report(fmt.Errorf("%w; trying again with a shorter history", err))
		case kind == model.Unavailable && r.Fallback != nil:
			r.fallBack(err)
		default:
			r.hear(ctx, reply.Message, err)
			if kind == model.CutOff && r.cutByBudget(request, reply) {
				err = errNoRoom
			}
			return reply.Message, err
		}
	}
}

// narrow shrinks the history, and the window for good, after so many requests in a row were too long.
// The first time leaves room for a page, however short the request was.
func (r *run) narrow(ctx context.Context, refused model.Request, overflows int) {
	fixed := fixedTokens(r.offered)
	estimate := fixed + max((r.size(refused)-fixed)*2/3, 3*leastRoom>>overflows)
	r.window = min(r.window, max(estimate, r.meter.predict(estimate)))
	r.shrink(ctx, r.room(), r.task.Vision)
}

// room is the estimated size that the history may have. A provider that counts less than we do may be cutting
// the prompt, so it earns no more. A quarter of the model's window is left for the reply and for error in our estimates.
func (r *run) room() int {
	window := min(r.window, r.Model.Info().ContextWindow*3/4)
	window = min(window, max(r.meter.within(window), window/3))
	return max(window-fixedTokens(r.offered), leastRoom)
}

func (r *run) fallBack(outage error) {
	r.report(fmt.Errorf("%w; %s takes over", outage, r.Fallback.Info()))
	r.use(r.Fallback)
	r.Fallback = nil
}

// cutByBudget reports whether a reply that was cut off had reached the cap that the budget set, and not the model's own.
func (r *run) cutByBudget(request model.Request, reply model.Reply) bool {
	wrote := cmp.Or(reply.Usage.CompletionTokens, messageTokens(reply.Message))
	return request.MaxTokens > 0 && request.MaxTokens < r.Model.Info().LongestReply() && wrote >= request.MaxTokens*9/10
}

// request returns the next request, made to fit the context window and the token budget.
func (r *run) request(ctx context.Context) (model.Request, error) {
	build := func(offered []model.Tool) (request model.Request, err error) {
		request = model.Request{
			System: systemPrompt, Messages: r.history.messages, Tools: offered, Temperature: r.task.Temperature,
			Patience: r.task.Limits.patience(), Replaceable: r.Fallback != nil,
		}
		if r.last {
			request.Messages = append(slices.Clip(request.Messages), model.Message{Role: model.User, Text: lastTurnNotice(r.limit)})
		}
		request.MaxTokens, err = r.replyCap(request)
		return request, err
	}

	request, err := build(r.offered)
	if r.history.tokens > r.room() || r.history.pictures > mostPictures {
		r.shrink(ctx, r.room(), r.task.Vision)
		request, err = build(r.offered)
	}
	if err != nil && r.last {
		finishOnly := r.offered[len(r.offered)-1:]
		if request, err = build(finishOnly); err != nil {
			r.shrink(ctx, (r.meter.within(r.meter.budget-r.meter.spent-shortestAnswer)*7/8-fixedTokens(finishOnly))*3/4, false)
			request, err = build(finishOnly)
		}
	}
	return request, err
}

func (r *run) replyCap(request model.Request) (int, error) {
	tokens, err := r.meter.replyCap(r.size(request), r.last)
	return min(tokens, r.Model.Info().LongestReply()), err
}

// size estimates a request's tokens. Its messages are the history's, and perhaps one more.
func (r *run) size(request model.Request) int {
	tokens := fixedTokens(request.Tools) + r.history.tokens
	for _, message := range request.Messages[len(r.history.messages):] {
		tokens += messageTokens(message)
	}
	return tokens
}

// shrink cuts the history down to well under room tokens, around a whole view of the page.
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
func (r *run) complete(ctx context.Context, request model.Request) (model.Reply, error) {
	info := r.Model.Info()
	ctx, span := otel.Tracer("porthole/agent").Start(ctx, "chat "+info.Name, trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("gen_ai.operation.name", "chat"),
			attribute.String("gen_ai.provider.name", info.Provider), attribute.String("gen_ai.request.model", info.Name)))
	defer span.End()

	r.attempt++
	request.OnText = func(piece string) { r.emit(stream.Event{Type: stream.Delta, Text: piece, Attempt: r.attempt}) }
	request.OnRetry = func(spent stream.Usage) (int, error) {
		r.attempt++
		r.count(request, spent)
		return r.replyCap(request)
	}
	request.OnTrouble = func(trouble *model.Error) {
		r.task.Vision = r.task.Vision && trouble.Kind != model.NoVision
		if trouble.Kind == model.Unavailable {
			r.outage = trouble
		}
		r.report(trouble)
	}

	began := time.Now()
	reply, err := r.Model.Complete(ctx, request)
	r.step.Timings.ModelMS += time.Since(began).Milliseconds()
	r.count(request, reply.Usage)
	if err == nil && reply.Usage.Total() == 0 { // estimates are spent where the provider reports nothing
		r.meter.spent += r.meter.predict(r.size(request)) + messageTokens(reply.Message)
	}

	span.SetAttributes(attribute.Int("gen_ai.usage.input_tokens", reply.Usage.PromptTokens),
		attribute.Int("gen_ai.usage.output_tokens", reply.Usage.CompletionTokens))
	if err != nil {
		span.SetStatus(codes.Error, r.code(err))
	}
	reply.Message.Text = r.redact(strings.TrimSpace(reply.Message.Text))
	return reply, err
}

func (r *run) count(request model.Request, usage stream.Usage) {
	r.step.Usage.Add(usage)
	r.result.Usage.Add(usage)
	r.meter.record(r.size(request), usage)
}
