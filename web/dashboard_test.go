package web_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/operator"
	"porthole/sandbox/sandboxtest"
)

const markup = `<img src=x onerror="document.title='ran'"><b>bold</b>`

// newShop has a field at its top left, and turns green when it is scrolled.
func newShop(t *testing.T) string {
	return sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<title>` + markup + `</title><body style="margin: 0; height: 3000px" onscroll="document.body.style.background = 'lime'">
			<form action="/thanks" method="post" style="position: fixed; top: 0"><input name="who" aria-label="Name" style="width: 300px; height: 60px" oninput="document.cookie = 'who=' + value">
			<button style="position: absolute; left: 500px; top: 100px; width: 200px; height: 50px">Place order</button></form>`,
		"/thanks": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			_, _ = io.WriteString(w, "<title>Thanks</title><h1>Ordered for "+strings.ToUpper(r.FormValue("who"))[:1]+"</h1><p>"+r.FormValue("who"))
		}),
	}).URL + "/"
}

// held makes the model wait, at a turn that is as wanted, until the test lets it go on.
func held(wanted func(modeltest.Turn) bool, script modeltest.Script) (modeltest.Script, chan<- struct{}) {
	release := make(chan struct{})
	return func(turn modeltest.Turn) modeltest.Answer {
		if wanted(turn) {
			select {
			case <-release:
			case <-turn.Context.Done():
			}
		}
		return script(turn)
	}, release
}

func (p *person) fetch(path string) string {
	return p.text(`fetch(location.hash.replace("#", "operator") + "` + path + `").then((response) => response.text())`)
}

func TestARunIsFollowedApprovedAndExplained(t *testing.T) {
	t.Parallel()
	const token, key = "the-service-token", "sk-the-model-key"
	ordered := func(turn modeltest.Turn) bool { return turn.Sees("Ordered") }
	script, release := held(ordered, func(turn modeltest.Turn) modeltest.Answer {
		switch {
		case ordered(turn):
			return modeltest.Finish("Ordered " + markup)
		case turn.Sees(`value="Zoë"`):
			return modeltest.Click(turn.Ref(`button "Place order"`))
		}
		return modeltest.Say("Thinking " + markup).And(modeltest.Fill(turn.Ref(`textbox "Name"`), "Zoë"))
	})
	p := arrive(t, script, func(c *operator.Config) { c.Token = []string{"ann:" + token} })
	p.sees("h1", "Sign in")
	p.audit()
	p.fill("token", token)
	p.press("Sign in")
	p.start("Order at "+newShop(t), "approve_before", "order", "api_key", key)

	p.sees(".submission", "Zoë")
	p.sees(".thought", "Thinking "+markup)
	p.sees(".line", markup)
	p.until(`document.querySelector("canvas")`)
	p.audit()

	// Neither a reload nor a broken connection loses or repeats anything.
	_, err := p.tab.Reload(t.Context())
	require.NoError(t, err)
	p.sees(".thought", "Thinking "+markup)
	p.press("Approve")
	p.sees(".line", "Thanks")
	p.expect("net::ERR_")
	p.front.CloseClientConnections()
	close(release)
	p.sees(".answer", "Ordered "+markup)
	assert.Equal(t, "3 0", p.text(`document.querySelectorAll(".thought").length + " " + document.querySelectorAll("main img[src=x], .answer b, .thought b").length`))

	p.until(`!document.getElementById("step-2").click()`)
	p.until(`document.querySelector(".marks g")?.getAttribute("transform") === "translate(496 96)"`)
	p.until(`document.querySelector(".screen img").src.includes("SCREENSHOT-1")`)
	p.audit()
	p.press("Model saw")
	p.sees("pre", `value="Zoë"`)
	p.press("Waterfall")
	p.sees(".waterfall", "Step 3")
	p.press("Video")
	p.until(`document.querySelector(".reel span")`)
	p.until(`!document.getElementById("step-3").click() && document.querySelector("video").currentTime > 0.2`)

	kept := p.text(`JSON.stringify([{...localStorage}, {...sessionStorage}, document.cookie, location.href, performance.getEntries().map(({name}) => name)])`)
	assert.NotContains(t, kept, token)
	assert.NotContains(t, kept, key)

	p.press("Runs")
	p.sees("tbody tr", "Completed")
	p.audit()
	p.press("Run again")
	p.until(`document.querySelector("[name=task]")?.value.startsWith("Order at") && document.querySelector("[name=approve_before]")?.value === "order"`)
	p.sees(".toast", "give them again: api_key") // the page has been reloaded
	p.press("Runs")
	p.press("Delete")
	p.until(`!document.querySelector("dialog .danger")?.click() && document.querySelector(".empty")`)
	p.press("Sign out")
	require.NoError(t, p.tab.WaitFor(t.Context(), func(ctx context.Context) (bool, error) { return p.tab.ShowsText(ctx, "Sign in to Porthole") }))
}

func TestAPersonTakesOverWhileAnotherWatches(t *testing.T) {
	t.Parallel()
	script, release := held(func(modeltest.Turn) bool { return true }, func(turn modeltest.Turn) modeltest.Answer {
		if turn.Sees("Ordered") {
			return modeltest.Finish(turn.Page())
		}
		return modeltest.Click(turn.Ref(`button "Place order"`))
	})
	p := arrive(t, script)
	p.start("Order at " + newShop(t))
	p.sees(".line", markup)
	p.press("Take over")

	// Chromium drops a turn of the wheel that comes before either page has been drawn, so it is turned until it tells.
	const green = `document.querySelector("canvas").getContext("2d").getImageData(900, 600, 1, 1).data.slice(0, 2).reduce((r, g) => g - r) > 200`
	for limit, turned := time.Now().Add(patience), false; !turned; turned = sandboxtest.Eval[bool](t, p.tab, green) {
		require.True(t, time.Now().Before(limit), "the page was never seen to scroll")
		at := p.pointAt(600, 400)
		p.send(input.CommandDispatchMouseEvent, map[string]any{"type": "mouseWheel", "x": at.X, "y": at.Y, "deltaX": 0, "deltaY": 1})
	}
	p.audit()
	p.clickPage(100, 30)
	p.keys("Wren ")
	p.send(input.CommandInsertText, input.InsertTextParams{Text: "Quillfeather"}) // as a paste arrives
	p.keys("\r")
	p.sees(".tab", "Thanks")

	dashboard := p.tab.URL()
	p.open(p.text(`fetch(location.hash.replace("#", "operator")).then((response) => response.json()).then((run) => run.view_url)`))
	p.sees(".badge", "Paused")
	p.until(`document.querySelector("canvas") && !document.querySelector(".keyboard, button")`)
	p.audit()

	p.open(dashboard)
	p.press("Resume")
	p.sees(".badge", "Running")
	close(release)
	p.sees(".answer", "Ordered for W")
	p.sees(".answer", "[redacted]")
	assert.NotContains(t, p.fetch("/events")+p.fetch("/artifacts/TRACE"), "Quillfeather")
}

func TestALoginAndASecretAreKeptFromAPhone(t *testing.T) {
	t.Parallel()
	p := arrive(t, modeltest.Sequence())
	p.send(emulation.CommandSetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: 390, Height: 800, DeviceScaleFactor: 1, Mobile: true})
	fits := func() {
		t.Helper()
		assert.Equal(t, "390", p.text(`String(document.documentElement.scrollWidth)`))
		p.audit()
	}
	p.press("Tools")
	p.sees(".tools .choice:has(.tag)", "browser-evaluate")
	p.fill("task", "It's quoted")
	p.fill("api_key", "sk-the-model-key")
	fits()
	command := p.text(`import("/assets/request.js").then(({asCurl}) => asCurl({tenant: ""}))`)
	assert.Contains(t, command, `"task": "It'\''s quoted"`)
	assert.NotContains(t, command, "sk-the-model-key")

	p.press("Browse")
	p.press("Open a browser")
	p.sees(".tab", "New tab")
	p.fill("address", newShop(t))
	p.keys("\r")
	p.sees(".tab", markup)
	p.clickPage(100, 30)
	p.keys("Ann\r")
	p.sees(".tab", "Thanks")
	p.press("Back")
	p.sees(".tab", markup)
	fits()
	p.fill("profile", "shop")
	p.press("Save profile")
	p.sees(".toast", "Saved")

	p.press("Manage")
	p.sees("[aria-label=Profiles] td", "shop")
	p.fill("name", "shop/password")
	p.fill("value", "correct horse")
	p.press("Keep the secret")
	p.sees("[aria-label=Secrets] td", "shop/password")
	fits()
}

func TestTheDemoRunsWithNothingAllowed(t *testing.T) {
	t.Parallel()
	p := arrive(t, modeltest.Sequence(), func(c *operator.Config) { c.AllowNetwork = nil })
	p.press("Run the demo")
	p.sees(".thought", "is the cheapest")
	p.press("Cancel")
	p.sees(".outcome", "Cancelled")
}
