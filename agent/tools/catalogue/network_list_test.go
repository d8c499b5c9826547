package catalogue_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
)

func TestNetwork(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{
		"/":      `<iframe src="{{other}}/frame"></iframe>`,
		"/frame": `<script>fetch('/api/missing')</script>`,
		"/old":   http.RedirectHandler("/api/echo", http.StatusTemporaryRedirect),
		"/api/echo": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Served-By", "echo")
			_, _ = io.WriteString(w, "you sent ")
			_, _ = io.Copy(w, r.Body)
		},
	}, withHiddenValue)
	s.Eval(`(document.cookie = 'sid=` + hiddenValue + `', fetch('/old', {method: 'POST', body: 'an order'}).then(r => r.text()))`)

	untilSaid(t, s, "browser-network", toolstest.Args{"failed": true}, site.Other+"/api/missing → 404")
	listed := s.Do("browser-network", nil)
	assert.Contains(t, listed, "GET "+site.URL+"/ → 200 text/html")
	assert.Contains(t, listed, "POST "+site.URL+"/old → 307")
	assert.Contains(t, s.Do("browser-network", toolstest.Args{"pattern": "**/api/*"}), "2 requests.")

	echo := untilSaid(t, s, "browser-network", toolstest.Args{"action": "get", "url": "echo"}, "Response body:\nyou sent an order")
	assert.Contains(t, echo, "Request body:\nan order")
	assert.Contains(t, echo, "Cookie: sid={{KEY}}")
	assert.Contains(t, echo, "X-Served-By: echo")
	assert.NotContains(t, echo, "Proxy-")
	assert.Contains(t, s.Fail("browser-network", toolstest.Args{"action": "get", "id": 99}), "no request #99")
	s.Do("browser-network", toolstest.Args{"action": "clear", "pattern": "api"})
	assert.NotContains(t, s.Do("browser-network", nil), "/api/")
}
