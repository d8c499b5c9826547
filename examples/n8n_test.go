//go:build n8n

package examples

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
)

// The reply to the first start is lost, and the run outlasts the first wait: still the task runs once, and its answer arrives.
func TestTheWorkflowRunsInN8N(t *testing.T) {
	var starts, waits, turns atomic.Int32
	waitedAgain := make(chan struct{})
	service, task := serve(t, func(turn modeltest.Turn) {
		turns.Add(1)
		select {
		case <-waitedAgain:
		case <-turn.Context.Done():
		}
	})
	target, err := url.Parse(service.URL)
	require.NoError(t, err)
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost && starts.Add(1) == 1:
			forward.ServeHTTP(httptest.NewRecorder(), r)
			http.Error(w, "lost", http.StatusBadGateway)
			return
		case r.Method == http.MethodGet && waits.Add(1) == 2:
			close(waitedAgain)
		}
		forward.ServeHTTP(w, r)
	}))
	defer flaky.Close()

	workflow, err := os.ReadFile("n8n/workflow.json")
	require.NoError(t, err)
	home := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(home, "workflow.json"), []byte(strings.NewReplacer(
		"http://127.0.0.1:7380", flaky.URL,
		`"What is the heading of https://example.com?"`, quote(task),
		`"value": 30`, `"value": 1`,
	).Replace(string(workflow))), 0o600))

	n8n(t, home, "import:workflow", "--input=workflow.json")
	printed := n8n(t, home, "execute", "--id=portholeRunATask", "--rawOutput")
	assert.Contains(t, printed, `"answer": `+quote(answer))
	assert.EqualValues(t, 2, starts.Load())
	assert.EqualValues(t, 1, turns.Load())
}

func n8n(t *testing.T, home string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "n8n", args...)
	command.Dir = home
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "N8N_LISTEN_ADDRESS=127.0.0.1", "N8N_DIAGNOSTICS_ENABLED=false",
		"N8N_VERSION_NOTIFICATIONS_ENABLED=false", "N8N_TEMPLATES_ENABLED=false", "N8N_COMMUNITY_PACKAGES_ENABLED=false",
		"N8N_LICENSE_AUTO_RENEW_ENABLED=false", "N8N_DYNAMIC_BANNERS_ENABLED=false",
	}
	out, err := command.CombinedOutput()
	require.NoError(t, err, string(out))
	return string(out)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
