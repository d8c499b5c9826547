package operator_test

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type content map[string]struct{ Schema *jsonschema.Schema }

type document struct {
	Servers []struct{ URL string }
	Paths   map[string]map[string]struct {
		OperationID, Summary string
		Parameters           []struct {
			Name, In string
			Schema   *jsonschema.Schema
		}
		RequestBody struct{ Content content }
	}
	Components struct{ Schemas map[string]*jsonschema.Schema }
}

func TestOpenAPI(t *testing.T) {
	t.Parallel()
	shop, service := newShop(t), serve(t, shopper)
	var whole, small document
	send(t, "GET", service.URL+"/openapi.json", "").decode(http.StatusOK, &whole)
	send(t, "GET", service.URL+"/openapi-small.json", "").decode(http.StatusOK, &small)

	t.Run("a public validator passes both documents", func(t *testing.T) {
		var findings []string
		node(t, &findings, "openapi.js", service.URL+"/openapi.json", service.URL+"/openapi-small.json")
		assert.Equal(t, []string{"3.1", "3.1"}, findings)
	})

	t.Run("what is sent fits its schema", func(t *testing.T) {
		fits := func(title string, value any) {
			resolved, err := whole.Components.Schemas[title].Resolve(nil)
			require.NoError(t, err)
			var instance any
			reply{t: t, body: toJSON(value)}.decode(0, &instance)
			assert.NoError(t, resolved.Validate(instance), title)
		}
		fetched := func(path string, status int) (body fields) {
			send(t, "GET", service.URL+path, "").decode(status, &body)
			return body
		}
		asked := fields{"task": shop.task(), "metadata": fields{"job": 7}, "browser": fields{"locale": "de-DE"}}
		fits("Request", asked)
		events := send(t, "POST", service.URL+"/operator/stream", toJSON(asked)).events()
		for _, event := range events {
			fits("Event", event)
		}
		fits("Run", fetched("/operator/runs/"+events[0].RunID, http.StatusOK))
		fits("RunList", fetched("/operator/runs", http.StatusOK))
		fits("Refusal", fetched("/nowhere", http.StatusNotFound))
	})

	// These are the needs of Dify's api/core/tools/utils/parser.py and custom_tool/tool.py. Dify itself is not run.
	t.Run("the small one is what Dify reads", func(t *testing.T) {
		assert.Equal(t, service.URL, small.Servers[0].URL)
		var names []string
		for _, item := range small.Paths {
			for _, operation := range item {
				names = append(names, operation.OperationID)
				assert.NotEmpty(t, operation.Summary)
				inputs := map[string]*jsonschema.Schema{}
				if body := operation.RequestBody.Content["application/json"].Schema; body != nil {
					assert.Equal(t, []string{"task"}, body.Required)
					inputs = body.Properties
				}
				for _, parameter := range operation.Parameters {
					assert.NotEqual(t, "header", parameter.In)
					assert.NotContains(t, slices.Collect(maps.Keys(inputs)), parameter.Name)
					inputs[parameter.Name] = parameter.Schema
				}
				for name, input := range inputs {
					assert.Contains(t, []string{"string", "integer", "number"}, input.Type, name)
				}
				if wait := inputs["wait"]; wait != nil {
					assert.JSONEq(t, "50", string(wait.Default))
				}
			}
		}
		assert.ElementsMatch(t, []string{"startRun", "getRun", "cancelRun"}, names)
	})
}
