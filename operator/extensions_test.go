package operator_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/operator"
	"porthole/stream"
)

func TestARunLoadsAnExtensionThatTheServerOffers(t *testing.T) {
	t.Parallel()
	script := modeltest.Sequence(
		modeltest.Call("extension-launch", modeltest.Args{"name": "notes"}),
		modeltest.Call("extension-background", modeltest.Args{"expression": "chrome.runtime.getManifest().name"}),
		modeltest.Finish("Loaded."))
	service := serve(t, script, func(config *operator.Config) {
		config.AllowTools, config.ExtensionsDir = []string{"extension-launch", "extension-background"}, "../agent/tools/catalogue/testdata/extensions"
	})
	start := func(tools string) reply {
		return send(t, "POST", service.URL+"/operator/stream", toJSON(fields{"task": "Try the extension.", "tools": tools}))
	}
	assert.Contains(t, start("extension-launch, extension-reload").refusal(http.StatusBadRequest).Message, "--allow-tools extension-reload")

	events := start("extension-launch, extension-background").events()
	assert.Empty(t, ofType(events, stream.Error))
	actions := ofType(events, stream.Action)
	require.Len(t, actions, 2)
	assert.Contains(t, actions[1].Result, "Notes")
}
