package catalogue_test

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/agent/tools/catalogue"
	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
)

func TestOpenNavigateAndClose(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/a": `first <script>document.write(sessionStorage.seen ?? ""); sessionStorage.seen = "again"</script>`, "/b": "second"})
	s := toolstest.New(t)

	assert.Equal(t, "No browser is open.", s.Do("browser-close", nil))
	assert.Equal(t, "Opened "+site.URL+"/a.", s.Do("browser-open", toolstest.Args{"url": site.URL + "/a"}))
	assert.Contains(t, s.Do("browser-navigate", toolstest.Args{"url": site.URL + "/b", "wait_until": "networkidle"}), "the network was idle")
	for _, step := range [][2]string{{"back", "first again"}, {"forward", "second"}, {"reload", "second"}} {
		s.Do("browser-navigate", toolstest.Args{"action": step[0]})
		assert.Equal(t, step[1], s.Page())
	}
	assert.Contains(t, s.Fail("browser-navigate", toolstest.Args{"action": "forward"}), "no later page")
	assert.Contains(t, s.Fail("browser-navigate", nil), "give either a url")
	assert.Contains(t, s.Fail("browser-navigate", toolstest.Args{"url": "javascript:alert(1)"}), "http")

	browser := s.Current()
	s.Do("browser-close", toolstest.Args{"all": true})
	require.Error(t, browser.Err())
	assert.Equal(t, "first", s.Open(site.URL+"/a"), "the next call gets a clean browser")
}

func TestTabsTool(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/a": `<title>A</title><button onclick="window.open('/b')">Open</button>`, "/b": "<title>B</title>second"})
	s := toolstest.New(t)
	s.Open(site.URL + "/a")

	s.Do("browser-interact", toolstest.Args{"action": "click", "target": "button"})
	assert.Equal(t, "second", s.Page())
	assert.Contains(t, s.Do("browser-tabs", toolstest.Args{"action": "create", "url": site.Other + "/b"}), "Tab 3 is new and active.")
	s.Fail("browser-tabs", toolstest.Args{"action": "create", "url": "file:///"})
	s.Do("browser-tabs", toolstest.Args{"action": "switch", "tabRef": "1"})
	assert.Contains(t, s.Page(), `button "Open"`)
	assert.Contains(t, s.Do("browser-tabs", nil), `tab 1 "A" `+site.URL+"/a (active)\n"+`tab 2 "B" `+site.URL+"/b\n"+`tab 3 "B" `+site.Other+"/b\n</")
	assert.Contains(t, s.Fail("browser-tabs", toolstest.Args{"action": "activate", "tab": 9}), `tab 2 "B"`)
	assert.Equal(t, "Closed tab 2. Tab 1 is active.", s.Do("browser-tabs", toolstest.Args{"action": "close", "tab": 2}))
	assert.Equal(t, "Closed tab 1. Tab 3 is active.", s.Do("browser-tabs", toolstest.Args{"action": "close"}))
	s.Do("browser-tabs", toolstest.Args{"action": "close"})
	assert.Equal(t, "second", s.Open(site.URL+"/b"), "the last tab gives way to a blank one")
}

