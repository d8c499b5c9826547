package catalogue_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
)

func TestCookiesStorageAndClipboard(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{"/": `<input><script>sessionStorage.step = 'two'</script>`, "/api": echoRequest}, withHiddenValue)

	s.Do("browser-cookies", toolstest.Args{"action": "set", "name": "sid", "value": "{{KEY}}", "httpOnly": true})
	s.Do("browser-cookies", toolstest.Args{"action": "set", "cookies": []toolstest.Args{{"name": "n", "value": 5, "domain": "127.0.0.1"}, {"name": "far", "value": "x", "url": site.Other}}})
	assert.Contains(t, fetched(s, "/api"), "sid="+hiddenValue)
	assert.Equal(t, "n=5", s.Eval("document.cookie"))
	assert.Contains(t, s.Do("browser-cookies", toolstest.Args{"name": "sid"}), "sid={{KEY}}; Domain=127.0.0.1; Path=/; HttpOnly")
	assert.Contains(t, s.Do("browser-cookies", toolstest.Args{"url": site.Other}), "1 cookie,")
	assert.Contains(t, s.Fail("browser-cookies", toolstest.Args{"action": "set", "name": "a", "value": "{{KEY}}", "url": site.Other}), "only on")
	assert.Contains(t, s.Fail("browser-cookies", toolstest.Args{"action": "set", "name": "a", "value": "b;c"}), "refused")
	s.Do("browser-cookies", toolstest.Args{"action": "delete", "name": "n"})
	assert.Empty(t, s.Eval("document.cookie"))
	assert.Equal(t, "Deleted 2 cookies.", s.Do("browser-cookies", toolstest.Args{"action": "clear"}))
	assert.Equal(t, "No cookies.", s.Do("browser-cookies", nil))

	s.Do("browser-storage", toolstest.Args{"action": "set", "key": "cart", "value": toolstest.Args{"n": 1}})
	s.Do("browser-storage", toolstest.Args{"action": "set", "key": "token", "value": "{{KEY}}"})
	assert.Equal(t, `{"n":1}`+hiddenValue, s.Eval("localStorage.cart + localStorage.token"))
	assert.Contains(t, s.Do("browser-storage", nil), "cart = {\"n\":1}\ntoken = {{KEY}}")
	assert.Contains(t, s.Do("browser-storage", toolstest.Args{"type": "session", "key": "step"}), "step = two")
	s.Do("browser-storage", toolstest.Args{"action": "remove", "key": "cart"})
	assert.Equal(t, "token", s.Eval("Object.keys(localStorage)"))
	s.Do("browser-storage", toolstest.Args{"action": "clear"})
	assert.Equal(t, "0,1", s.Eval("[localStorage.length, sessionStorage.length]"))

	s.Do("browser-interact", toolstest.Args{"action": "click", "target": "input"})
	s.Do("browser-clipboard", toolstest.Args{"action": "write", "text": "copied ✓"})
	s.Do("browser-interact", toolstest.Args{"action": "press", "target": "input", "value": "Control+V"})
	assert.Equal(t, "copied ✓", s.Eval("document.querySelector('input').value"))
	assert.Contains(t, s.Do("browser-clipboard", nil), "copied ✓")
	assert.NotEqual(t, "granted", s.Eval("navigator.permissions.query({name: 'clipboard-read'}).then(p => p.state)"))
}

func TestHistoryAndScenes(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{"/": `<title>Long</title><div style="height: 5000px">`, "/next": `<title>Next</title>`})
	s.Eval("scrollTo(0, 700)")
	s.Do("browser-scene", toolstest.Args{"action": "capture", "name": "middle"})
	s.Open(site.URL + "/next")
	assert.Contains(t, s.Do("browser-history", nil), `1. "Long" `+site.URL+"/\n"+`2. "Next" `+site.URL+"/next (current)")
	s.Do("browser-history", toolstest.Args{"action": "clear"})
	assert.Contains(t, s.Fail("browser-navigate", toolstest.Args{"action": "back"}), "no earlier page")

	assert.Contains(t, s.Do("browser-scene", nil), `"middle": "Long" `+site.URL+"/, scrolled to 0,700")
	s.Do("browser-scene", toolstest.Args{"action": "restore", "name": "middle"})
	assert.Equal(t, "Long,700", s.Eval("[document.title, scrollY]"))
	s.Do("browser-scene", toolstest.Args{"action": "delete", "name": "middle"})
	assert.Contains(t, s.Fail("browser-scene", toolstest.Args{"action": "restore", "name": "middle"}), "no scene")
}

