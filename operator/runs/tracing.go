package runs

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"porthole/agent"
	"porthole/stream"
)

// callerTrace is the caller's place in its own trace, as W3C headers. It is stored with the run, so that whichever
// node works on the run, or ends it, can join that trace.
type callerTrace = propagation.MapCarrier

func callerTraceOf(ctx context.Context) callerTrace {
	carrier := callerTrace{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier
}

// startSpan begins a run's span, from the moment that the run was accepted. It holds no word of the task or a page.
func startSpan(r ref, h *header) trace.Span {
	ctx := propagation.TraceContext{}.Extract(context.Background(), h.Trace)
	_, span := otel.Tracer("porthole/operator/runs").Start(ctx, "invoke_agent porthole",
		trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(h.Created), trace.WithAttributes(
			attribute.String("gen_ai.operation.name", "invoke_agent"), attribute.String("gen_ai.agent.name", "porthole"),
			attribute.String("porthole.run.id", r.ID), attribute.String("porthole.tenant", r.Tenant)))
	return span
}

func endSpan(span trace.Span, result agent.Result) {
	span.SetAttributes(
		attribute.String("gen_ai.provider.name", result.Model.Provider), attribute.String("gen_ai.request.model", result.Model.Name),
		attribute.Int("gen_ai.usage.input_tokens", result.Usage.PromptTokens), attribute.Int("gen_ai.usage.output_tokens", result.Usage.CompletionTokens),
		attribute.String("porthole.run.status", string(result.Status)), attribute.String("porthole.run.stopped_because", string(result.Stopped)),
		attribute.Bool("porthole.run.success", result.Success), attribute.Int("porthole.run.steps", result.Steps))
	if result.Stopped == stream.StopError {
		span.SetStatus(codes.Error, string(result.Status))
	}
	span.End()
}
