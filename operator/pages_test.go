package operator_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/operator"
	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
)

// A service's own port is closed to every browser of its process, so a person's browser comes through a proxy.
func TestThePageStartsARunAndShowsItsEvents(t *testing.T) {
	t.Parallel()
	const answer = `<img src=x onerror="document.title='ran'"> stays text`
	service := serve(t, modeltest.Sequence(modeltest.Finish(answer)), func(c *operator.Config) { c.Token = []string{"t0ken"} })
	front := proxy(t, service.URL)
	browser := sandboxtest.Browser(t, sandbox.Options{})
	shows := func(tab *sandbox.Tab, selector, words string) {
		t.Helper()
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.Contains(c, sandboxtest.Eval[string](t, tab, fmt.Sprintf(`document.querySelector(%q)?.textContent ?? ""`, selector)), words)
		}, patience, 20*time.Millisecond)
	}

	tab := sandboxtest.Open(t, browser, front)
	sandboxtest.Eval[bool](t, tab, `document.forms[0].task.value = "Think"; document.forms[0].requestSubmit(); true`)
	shows(tab, "[role=alert]", "Bearer")
	sandboxtest.Eval[bool](t, tab, `token.value = "t0ken"; document.forms[0].requestSubmit(); true`)
	shows(tab, ".done", answer)

	id := sandboxtest.Eval[string](t, tab, `location.hash.split("/").pop()`)
	ended := send(t, "GET", front+"/operator/runs/"+id, "", "Authorization", "Bearer t0ken").run(http.StatusOK)
	assert.Equal(t, sandboxtest.Eval[string](t, tab, `location.href`), ended.DashboardURL)
	shows(sandboxtest.Open(t, browser, ended.ViewURL), ".done", answer)

	tab = sandboxtest.Open(t, browser, ended.DashboardURL)
	shows(tab, "[role=alert]", "Bearer")
	sandboxtest.Eval[bool](t, tab, `token.value = "t0ken"; token.dispatchEvent(new Event("change"))`)
	shows(tab, ".done", answer)
}
