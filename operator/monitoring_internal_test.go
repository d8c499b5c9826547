package operator

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTracingIsOffUnlessAskedFor(t *testing.T) {
	const endpoint, exporter = "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_TRACES_EXPORTER"
	for wanted, environments := range map[bool][]map[string]string{
		true:  {{endpoint: "x"}, {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "x"}, {exporter: "OTLP"}},
		false: {{}, {"OTEL_SERVICE_NAME": "x"}, {endpoint: "x", exporter: "none"}, {endpoint: "x", "OTEL_SDK_DISABLED": "True"}},
	} {
		for _, environment := range environments {
			assert.Equal(t, wanted, tracingWanted(func(name string) string { return environment[name] }), environment)
		}
	}
}
