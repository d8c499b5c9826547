package catalogue_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"porthole/agent/tools"
	"porthole/agent/tools/toolstest"
)

// A stage shows pages whose whole HTML is in their address, and lets each page judge what was done to it.
type stage struct {
	*toolstest.Session
	t    *testing.T
	site string
}

func newStage(t *testing.T, configure ...func(*tools.Config)) *stage {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status, err := strconv.Atoi(r.FormValue("status")); err == nil {
			w.WriteHeader(status)
		}
		fmt.Fprint(w, `<!doctype html><meta charset="utf-8"><script>var log = []</script><body>`, r.FormValue("html"))
	}))
	t.Cleanup(server.Close)
	return &stage{toolstest.New(t, configure...), t, server.URL}
}

func (s *stage) address(host, html string) string {
	return strings.Replace(s.site, "127.0.0.1", host, 1) + "/?html=" + url.QueryEscape(html)
}

func (s *stage) show(html string) { s.Open(s.address("127.0.0.1", html)) }

func (s *stage) act(action, target string, value ...string) string {
	s.t.Helper()
	return s.Do("browser-interact", toolstest.Args{"action": action, "target": target, "value": strings.Join(value, "")})
}

func (s *stage) refuse(action, target string, value ...string) string {
	s.t.Helper()
	return s.Fail("browser-interact", toolstest.Args{"action": action, "target": target, "value": strings.Join(value, "")})
}

// A scene is one call on one page, what it must say, and what the page must then believe.
type scene struct {
	name, html            string
	action, target, value string // the target is #it unless given
	says, fails           string
	judge, want           string // an expression, by default the log; and its value as text
}

func (s *stage) play(scenes []scene) {
	for _, c := range scenes {
		s.t.Run(c.name, func(t *testing.T) {
			s.show(c.html)
			if c.target == "" {
				c.target = "#it"
			}
			result, err := s.Try("browser-interact", toolstest.Args{"action": c.action, "target": strings.TrimSpace(c.target), "value": c.value})
			if c.fails != "" {
				assert.ErrorContains(t, err, c.fails, result.Text)
			} else if assert.NoError(t, err) {
				assert.Contains(t, result.Text, c.says)
			}
			if c.judge == "" {
				c.judge = "log"
			}
			assert.Equal(t, c.want, s.Eval(c.judge))
		})
	}
}
