package operator_test

import (
	"bufio"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/operator"
	"porthole/operator/live"
	"porthole/operator/store/storetest"
	"porthole/stream"
)

// desk is a site with a field at its top left. It echoes what is typed, and remembers a name in a cookie.
func desk(t *testing.T) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		title := "Desk"
		if known, err := r.Cookie("name"); err == nil {
			title = "Desk of " + known.Value
		}
		w.Header().Set("Content-Type", "text/html")
		_, _ = w.Write([]byte(`<title>` + title + `</title><body style="margin: 0"><form>
			<input name=name aria-label=Name style="width: 200px; height: 40px" oninput="echo.textContent = 'Hello ' + value; document.cookie = 'name=' + value">
			<input name=pin aria-label=PIN><button>Go</button></form><p id=echo></p>`))
	}))
	t.Cleanup(site.Close)
	return site.URL
}

// awaitLive reads a live view until a message is as wanted.
func awaitLive(t *testing.T, address string, wanted func(live.Message) bool, headers ...string) {
	t.Helper()
	response := open(t, "GET", address, "", headers...)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadString('\n')
		require.NoError(t, err)
		var message live.Message
		if data, ok := strings.CutPrefix(line, "data: "); ok && json.Unmarshal([]byte(data), &message) == nil && wanted(message) {
			return
		}
	}
}

func hasFrame(m live.Message) bool {
	return m.Frame != nil && m.Frame.Width == 1280 && len(m.Frame.JPEG) > 1000
}

func titled(title string) func(live.Message) bool {
	return func(m live.Message) bool {
		return m.Window != nil && len(m.Window.Tabs) > 0 && last(m.Window.Tabs).Title == title
	}
}

// typed is a click on the desk's first field, and then some keys.
func typed(keys ...string) string {
	inputs := []live.Input{{Type: "mouse_down", X: 20, Y: 20, Button: "left", Clicks: 1}, {Type: "mouse_up", X: 20, Y: 20, Button: "left", Clicks: 1}}
	for _, key := range keys {
		if code, named := map[string]int64{"Tab": 9, "Enter": 13}[key]; named {
			inputs = append(inputs, live.Input{Type: "key_down", Key: key, KeyCode: code}, live.Input{Type: "key_up", Key: key, KeyCode: code})
			continue
		}
		for _, r := range key {
			inputs = append(inputs, live.Input{Type: "key_down", Key: string(r), Text: string(r)}, live.Input{Type: "key_up", Key: string(r)})
		}
	}
	return toJSON(live.Inputs{Inputs: inputs})
}

func TestAPersonTakesOverThroughAnotherNode(t *testing.T) {
	t.Parallel()
	const name, pin = "Wren Quillfeather", "731"
	nats, site := storetest.Serve(t), desk(t)
	cluster := func(c *operator.Config) {
		c.NATSURL, c.SecretKey = nats.URL, "a secret key of sufficient length for a test"
	}
	release, asked := make(chan struct{}), make(chan struct{}, 10)
	script := heldUntil(release, asked, func(turn modeltest.Turn) modeltest.Answer {
		if !turn.Sees("Hello") {
			return modeltest.Click(turn.Ref(`button "Go"`))
		}
		return modeltest.Finish(turn.Page())
	})
	worker, other := serve(t, script, cluster), serve(t, script, cluster, noBrowsers)

	id := send(t, "POST", worker.URL+"/operator/runs", toJSON(map[string]string{"task": "Wait at " + site})).run(http.StatusAccepted).RunID
	address := other.URL + "/operator/runs/" + id
	await.Next(t, asked)
	awaitLive(t, address+"/live", hasFrame)
	assert.Equal(t, "not_paused", send(t, "POST", address+"/input", typed("x")).refusal(http.StatusConflict).Code)

	send(t, "POST", address+"/pause", "").run(http.StatusOK)
	require.Equal(t, http.StatusNoContent, send(t, "POST", address+"/input", typed(name, "Tab", pin)).status)
	send(t, "POST", address+"/resume", "").run(http.StatusOK)
	close(release)

	events := send(t, "GET", address+"/events", "").events()
	answer := last(events).FinalResult
	assert.Contains(t, answer, "Hello [redacted]")
	assert.Equal(t, 2, strings.Count(answer, `value="[typed by a person]"`), answer)
	assert.Empty(t, ofType(events, stream.Action), "what the model planned before is not done")
	for _, told := range []string{toJSON(events), send(t, "GET", address+"/artifacts/TRACE", "").body} {
		assert.NotContains(t, told, "Quillfeather")
		assert.NotContains(t, told, `\"`+pin)
	}
	awaitLive(t, address+"/live", func(m live.Message) bool { return m.Window != nil && len(m.Window.Tabs) == 0 })
}

