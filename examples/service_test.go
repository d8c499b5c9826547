//go:build e2e || n8n

package examples

import (
	"testing"

	"porthole/agent/model/modeltest"
	"porthole/operator"
	"porthole/operator/operatortest"
	"porthole/sandbox/sandboxtest"
)

const answer = `The page says: heading "High tide at 14:05"`

// serve starts a service, and returns a task for it. Its model reads the answer off the page, once think returns.
func serve(t *testing.T, think func(modeltest.Turn), tokens ...string) (service *operatortest.Service, task string) {
	t.Helper()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": "<h1>High tide at 14:05</h1>"})
	model := operatortest.Model(t, func(turn modeltest.Turn) modeltest.Answer {
		think(turn)
		return modeltest.Finish("The page says: " + turn.Line("heading"))
	})
	service = operatortest.Start(t, model, func(config *operator.Config) { config.Token = tokens })
	return service, `Read the "tide" & more at ` + site.URL
}
