package catalogue_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/sandbox/secret"
)

const imageMap = `<img usemap=#m width=300 height=100 alt=Plan src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>">
	<map name=m onclick="log.push(event.target.alt)"><area coords="0,0,50,50" href=#a alt=Kitchen>
	<area id=it shape=poly coords="100,0,200,0,200,90" href=#b alt=Hall><area shape=circle coords="250,50,20" href=#c alt=Well></map>`

func TestViewsOfOddPages(t *testing.T) {
	s := newStage(t)
	for _, c := range []struct{ name, html, has, lacks string }{
		{"areas of a picture", imageMap, `link "Well" @e`, "hint"},
		{"a document in an object", `<object data="` + s.address("127.0.0.1", button) + `"></object>`, `button "Pay"`, "not read"},
		{"a backdrop", `<div class="x-1f" onclick="" style="position:fixed;inset:0"></div>`, `button "backdrop"`, "x-1f"},
		{"days that their calendar listens for", `<div onclick=""><div>` + strings.Repeat(`<b style="cursor:pointer">7</b> `, 6) + `</div></div>`, `button "7"`, `"7 7`},
		{"a caption after its checkbox", `<p>Terms</p><input type=checkbox> Send news`, `near="Send news"`, `near="Terms"`},
		{"a state that only a class tells", `<p class="tab tab--active" onclick="">One</p><p class="not-disabled" onclick="">Two</p>`, " selected", "disabled"},
		{"icons in cells", `<table><tr><td>SSO<td><svg class="lucide lucide-check" width=16 height=16></svg><td><svg class=icon-ban width=16 height=16 style="opacity:0"></svg></table>`,
			"| SSO | check |  |", "ban"},
		{"stars", `<input type=radio id=a value=4 hidden><label for=a title="4 stars">★</label><button title=Tip>Go</button>`, `hint="4 stars"`, "Tip"},
		{"colours to choose from", `<input type=radio name=colour value=navy><input type=radio name=colour value=red>`, `hint="navy"`, "colour"},
		{"a bound that stands for none", `<input type=number min=-9007199254740991 max=5>`, `max="5"`, "min="},
		{"text that is faded or unpainted", `Seen<p style="filter:opacity(0)">Unseen</p><div style="opacity:.1"><p style="opacity:.1">Unseen</p></div>
			<svg><text y=15 fill=none>Unseen</text></svg><p style="color:oklch(1 0 0)">Unseen</p><p style="position:absolute;right:-9999px">Unseen</p>`, "Seen", "Unseen"},
	} {
		s.show(c.html)
		assert.Contains(t, s.Page(), c.has, c.name)
		assert.NotContains(t, s.Page(), c.lacks, c.name)
	}
}

func TestActsOnOddPages(t *testing.T) {
	// An answer is awaited for a second, which a busy machine may spend: only a return before that is a fault.
	const (
		timed    = `<script>addEventListener("click", () => window.clicked = performance.now(), true)</script>`
		answered = `log.includes("done") || performance.now() - clicked > 1000`
	)
	newStage(t).play([]scene{
		{name: "an area far below", html: spacer + imageMap, action: "click", want: "Hall"},
		{name: "under the last field's calendar", action: "click", want: "true",
			html: `<input id=day onblur="days.hidden = true"><div id=days style="position:absolute;width:300px;height:200px;background:#eee"></div>
				<p>` + button + `</p><script>day.focus()</script>`},
		{name: "between a header and a tall banner", action: "click", want: "true",
			html: `<div style="position:fixed;inset:0 0 auto;height:12%"></div><div style="position:fixed;inset:auto 0 0;height:60%"></div>` + spacer + button + spacer},
		{name: "a form that the browser refuses", action: "click", says: `The form was not sent: textbox "Mail"`,
			html: `<form onsubmit="log.push('sent')"><input aria-label=Mail required><button id=it>Send</button></form>`},
		{name: "a suggestion of the browser's own", action: "selectOption", value: "norway", judge: "it.value", want: "NO",
			html: `<input id=it list=all><datalist id=all><option value=SE>Sweden<option value=NO>Norway</datalist>`},
		{name: "a list with no marks at all", action: "selectOption", value: "Pear", want: "Pear",
			html: `<div id=it onclick="menu.hidden = false">Fruit</div><div id=menu hidden onclick="log.push(event.target.innerText); this.hidden = true"><div>Fig</div><div>Pear</div></div>`},
		{name: "a list that opens only as its field gets the focus", action: "selectOption", value: "Pear", want: "Pear",
			html: `<input id=it role=combobox readonly><script>it.focus(); it.onfocus = () => menu.hidden = false</script>
				<ul id=menu role=listbox hidden onclick="log.push(it.value = event.target.innerText); this.hidden = true"><li role=option>Fig<li role=option>Pear</ul>`},
		{name: "a focused button that is no list is pressed once", action: "selectOption", value: "Pear", fails: "shows no options", want: "pressed",
			html: `<button id=it onclick="log.push('pressed')">Buy</button><script>it.focus()</script>`},
		{name: "boxes that keep their last character", action: "fill", value: "1234", judge: "[...row.children].map((box) => box.value)", want: "1,2,3,4",
			html: `<style>input{width:30px}</style><div id=row oninput="const box = event.target; box.value = box.value.slice(-1); box.nextElementSibling?.focus()"><input id=it><input><input><input></div>`},
		{name: "a list's notices are not options", action: "selectOption", value: "Rome", fails: `its options are "Oslo"`,
			html: `<div id=it role=listbox><p role=option aria-live=polite>Searching</p><p role=option>Oslo</p></div>`},
		{name: "a slider that takes only a press", action: "fill", value: "70", judge: "it.ariaValueNow", want: "70",
			html: `<div id=it role=slider aria-valuenow=0 style="width:200px;height:20px" onpointerdown="this.ariaValueNow = Math.round(event.offsetX / 2)"></div>`},
		{name: "line breaks are read back", html: `<textarea id=it></textarea>`, action: "fill", value: "a\n  b", says: `holds "a\n  b"`},
		{name: "a worker's answer", action: "click", judge: answered, want: "true",
			html: timed + `<button id=it disabled onclick="worker.postMessage(1)">Work</button><script>
				const worker = new Worker(URL.createObjectURL(new Blob(["postMessage('ready'); onmessage = () => setTimeout(postMessage, 100, 'done')"])));
				worker.onmessage = ({data}) => { log.push(data); it.disabled = false }</script>`},
		{name: "a database's answer", action: "click", judge: answered, want: "true",
			html: timed + `<button id=it>Keep</button><script>it.onclick = () => {
				const opening = indexedDB.open("notes");
				opening.onupgradeneeded = () => opening.result.createObjectStore("all");
				opening.onsuccess = () => {
					const work = opening.result.transaction("all", "readwrite");
					work.objectStore("all").put("a", 1);
					work.oncomplete = () => log.push("done") } }</script>`},
	})
}