func TestWaitTool(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<p id=spinner>Loading</p><div id=host></div><iframe src="{{other}}/frame"></iframe><p hidden>Secret</p><a download=a.txt href=/next>File</a>
			<script>const root = host.attachShadow({mode: "open"}), later = change => void setTimeout(change, 100)</script>`,
		"/frame": `<body><script>onmessage = () => document.body.append("In the  FRAME")</script>`,
		"/next":  "next",
		"/late":  `<img src="/slow?ms=1500" width=9><script>later = change => void setTimeout(change, 100)</script>`,
		"/slow":  sandboxtest.AnswerAfter,
	})
	s := toolstest.New(t, func(config *tools.Config) {
		config.Selected = append(config.Selected, &tools.Tool{Name: "browser-evaluate"})
	})
	s.Open(site.URL)
	for _, c := range []struct {
		change string
		args   toolstest.Args
		check  string
	}{
		{`frames[0].postMessage(window.sent = true, "*")`, toolstest.Args{"text": "in the frame"}, "sent"},
		{`root.innerHTML = "<b>Shadow</b>"`, toolstest.Args{"selector": "b", "text": "Shadow"}, "!!root.firstChild"},
		{`spinner.remove()`, toolstest.Args{"text": "Loading", "gone": true}, "!window.spinner"},
		{`window.state = {ready: true}`, toolstest.Args{"script": "state.ready"}, "state.ready"},
		{`document.links[0].click()`, toolstest.Args{"state": "download"}, "true"},
		{`location = "/late"`, toolstest.Args{"url": "**/late", "state": "load"}, `document.readyState == "complete"`},
		{`location = "/next"`, toolstest.Args{"url": "**/next", "state": "load"}, `document.body.innerText == "next"`},
	} {
		s.Eval("later(() => " + c.change + ")")
		c.args["timeout"] = 60
		assert.Contains(t, s.Do("browser-wait", c.args), "Waited until")
		assert.Equal(t, "true", s.Eval(c.check), c.change)
	}
	assert.Equal(t, "<!doctype html>next", string(s.Files.Get("a.txt")))

	s.Open(site.URL)
	assert.Equal(t, `waited 200ms in vain until "Secret" appeared`, s.Fail("browser-wait", toolstest.Args{"text": "Secret", "timeout": 0.2}))
	assert.Contains(t, s.Fail("browser-wait", toolstest.Args{"state": "navigation", "timeout": 0.1}), "another page")
	assert.Contains(t, s.Fail("browser-wait", toolstest.Args{"selector": "<"}), "not a valid selector")
	assert.Equal(t, "Waited until 50ms had passed.", s.Do("browser-wait", toolstest.Args{"seconds": "0.05"}))
}

func TestAWaitRunsNoScriptUnlessEvaluateIsSelected(t *testing.T) {
	t.Parallel()
	s := toolstest.New(t, func(config *tools.Config) {
		config.Selected = slices.DeleteFunc(catalogue.All(), func(tool *tools.Tool) bool { return tool.Name == "browser-evaluate" })
	})
	assert.Contains(t, s.Fail("browser-wait", toolstest.Args{"script": "true"}), "browser-evaluate")
}

func TestDialogTool(t *testing.T) {
	t.Parallel()
	s := toolstest.New(t)
	s.Open(sandboxtest.Serve(t, sandboxtest.Pages{"/": `<button onclick="window.answer = prompt('Name?')">Ask</button>`}).URL)
	ask := func() string { return s.Do("browser-interact", toolstest.Args{"action": "click", "target": "button"}) }

	assert.Contains(t, s.Fail("browser-dialog", toolstest.Args{"action": "accept"}), "no dialog is open")
	assert.Contains(t, ask(), `a prompt dialog is open, saying "Name?"`)
	assert.Contains(t, s.Page(), "Name?")
	assert.Contains(t, s.Do("browser-dialog", toolstest.Args{"action": "get"}), "Name?")
	s.Do("browser-dialog", toolstest.Args{"action": "accept", "value": "Kim"})
	assert.Equal(t, "Kim", s.Eval("answer"))
	ask()
	s.Do("browser-dialog", toolstest.Args{"action": "dismiss"})
	assert.Equal(t, "true", s.Eval("answer === null"))
	ask()
	s.Do("browser-dialog", toolstest.Args{"action": "dismissAll"})
	assert.Contains(t, ask(), "was dismissed")
}

func TestScreenshotTool(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/":      `<div style="height: 1000px"></div><iframe src="{{other}}/frame"></iframe>`,
		"/frame": `<button style="width: 60px; height: 30px; border: 0; background: red"></button>`,
	})
	s := toolstest.New(t)
	s.Open(site.URL)

	result, err := s.Try("browser-screenshot", toolstest.Args{"target": "button", "format": "png"})
	require.NoError(t, err)
	require.Len(t, result.Images, 1)
	assert.Equal(t, result.Images[0].Data, s.Files.Get("picture.png"))
	picture, err := png.Decode(bytes.NewReader(result.Images[0].Data))
	require.NoError(t, err)
	assert.Equal(t, image.Pt(60, 30), picture.Bounds().Size())
	red, green, _, _ := picture.At(30, 15).RGBA()
	assert.Equal(t, []uint32{0xffff, 0}, []uint32{red, green})
	assert.Contains(t, s.Do("browser-screenshot", toolstest.Args{"full_page": true, "marks": true}), "the whole page")
}
