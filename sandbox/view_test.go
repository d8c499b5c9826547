package sandbox_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
	"porthole/sandbox/secret"
)

// numbered returns a format, which takes a number, once for each from 1 to n.
func numbered(n int, format string) string {
	var all strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&all, format, i)
	}
	return all.String()
}

// refIn returns the reference on the first line of a view that begins with, say, `button "Pay"`.
func refIn(t *testing.T, view, control string) string {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(control) + ` (@e\d+)`).FindStringSubmatch(view)
	require.NotNil(t, match, "no %s in:\n%s", control, view)
	return match[1]
}

// opener returns a function that opens a page of HTML in one browser.
func opener(t *testing.T, options sandbox.Options, others sandboxtest.Pages) func(html string) *sandbox.Tab {
	browser := sandboxtest.Browser(t, options)
	return func(html string) *sandbox.Tab {
		pages := sandboxtest.Pages{"/": html}
		maps.Copy(pages, others)
		return sandboxtest.Load(t, browser, sandboxtest.Serve(t, pages).URL)
	}
}

func TestViewOfALargePage(t *testing.T) {
	t.Parallel()
	open := opener(t, patient, nil)
	rows := numbered(3000, `<tr><td>Row %d<td><button>Open</button>`)

	t.Run("a few screens are shown whole", func(t *testing.T) {
		view := wholeView(t, open(numbered(150, `<p>Paragraph %d has a fair number of words in it, as most paragraphs do.`)))
		assert.Equal(t, 150, strings.Count(view, "Paragraph"))
		assert.NotContains(t, view, "[")
	})
	t.Run("a table is cut around the screen and keeps its header", func(t *testing.T) {
		tab := open(`<table><thead><tr><th>Name<th>Act</thead>` + rows + `</table>`)
		view := wholeView(t, tab)
		assert.Less(t, len(view), 9000)
		assert.Regexp(t, `^\[screen 1 of \d+: .*browser-find`, view)
		assert.Contains(t, view, fmt.Sprintf("[… %d more rows below, not shown]", 3000-strings.Count(view, "| Row")))

		sandboxtest.Eval[any](t, tab, `document.querySelectorAll("tr")[2000].scrollIntoView()`)
		view = look(t, tab, sandbox.ViewOptions{}).Text
		assert.Regexp(t, `(?s)\| Name \| Act \|\n\[… \d+ more rows above, not shown\].*\| Row 2000 \|.*\| Row 2020 \|.*more rows below`, view)
	})
	t.Run("so is one in a panel of a page that fills the screen", func(t *testing.T) {
		tab := open(`<body style="height:100vh;margin:0"><div id=p style="height:90%;overflow:auto"><table>` + rows + `</table></div><button>Save</button>`)
		sandboxtest.Eval[any](t, tab, `p.scrollTop = 1e6`)
		assert.Regexp(t, `(?s)panel "" @e\d+ scrolls: \d+ px more above\n\[… \d+ more rows above.*\| Row 3000 \|.*\[end of panel\]\nbutton "Save"`, wholeView(t, tab))
	})
	t.Run("content that overflows its parent", func(t *testing.T) {
		tab := open(`<div style="height:100px"><table>` + rows + `</table></div>`)
		sandboxtest.Eval[any](t, tab, `scrollTo(0, 1e6)`)
		assert.Contains(t, wholeView(t, tab), "| Row 3000 |")
	})
	t.Run("what is fixed on screen from far away", func(t *testing.T) {
		tab := open(`<table>` + rows + `</table><footer>End<div style="position:fixed;right:0;top:200px"><button>Accept</button></div></footer>`)
		sandboxtest.Eval[any](t, tab, `document.querySelectorAll("td")[3000].insertAdjacentHTML("beforeend", "<p style='position:fixed;right:0;top:99px'>Menu</p>")`)
		view := wholeView(t, tab)
		assert.Contains(t, view, `button "Accept"`)
		assert.Contains(t, view, "\nMenu")
	})
	t.Run("more controls on one screen than the limit holds", func(t *testing.T) {
		view := wholeView(t, open(`<style>a{font-size:6px}</style>`+numbered(10000, `<a href=/%d>L%[1]d</a> `)))
		assert.LessOrEqual(t, len(view), sandbox.DefaultSnapshotLimit)
		assert.Contains(t, view, `link "L1"`)
		assert.Contains(t, view, "not shown]")
	})
	t.Run("one long text", func(t *testing.T) {
		tab := open(`<pre>` + numbered(20000, "line %d\n"))
		sandboxtest.Eval[any](t, tab, `scrollTo(0, 1e6)`)
		view := wholeView(t, tab)
		assert.Contains(t, view, "\nline 19999\nline 20000")
		assert.NotContains(t, view, "line 9\n")
	})
}

func TestViewKeepsToTheSnapshotLimit(t *testing.T) {
	t.Parallel()
	open := opener(t, sandbox.Options{Settings: sandbox.Settings{SnapshotLimit: 500}}, nil)
	view := wholeView(t, open(`<p>`+numbered(300, "日本語%d")+numbered(50, `<p><button>B%d</button>`)))
	assert.LessOrEqual(t, len(view), 500)
	assert.Contains(t, view, `button "B1"`)
}