func TestAPersonGivesRunsALogin(t *testing.T) {
	t.Parallel()
	site := desk(t)
	service := serve(t, func(turn modeltest.Turn) modeltest.Answer { return modeltest.Finish(turn.Heard()) },
		func(c *operator.Config) { c.Token = []string{"ann:ann-token", "bob:bob-token"} })
	ann, bob := []string{"Authorization", "Bearer ann-token"}, []string{"Authorization", "Bearer bob-token"}
	var browser live.Browser
	send(t, "POST", service.URL+"/operator/browsers", "{}", ann...).decode(http.StatusCreated, &browser)
	address := service.URL + "/operator/browsers/" + browser.ID
	use := func(inputs string) reply { return send(t, "POST", address+"/input", inputs, ann...) }

	require.Equal(t, http.StatusNoContent, use(`{"inputs": [{"type": "new_tab"}, {"type": "navigate", "text": "`+site+`"}]}`).status)
	require.Equal(t, http.StatusNoContent, use(typed("Ann", "Enter")).status)
	awaitLive(t, address+"/live", titled("Desk of Ann"), ann...)
	assert.Contains(t, use(`{"inputs": [{"type": "navigate", "text": "`+service.URL+`"}]}`).refusal(http.StatusConflict).Message, "own ports")

	for _, route := range []string{"GET /live", "POST /input", "POST /profile", "DELETE "} {
		method, path, _ := strings.Cut(route, " ")
		send(t, method, address+path, "", bob...).refusal(http.StatusNotFound)
	}
	assert.NotContains(t, send(t, "GET", service.URL+"/operator/browsers", "", bob...).body, browser.ID)

	require.Equal(t, http.StatusNoContent, send(t, "POST", address+"/profile", `{"profile": "desk"}`, ann...).status)
	require.Equal(t, http.StatusNoContent, send(t, "DELETE", address, "", ann...).status)
	assert.NotContains(t, send(t, "GET", service.URL+"/operator/browsers", "", ann...).body, browser.ID)
	task := toJSON(map[string]string{"task": "Look at " + site, "profile": "desk"})
	assert.Contains(t, send(t, "POST", service.URL+"/operator/runs?wait=100", task, ann...).body, "Desk of Ann")
}

func TestACookieStandsForATokenOnTheServicesOwnPages(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	withToken := func(token string) func(*operator.Config) {
		return func(c *operator.Config) { c.Token, c.DataDir, c.AllowOrigin = []string{token}, dir, []string{"*"} }
	}
	service := serve(t, answers, noBrowsers, withToken("ann:ann-token"))
	set, err := http.ParseSetCookie(send(t, "POST", service.URL+"/operator/sign-in", "", "Authorization", "Bearer ann-token").header.Get("Set-Cookie"))
	require.NoError(t, err)
	assert.True(t, set.HttpOnly)
	assert.NotContains(t, set.Value, "ann-token")
	try := func(method, path string, headers ...string) reply {
		return send(t, method, service.URL+"/operator/"+path, "", append(headers, "Cookie", set.Name+"="+set.Value)...)
	}

	assert.Contains(t, try("GET", "offer", "Sec-Fetch-Site", "same-origin").body, `"tenant":"ann"`)
	assert.Equal(t, http.StatusOK, try("GET", "runs", "Referer", service.URL+"/").status)
	assert.Empty(t, try("POST", "sign-in", "Sec-Fetch-Site", "same-origin").header.Get("Set-Cookie"), "it cannot renew itself")
	try("GET", "runs", "Sec-Fetch-Site", "same-site").refusal(http.StatusUnauthorized)
	try("GET", "runs", "Origin", "http://127.0.0.1:1").refusal(http.StatusUnauthorized)

	service.Stop()
	service = serve(t, answers, noBrowsers, withToken("ann:another-token"))
	try("GET", "runs", "Sec-Fetch-Site", "same-origin").refusal(http.StatusUnauthorized)
}