func TestCustomElementsThatKeepTheirRolesInside(t *testing.T) {
	s := newStage(t)
	s.show(`<x-box id=it tabindex=0 data-role=switch data-aria-checked=false data-aria-label=Dark onclick="inside.ariaChecked = true">◐</x-box>
		<x-box id=level tabindex=0 data-role=slider data-aria-value-now=3 data-aria-value-max=9 data-aria-label=Volume onkeydown="inside.ariaValueNow++">o</x-box>
		<x-box tabindex=0 data-role=tab data-aria-selected=true data-aria-disabled=true>Specs</x-box> <x-box tabindex=0>Plain</x-box>
		<script>customElements.define("x-box", class extends HTMLElement { inside = Object.assign(this.attachInternals(), this.dataset) })</script>`)
	assert.Equal(t, `switch "Dark" @e1
slider "Volume" @e2 value="3" min="0" max="9"
tab "Specs" @e3 selected disabled
Plain`, s.Page())

	assert.Contains(t, s.act("check", "#it"), "is now checked")
	assert.Contains(t, s.act("fill", "#level", "5"), "now stands at 5")

	// The toast's timer is due well after the reader's look at it, and timers run in order.
	s.Eval(`new Promise((done) => {
		it.inside.ariaLabel = "Night"
		const toast = document.body.appendChild(Object.assign(document.createElement("p"), {textContent: "Saved"}))
		setTimeout(() => setTimeout(() => done(toast.remove()), 200))
	})`)
	view := s.Page()
	assert.Contains(t, view, `switch "Night" @e1 checked`)
	assert.Contains(t, view, `now gone: "Saved"`, "although the page was read twice")
}

func TestSecretsThatAPageRepeatsStayHidden(t *testing.T) {
	vault, err := secret.NewVault(map[string]secret.Secret{
		"A": {Value: "482913", Domains: []string{"127.0.0.1"}}, "B": {Value: "750266", Domains: []string{"127.0.0.1"}},
	})
	require.NoError(t, err)
	s := newStage(t, func(c *tools.Config) { c.Secrets = vault })
	picture := func(code string) []byte {
		s.show(fmt.Sprintf(`<body style="font:20px monospace"><p>Code %s.</p><input value=%[1]s><p id=later></p>`, code))
		require.Eventually(t, func() bool { return s.Eval("CSS.highlights.size") == "1" }, time.Minute, 10*time.Millisecond)
		s.Eval(fmt.Sprintf("later.append('Again %s')", code))
		return s.Picture()
	}
	assert.True(t, bytes.Equal(picture("482913"), picture("750266")), "two secrets of one length must look alike")

	s.Open(s.address("localhost", "482913"))
	assert.Equal(t, "0", s.Eval("CSS.highlights.size"), "another site must learn nothing")
}