func TestViewCapsFrames(t *testing.T) {
	t.Parallel()
	open := opener(t, sandbox.Options{}, sandboxtest.Pages{"/nest": `Level<iframe width=900 height=700></iframe>
		<script>if (location.search.length < 8) document.querySelector("iframe").src = "/nest?" + location.search.slice(1) + "x"</script>`})

	view := wholeView(t, open(`<iframe src=/nest width=1000 height=800></iframe>`))
	assert.Equal(t, 5, strings.Count(view, "Level"))
	assert.Contains(t, view, "[not read: frames are nested too deep here]")

	view = wholeView(t, open(numbered(52, `<iframe srcdoc="Inside %d" width=99 height=40></iframe>`)))
	assert.Equal(t, 50, strings.Count(view, "Inside"))
	assert.Contains(t, view, "[not read: the page has too many frames]")
}

func TestLaterViews(t *testing.T) {
	t.Parallel()
	open := opener(t, sandbox.Options{}, nil)
	filler := numbered(20, `<p>Paragraph %d stays the same throughout the test.`)
	tab := open(`<h1>Cart</h1><p id=sum>Total 1</p>` + filler + `<input id=box type=checkbox aria-label=Gift>` + filler + `<p id=old>Loading</p><button id=b>Cancel</button>`)
	first := look(t, tab, sandbox.ViewOptions{})
	require.True(t, first.Whole)

	same := look(t, tab, sandbox.ViewOptions{})
	assert.True(t, same.Unchanged)
	assert.Equal(t, "[the page is as it was in the last view]", same.Text)

	sandboxtest.Eval[any](t, tab, `sum.textContent = "Total 2"; box.checked = true; old.textContent = "Ready"; b.remove()`)
	changed := look(t, tab, sandbox.ViewOptions{})
	assert.False(t, changed.Whole || changed.Unchanged)
	assert.Equal(t, `[only what changed since the last view, each part after the line that it follows]
heading "Cart"
Total 2
[…]
Paragraph 20 stays the same throughout the test.
checkbox "Gift" @e1 checked
[…]
Paragraph 20 stays the same throughout the test.
Ready
[gone: "Loading", @e2 ("Cancel")]`, changed.Text)

	// The page's second timer is due well after the reader's look at the change, and timers run in order.
	sandboxtest.Eval[any](t, tab, `new Promise(done => {
		const toast = document.createElement("div")
		toast.textContent = "Could not save"
		document.body.prepend(toast)
		sum.textContent = "Total 3"
		setTimeout(() => setTimeout(() => { toast.remove(); sum.textContent = "Total 2"; done() }, 200))
	})`)
	toast := look(t, tab, sandbox.ViewOptions{})
	assert.False(t, toast.Unchanged)
	assert.Equal(t, "[shown for a moment, now gone: \"Could not save\"]\n[the page is as it was in the last view]", toast.Text)

	other, err := tab.Browser().NewTab(t.Context())
	require.NoError(t, err)
	look(t, other, sandbox.ViewOptions{})
	assert.True(t, look(t, tab, sandbox.ViewOptions{}).Whole, "after a view of another tab")
	assert.True(t, look(t, open(filler), sandbox.ViewOptions{}).Whole, "another document")
}

func TestViewRedactsBeforeItCuts(t *testing.T) {
	t.Parallel()
	const value = `tok"en-0123456789-abcdefghij`
	vault, err := secret.NewVault(map[string]secret.Secret{"KEY": {Value: value, Domains: []string{"127.0.0.1"}}})
	require.NoError(t, err)
	tab := opener(t, sandbox.Options{Secrets: vault}, nil)(`<title>` + value + `</title><p>` + value + `<form><input name=k value='` + value + `'>
		<button>` + strings.Repeat("x ", 92) + value + `</button></form>`)

	view := look(t, tab, sandbox.ViewOptions{})
	button, err := tab.Resolve(t.Context(), "button")
	require.NoError(t, err)
	assert.Equal(t, "{{KEY}}", view.Title)
	assert.Contains(t, view.Text, `value="{{KEY}}"`)
	assert.NotContains(t, fmt.Sprint(view.Text, button.Name, around(t, button), button.Form), "en-01")
}

func TestMarkedScreenshot(t *testing.T) {
	t.Parallel()
	const button = `<body style="margin:0"><button style="position:absolute;left:100px;top:50px;width:80px;height:30px">A</button>`
	tab := opener(t, sandbox.Options{}, sandboxtest.Pages{"/inner": button})(button +
		`<iframe src="{{other}}/inner" style="position:absolute;left:400px;top:300px;border:0"></iframe>
		<a href=/x style="position:absolute;left:100px;top:600px">Covered</a><p style="position:absolute;top:500px;width:300px;height:200px;background:#fff"></p>
		<script>let changes = 0; onload = () => new MutationObserver(() => changes++).observe(document, {subtree: true, childList: true, attributes: true})</script>`)

	picture, err := tab.MarkedScreenshot(t.Context(), sandbox.ScreenshotOptions{PNG: true})
	require.NoError(t, err)
	decoded, _, err := image.Decode(bytes.NewReader(picture))
	require.NoError(t, err)
	marked := func(x, y int) bool { return color.GrayModel.Convert(decoded.At(x, y)).(color.Gray).Y < 200 }
	assert.True(t, marked(99, 65), "beside the button")
	assert.True(t, marked(499, 365), "beside the one in the frame")
	assert.False(t, marked(99, 610), "beside the covered link")
	assert.Zero(t, sandboxtest.Eval[int](t, tab, "changes"))
}
