package catalogue_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/agent/tools/toolstest"
	"porthole/sandbox"
	"porthole/sandbox/guard"
	"porthole/sandbox/sandboxtest"
)

func echoRequest(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s one=%s two=%s cookie=%s body=%s", r.Method, r.Header.Get("X-One"), r.Header.Get("X-Two"), r.Header.Get("Cookie"), body)
}

func fetched(s *toolstest.Session, address string) string {
	return s.Eval("fetch('" + address + "').then(async r => r.status + ' ' + await r.text(), () => 'failed')")
}

func onlyOwnSite(config *tools.Config) {
	config.Browser.Domains, _ = guard.ParseDomains([]string{"127.0.0.1"})
}

func TestRoutes(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{"/": `<p>home`, "/api/": echoRequest}, withHiddenValue, onlyOwnSite)
	s.Do("browser-route", toolstest.Args{"pattern": "**/api/*", "action": "continue", "headers": toolstest.Args{"X-One": "{{KEY}}", "X-Two": "early"}})
	s.Do("browser-route", toolstest.Args{"pattern": "/api/", "action": "fallback", "headers": toolstest.Args{"x-two": "late"}})
	assert.Contains(t, fetched(s, "/api/a"), "one="+hiddenValue+" two=late")
	s.Do("browser-route", toolstest.Args{"url": "**/api/items", "status": 201, "body": toolstest.Args{"items": 2}})
	assert.Equal(t, `201 {"items":2}`, fetched(s, "/api/items?page=1"))
	assert.Equal(t, `201 {"items":2}`, fetched(s, site.Other+"/api/items"), "another origin can be read")
	assert.Equal(t, "201", s.Eval("fetch('"+site.Other+"/api/items', {method: 'PUT'}).then(r => r.status)"))
	s.Do("browser-route", toolstest.Args{"pattern": "api/a$", "action": "abort", "times": 1})
	assert.Equal(t, "failed", fetched(s, "/api/a"))
	assert.Contains(t, fetched(s, "/api/a"), "200 GET")
	assert.Contains(t, s.Do("browser-route", nil), `route 4: abort "api/a$", used 1 time`)
	assert.Contains(t, s.Fail("browser-route", toolstest.Args{"pattern": "x", "action": "continue", "headers": toolstest.Args{"Host": "b"}}), "cannot be set")

	s.Do("browser-route", toolstest.Args{"pattern": "/away", "status": 302, "headers": toolstest.Args{"Location": site.Other}})
	assert.Contains(t, s.Fail("browser-navigate", toolstest.Args{"url": site.URL + "/away"}), "allowed_domains")

	assert.Equal(t, "Removed 1 route.", s.Do("browser-unroute", toolstest.Args{"pattern": "**/api/items"}))
	assert.Contains(t, fetched(s, "/api/items"), "two=late")
	assert.Contains(t, s.Fail("browser-unroute", toolstest.Args{"id": 9}), "no route")
	assert.Equal(t, "Removed 4 routes.", s.Do("browser-unroute", nil))
	assert.Contains(t, fetched(s, "/api/items"), "one= two= ")
}

func TestARouteIsNoWayRoundSelectionOrApproval(t *testing.T) {
	var hosts []string
	s, site := openSite(t, sandboxtest.Pages{"/": `<p>real</p><script src=/app.js></script>`, "/api": echoRequest},
		toolstest.Selecting("default", "browser-route"), notingHosts(&hosts))
	s.Do("browser-route", toolstest.Args{"pattern": "/app.js", "body": "window.ran = true"})
	s.Do("browser-route", toolstest.Args{"pattern": "/made", "body": "<p>made up</p><script>window.ran = true</script>"})
	assert.Equal(t, []string{"127.0.0.1", "127.0.0.1"}, hosts)
	assert.Contains(t, s.Open(site.URL+"/made"), "made up")
	assert.Equal(t, "undefined", s.Eval("window.ran"))
	s.Open(site.URL)
	assert.Equal(t, "undefined", s.Eval("window.ran"))
	assert.NotContains(t, s.Open(site.Other+"/made"), "made up", "it was approved for one host")
}

