package sandbox_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/internal/loose"
	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
)

func TestSettingsAsFormsSendThem(t *testing.T) {
	t.Parallel()
	var request struct {
		Browser sandbox.Settings `json:"browser"`
	}
	for _, viewport := range []string{`"800x600"`, `" 800 × 600 "`, `{"width": "800", "Height": 600}`, `"{\"width\": 800, \"height\": 600}"`} {
		require.NoError(t, loose.Decode(fmt.Appendf(nil, `{"browser": {"viewport": %s}}`, viewport), &request))
		assert.Equal(t, sandbox.Viewport{Width: 800, Height: 600}, request.Browser.Viewport)
	}
	for settings, field := range map[string]string{
		`"viewport": "wide"`: "viewport", `"viewport": "9x9"`: "viewport.width", `"locale": "not a language"`: "locale",
		`"timezone": "Mars/Olympus"`: "timezone", `"user_agent": "a\r\nb"`: "user_agent", `"proxy": "ftp://x"`: "proxy",
		`"http_auth": {"origin": "ftp://x", "username": "kim"}`: "http_auth.origin", `"action_timeout": 9999`: "action_timeout",
	} {
		request.Browser = sandbox.Settings{}
		var refusal *loose.Error
		require.ErrorAs(t, loose.Decode([]byte(`{"browser": {`+settings+`}}`), &request), &refusal, settings)
		assert.Equal(t, "browser."+field, refusal.Field)
	}
}

func TestSettingsReachEveryTabAndFrame(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<a target=_blank href="/echo">Tab</a><iframe src="{{other}}/echo"></iframe>`,
		"/echo": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, r.UserAgent(), " ", r.Header.Get("Accept-Language"))
		},
	})
	browser := sandboxtest.Browser(t, sandbox.Options{Settings: sandbox.Settings{
		Viewport: sandbox.Viewport{Width: 700, Height: 500}, Locale: "de_DE", Timezone: "Asia/Tokyo", UserAgent: "Tester/1",
	}})
	first := sandboxtest.Load(t, browser, site.URL)
	settledClick(t, first, "a")
	popUp := activeTab(t, browser)

	for _, frame := range append(first.Frames(), popUp.Main()) {
		assert.Equal(t, "Tester/1 de-DE 1.234,5 Asia/Tokyo", sandboxtest.Eval[string](t, frame,
			`[navigator.userAgent, navigator.language, 1234.5.toLocaleString(), Intl.DateTimeFormat().resolvedOptions().timeZone].join(" ")`), frame.URL())
	}
	assert.Equal(t, "Tester/1 de-DE,de;q=0.9", bodyText(t, first.Frames()[1]))
	assert.Equal(t, "Tester/1 de-DE,de;q=0.9", bodyText(t, popUp))
	for _, tab := range browser.Tabs() {
		assert.Equal(t, []int{700, 500}, sandboxtest.Eval[[]int](t, tab, "[innerWidth, innerHeight]"))
	}
}

func TestTrafficGoesThroughTheCallersProxy(t *testing.T) {
	t.Parallel()
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "by proxy") }))
	defer upstream.Close()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": "direct"})
	browser := sandboxtest.Browser(t, sandbox.Options{Settings: sandbox.Settings{Proxy: upstream.URL}})
	assert.Equal(t, "by proxy", bodyText(t, sandboxtest.Load(t, browser, site.URL)))
}
