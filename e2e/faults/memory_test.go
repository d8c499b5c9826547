//go:build soak

package faults

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"porthole/operator/request"
)

// TestTheLargestRequestsFitInASmallNode sends a dozen at once of each request that is at a limit, or past it.
func TestTheLargestRequestsFitInASmallNode(t *testing.T) {
	const atOnce, mostMB = 12, 640
	file := make([]byte, 25e6*3/4)
	_, _ = rand.Read(file)
	task := func(more string, args ...any) []byte { return fmt.Appendf(nil, `{"task": "x", `+more+"}", args...) }
	nested := strings.Repeat("[", 9000) + strings.Repeat("]", 9000)

	for _, c := range []struct {
		name, path string
		body       []byte
		status     int
	}{
		{"a file", "/operator/runs", task(`"files": [{"name": "a", "content_base64": %q}]`, base64.StdEncoding.EncodeToString(file)), 202},
		{"too large a body", "/operator/runs", task(`"restrictions": %q`, strings.Repeat("x", 2*request.MaxBody)), 413},
		{"too long a text", "/operator/runs", task(`"restrictions": %q`, strings.Repeat("x", 25e6)), 413},
		{"too many values", "/operator/runs", task(`"tools": [%s0]`, strings.Repeat("0,", 12e6)), 413},
		{"too many items", "/operator/runs", task(`"tools": [%s0]`, strings.Repeat("0,", request.MaxValues-10)), 413},
		{"too deep", "/operator/runs", task(`"metadata": [%s0]`, strings.Repeat(nested+",", 1000)), 413},
		{"too many fields of a form", "/operator/runs", []byte(strings.Repeat("tools=x&", 3e6)), 400},
		{"too large for MCP", "/mcp", task(`"params": %q`, strings.Repeat("x", 25e6)), 413},
	} {
		t.Run(c.name, func(t *testing.T) {
			n := newNode(t, newSite(t), "--max-runs", "0")
			n.start()
			var callers sync.WaitGroup
			for range atOnce {
				callers.Go(func() {
					status, err := post(n.URL+c.path, c.body)
					for status == http.StatusTooManyRequests { // on a slow machine its turn was long in coming
						status, err = post(n.URL+c.path, c.body)
					}
					assert.Equal(t, c.status, status, err)
				})
			}
			callers.Wait()
			peak := n.status().VmHWM / 1e6
			t.Logf("at most %d MB were resident", peak)
			assert.LessOrEqual(t, int(peak), mostMB)
			assert.NoError(t, n.ready())
		})
	}
}

func post(url string, body []byte) (status int, err error) {
	call, _ := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	call.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := http.DefaultClient.Do(call)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}