func TestHAR(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{
		"/":     `<p>home`,
		"/shop": `<img src=/dot><script>fetch('/api?q=a+b', {method: 'POST', body: '` + hiddenValue + `'}).then(r => r.text())</script>`,
		"/api":  echoRequest,
		"/dot":  serveText("image/gif", "GIF89a\x01\x00\x01\x00\x00\x00\x00,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x00;"),
		"/enter": func(w http.ResponseWriter, r *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "abc"})
			http.Redirect(w, r, "/shop", http.StatusFound)
		},
	}, withHiddenValue)
	assert.Contains(t, s.Fail("browser-har", toolstest.Args{"action": "stop"}), "no HAR")
	s.Do("browser-har", toolstest.Args{"action": "start"})
	s.Open(site.URL + "/enter")
	s.Do("browser-wait", toolstest.Args{"state": "networkidle"})
	s.Eval("fetch('http://127.0.0.1:1/').catch(() => {})")
	s.Open(site.URL)
	assert.Contains(t, s.Do("browser-har", toolstest.Args{"action": "stop"}), `Wrote "traffic.har" with 6 requests`)

	archive := s.Files.Get("traffic.har")
	validator := exec.CommandContext(t.Context(), "node", "testdata/validate-har.js")
	validator.Stdin = bytes.NewReader(archive)
	complaint, err := validator.CombinedOutput()
	require.NoError(t, err, "%s", complaint)
	for _, part := range []string{`"redirectURL": "/shop"`, `"value": "a b"`, `"name": "sid"`, "cookie=sid=abc body={{KEY}}", `"encoding": "base64"`} {
		assert.Contains(t, string(archive), part)
	}
	assert.NotContains(t, string(archive), hiddenValue)
	assert.NotContains(t, string(archive), "Proxy-")
}

func TestThrottleAndSecurity(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{"/": `<p>home`, "/api": echoRequest})
	assert.Equal(t, "The network has 300 ms of latency.", s.Do("browser-throttle", toolstest.Args{"latency": 300}))
	assert.Equal(t, "true", s.Eval("(start => fetch('/api').then(() => performance.now() - start > 250))(performance.now())"))
	s.Do("browser-throttle", toolstest.Args{"offline": true})
	assert.Equal(t, "failed", fetched(s, "/api"))
	assert.Equal(t, "false", s.Eval("navigator.onLine"))
	assert.Contains(t, s.Fail("browser-tabs", toolstest.Args{"action": "create", "url": site.URL}), "DISCONNECTED")
	s.Do("browser-throttle", nil)
	assert.Contains(t, fetched(s, "/api"), "200")

	selfSigned := httptest.NewUnstartedServer(http.HandlerFunc(serveText("text/html", "behind a bad certificate")))
	selfSigned.Config.ErrorLog = log.New(io.Discard, "", 0)
	selfSigned.StartTLS()
	defer selfSigned.Close()
	page := toolstest.Args{"url": selfSigned.URL}
	assert.Contains(t, s.Fail("browser-navigate", page), "ERR_CERT")
	assert.Contains(t, s.Fail("browser-request", page), "certificate")
	s.Do("browser-security", toolstest.Args{"ignoreCertificateErrors": true})
	assert.Contains(t, s.Open(selfSigned.URL), "behind a bad certificate")
	assert.Contains(t, s.Do("browser-request", page), "behind a bad certificate")
	assert.Equal(t, "Certificate errors stop a load.", s.Do("browser-security", toolstest.Args{"ignore": false}))
	selfSigned.CloseClientConnections()
	assert.Contains(t, s.Fail("browser-navigate", toolstest.Args{"url": selfSigned.URL + "/again"}), "ERR_CERT")
}

func TestRequest(t *testing.T) {
	var elsewhere atomic.Int32
	s, site := openSite(t, sandboxtest.Pages{
		"/":         `<script>document.cookie = 'sid=abc'</script>`,
		"/api/echo": echoRequest,
		"/big":      serveText("text/plain", strings.Repeat("long ", 10_000)),
		"/count":    func(http.ResponseWriter, *http.Request) { elsewhere.Add(1) },
		"/to": func(w http.ResponseWriter, r *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: "fresh", Value: "1"})
			http.SetCookie(w, &http.Cookie{Name: "foreign", Value: "1", Domain: "example.test"})
			http.Redirect(w, r, r.FormValue("next"), http.StatusTemporaryRedirect)
		},
	}, withHiddenValue, onlyOwnSite)
	reply := s.Do("browser-request", toolstest.Args{"url": "/to?next=/api/echo", "body": toolstest.Args{"a": 1}, "headers": toolstest.Args{"X-One": "{{KEY}}"}})
	assert.Contains(t, reply, "/api/echo: 200 OK")
	assert.Regexp(t, `POST one={{KEY}} two= cookie=(sid=abc; fresh=1|fresh=1; sid=abc) body={"a":1}`, reply)
	assert.Contains(t, s.Do("browser-cookies", nil), "2 cookies")
	assert.Contains(t, s.Do("browser-request", toolstest.Args{"url": "/to?next=/x", "followRedirects": false}), "Location: /x")
	assert.Contains(t, s.Fail("browser-request", toolstest.Args{"url": "/to?next=" + site.Other + "/count"}), "allowed_domains")
	assert.Zero(t, elsewhere.Load())
	assert.Contains(t, s.Do("browser-request", toolstest.Args{"url": site.URL + "/big"}), "save_as")
	s.Do("browser-request", toolstest.Args{"url": "/big", "save_as": "big.txt"})
	assert.Len(t, s.Files.Get("big.txt"), 50_000)
}

