package catalogue_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
)

// hiddenValue is the secret {{KEY}} of withHiddenValue.
const hiddenValue = "hunter2-c0rrect-horse"

var withHiddenValue = toolstest.WithSecret("KEY", hiddenValue)

// withToken gives a Session one secret whose value needs quoting in most formats.
var withToken = toolstest.WithSecret("TOKEN", `s3_cr"et*value`)

// notingHosts approves every write, and notes its host.
func notingHosts(hosts *[]string) func(*tools.Config) {
	return func(config *tools.Config) {
		config.Approve = func(_ context.Context, intent tools.Intent) (bool, error) {
			*hosts = append(*hosts, intent.Host)
			return false, nil
		}
	}
}

// openSite serves pages and opens the first in a new session.
func openSite(t *testing.T, pages sandboxtest.Pages, configure ...func(*tools.Config)) (*toolstest.Session, sandboxtest.Site) {
	t.Parallel()
	site := sandboxtest.Serve(t, pages)
	s := toolstest.New(t, configure...)
	s.Open(site.URL)
	return s, site
}

func serveText(contentType, body string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

// untilSaid repeats a call until its result holds a text.
func untilSaid(t *testing.T, s *toolstest.Session, tool string, args toolstest.Args, wanted string) (said string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		result, err := s.Try(tool, args)
		require.NoError(t, err)
		said = result.String()
		assert.Contains(t, said, wanted)
	}, 30*time.Second, 20*time.Millisecond)
	return said
}

// repeated returns a format, which takes a number, once for each from 1 to n.
func repeated(n int, format string) string {
	var all strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&all, format, i)
	}
	return all.String()
}
