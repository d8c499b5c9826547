package operator

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

func metricsRoutes() []route {
	return []route{{
		method: http.MethodGet, path: "/metrics", handle: (*Server).metrics,
		name: "readMetrics", summary: "This node's figures, for Prometheus",
		replies: []reply{{http.StatusOK, "The figures", echo.MIMETextPlain, gives[string]("")}},
	}}
}

func (s *Server) metrics(c *call) error {
	promhttp.HandlerFor(s.runs.Metrics(), promhttp.HandlerOpts{}).ServeHTTP(c.Response(), c.Request())
	return nil
}

// traced is the call's context, in the trace that its traceparent header names.
func (c *call) traced() context.Context {
	return propagation.TraceContext{}.Extract(c.ctx(), propagation.HeaderCarrier(c.Request().Header))
}

// startTracing exports the whole process's spans over OTLP, if OpenTelemetry's variables ask for that.
func (s *Server) startTracing(ctx context.Context) error {
	if !tracingWanted(os.Getenv) {
		return nil
	}
	client := otlptracehttp.NewClient()
	if strings.EqualFold(otlpSetting(os.Getenv, "PROTOCOL"), "grpc") {
		client = otlptracegrpc.NewClient()
	}
	exporter, err := otlptrace.New(ctx, client)
	if err != nil {
		return fmt.Errorf("exporting spans as the OTEL_ variables ask: %w", err)
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "porthole")), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return fmt.Errorf("reading OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	complain := func(err error) { s.log.Warn().Err(err).Msg("could not export spans") }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(complain))
	otel.SetTracerProvider(provider)
	s.closers = append(s.closers, func() {
		within(flushTime, func(ctx context.Context) {
			if err := provider.Shutdown(ctx); err != nil {
				complain(err)
			}
		})
	})
	return nil
}

// tracingWanted follows https://opentelemetry.io/docs/specs/otel/configuration/sdk-environment-variables/,
// except that with no variable at all nothing is sent.
func tracingWanted(getenv func(string) string) bool {
	exporters := strings.ToLower(getenv("OTEL_TRACES_EXPORTER"))
	return !strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true") &&
		(strings.Contains(exporters, "otlp") || exporters == "" && otlpSetting(getenv, "ENDPOINT") != "")
}

func otlpSetting(getenv func(string) string, name string) string {
	return cmp.Or(getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), getenv("OTEL_EXPORTER_OTLP_"+name))
}