func TestASecretStaysOneValueInARequestsBody(t *testing.T) {
	const password = `a"b&admin=1`
	bodies := make(chan string, 1)
	s, _ := openSite(t, sandboxtest.Pages{"/": "", "/login": func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
	}}, toolstest.WithSecret("PW", password))

	s.Do("browser-request", toolstest.Args{"url": "/login", "body": toolstest.Args{"pw": "{{PW}}"}})
	assert.JSONEq(t, `{"pw": "a\"b&admin=1"}`, <-bodies)
	s.Do("browser-request", toolstest.Args{"url": "/login", "body": "pw={{PW}}", "headers": toolstest.Args{"content-type": "application/x-www-form-urlencoded"}})
	assert.Equal(t, "pw="+url.QueryEscape(password), <-bodies)
}

// guardedTo gives a session a pool whose guard admits one site, and no other port of loopback.
func guardedTo(t *testing.T, site sandboxtest.Site) func(*tools.Config) {
	config := sandboxtest.Config(t)
	var err error
	config.Guard, err = guard.New([]string{strings.TrimPrefix(site.URL, "http://"), strings.TrimPrefix(site.Other, "http://")}, "--allow-network")
	require.NoError(t, err)
	pool := sandbox.NewPool(config)
	t.Cleanup(pool.Close)
	return func(config *tools.Config) { config.Pool = pool }
}

func TestToolsOwnConnectionsPassTheGuardAndApprovals(t *testing.T) {
	t.Parallel()
	var reached atomic.Int32
	note := func(http.ResponseWriter, *http.Request) { reached.Add(1) }
	closed := sandboxtest.Serve(t, sandboxtest.Pages{"/{any...}": note})
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/pay": note, "/to": func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.URL.Query().Get("next"), http.StatusTemporaryRedirect)
	}})
	s := toolstest.New(t, guardedTo(t, site), func(config *tools.Config) {
		config.Approve = func(_ context.Context, intent tools.Intent) (bool, error) {
			if intent.Host != "127.0.0.1" {
				return false, errors.New("not for " + intent.Host)
			}
			return false, nil
		}
	})
	assert.Contains(t, s.Fail("browser-request", toolstest.Args{"url": site.URL + "/to?next=" + closed.URL}), "--allow-network")
	assert.Contains(t, s.Fail("browser-connect", toolstest.Args{"host": closed.URL}), "--allow-network")
	assert.Contains(t, s.Do("browser-crawl", toolstest.Args{"url": closed.URL}), "--allow-network")
	assert.Contains(t, s.Fail("browser-request", toolstest.Args{"url": site.URL + "/to?next=" + site.Other + "/pay", "method": "post"}), "not for localhost")
	assert.Contains(t, s.Fail("browser-cookies", toolstest.Args{"action": "set", "name": "a", "url": site.Other}), "not for localhost")
	assert.Zero(t, reached.Load())
}

func TestWebSocketsAndNotifications(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{
		"/": `<iframe src="{{other}}/frame"></iframe><script>
			Notification.requestPermission().then(answer => answer === 'granted' && new Notification('Order shipped', {body: 'On its way'}))</script>`,
		"/frame": `<script>const socket = new WebSocket('ws://' + location.host + '/chat'); socket.onopen = () => socket.send('ping')</script>`,
		"/chat": func(w http.ResponseWriter, r *http.Request) {
			if conn, err := websocket.Accept(w, r, nil); err == nil {
				_, said, _ := conn.Read(r.Context())
				_ = conn.Write(r.Context(), websocket.MessageText, append(said, " back"...))
				conn.Close(websocket.StatusNormalClosure, "")
			}
		},
	})
	assert.Regexp(t, `(?s)/chat \(tab 1\) opened.*sent: ping\n.*received: ping back\n.*closed`, untilSaid(t, s, "browser-websocket", nil, "closed"))
	assert.Contains(t, s.Do("browser-websocket", toolstest.Args{"pattern": "back"}), "1 WebSocket event.")
	s.Do("browser-websocket", toolstest.Args{"action": "clear"})
	assert.Equal(t, "No WebSocket events.", s.Do("browser-websocket", nil))

	untilSaid(t, s, "browser-notifications", toolstest.Args{"clear": true}, `"Order shipped" "On its way" from `+site.URL)
	assert.Equal(t, "No notifications.", s.Do("browser-notifications", nil))
}