func TestInject(t *testing.T) {
	var hosts []string
	s, site := openSite(t, sandboxtest.Pages{"/": `<meta http-equiv=Content-Security-Policy content="default-src 'none'"><p>words`}, notingHosts(&hosts))
	const state = "[window.mark, getComputedStyle(document.querySelector('p')).color]"
	s.Do("browser-inject", toolstest.Args{"script": "window.mark = 'here'"})
	s.Do("browser-inject", toolstest.Args{"type": "css", "content": "p { color: red }", "id": "red"})
	assert.Equal(t, "here,rgb(255, 0, 0)", s.Eval(state))
	s.Open(site.Other)
	assert.Equal(t, ",rgb(0, 0, 0)", s.Eval(state), "they were approved for one host")
	s.Open(site.URL)
	assert.Equal(t, "here,rgb(255, 0, 0)", s.Eval(state))
	assert.Contains(t, s.Fail("browser-inject", toolstest.Args{"script": "} window.out = 1; {"}), "SyntaxError")
	assert.Contains(t, s.Do("browser-inject", toolstest.Args{"action": "status"}), "2 injections")

	s.Do("browser-inject", toolstest.Args{"action": "remove", "id": "red"})
	assert.Equal(t, "here,rgb(0, 0, 0)", s.Eval(state))
	s.Do("browser-inject", toolstest.Args{"action": "remove"})
	s.Open(site.URL + "/?again")
	assert.Equal(t, ",rgb(0, 0, 0)", s.Eval(state))
}

func TestResizeAndEmulate(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{"/": `<meta name=viewport content="width=device-width"><button onclick="this.textContent = 'Pressed'">Press</button>`,
		"/wide": `<div style="height: 2500px"></div><button style="margin-left: 800px" onclick="this.textContent = 'Pressed'">Press</button>`})
	const state = `[innerWidth, devicePixelRatio, /iPhone/.test(navigator.userAgent), navigator.maxTouchPoints, navigator.language, (1.5).toLocaleString(),
		Intl.DateTimeFormat().resolvedOptions().timeZone, matchMedia('(prefers-color-scheme: dark)').matches].join(' ')`
	atFirst := s.Eval(state)
	s.Do("browser-resize", toolstest.Args{"width": 700, "height": 500})
	assert.Equal(t, "700,500", s.Eval("[innerWidth, innerHeight]"))

	s.Do("browser-emulate", toolstest.Args{"device": "iphone 13", "locale": "de_DE"})
	s.Do("browser-emulate", toolstest.Args{"timezone": "Asia/Tokyo", "colorScheme": "dark"})
	assert.Equal(t, "390 3 true 5 de-DE 1,5 Asia/Tokyo true", s.Eval(state))
	s.Do("browser-tabs", toolstest.Args{"action": "create", "url": site.Other})
	assert.Equal(t, "390 3 true 5 de-DE 1,5 Asia/Tokyo true", s.Eval(state))
	s.Do("browser-interact", toolstest.Args{"action": "click", "target": "button"})
	assert.Contains(t, s.Page(), "Pressed")

	s.Open(site.URL + "/wide")
	s.Do("browser-interact", toolstest.Args{"action": "click", "target": "button"})
	assert.Contains(t, s.Page(), "Pressed", "a page that a phone shows zoomed out")

	s.Do("browser-emulate", toolstest.Args{"reset": true, "clientHints": toolstest.Args{"platform": "Plan 9"}})
	s.Open(site.URL)
	assert.Equal(t, atFirst, s.Eval(state))
	assert.Equal(t, "Plan 9", s.Eval("navigator.userAgentData.platform"))
	assert.Contains(t, s.Fail("browser-emulate", toolstest.Args{"device": "Pixel 55"}), "Pixel 5")
	assert.Contains(t, s.Fail("browser-emulate", toolstest.Args{"timezone": "Mars"}), "Europe/Oslo")
}
