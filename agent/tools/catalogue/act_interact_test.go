package catalogue_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/agent/tools/toolstest"
)

const (
	button = `<button id=it onclick="log.push(event.isTrusted); this.append('!')">Pay</button>`
	spacer = `<div style="height:3000px"></div>`
)

func TestClick(t *testing.T) {
	newStage(t).play([]scene{
		{name: "real events in order", action: "click", says: `Clicked button "Pay"`, want: "mousemove,pointerdown,mousedown,focus,mouseup,click",
			html: `<button id=it>Pay</button><script>for (const type of ["mousemove", "pointerdown", "mousedown", "focus", "mouseup", "click"])
				it.addEventListener(type, (e) => e.isTrusted && log.at(-1) != type && log.push(type))</script>`},
		{name: "no effect is said", html: `<button id=it>Pay</button>`, action: "click", says: "Nothing on the page changed"},
		{name: "far below, where scrolling is smooth", html: `<style>html{scroll-behavior:smooth}</style>` + spacer + button, action: "click", want: "true"},
		{name: "in a panel within a panel", action: "click", want: "true",
			html: `<div style="height:200px;overflow:auto">` + spacer + `<div style="height:90px;overflow:auto">` + spacer + button + `</div></div>`},
		{name: "under a banner", action: "click", want: "true",
			html: `<div style="height:700px"></div>` + button + spacer + `<div style="position:fixed;inset:auto 0 0;height:65%;background:#eee">Cookies</div>`},
		{name: "half covered", html: button + `<div style="position:fixed;left:0;top:0;width:35px;height:99px;background:red"></div>`, action: "click", want: "true"},
		{name: "enabled a moment later", action: "click", want: "true",
			html: button + `<script>it.disabled = true; setTimeout(() => it.disabled = false, 1100)</script>`},
		{name: "slides in", action: "click", want: "true",
			html: `<style>@keyframes in{from{translate:1200px}} div{animation:in 1.5s}</style><div>` + button + `</div>`},
		{name: "slid in by a script", action: "click", want: "true",
			html: `<div id=box style="position:fixed;left:1500px">` + button + `</div><script>onclick = (e) => e.target == it || log.push("stray");
				(function slide() { if (box.offsetLeft > 100) { box.style.left = box.offsetLeft - 20 + "px"; requestAnimationFrame(slide) } })()</script>`},
		{name: "under a sticky header", action: "click", want: "true",
			html: `<header style="position:sticky;top:0;height:99px;background:#eee"></header><div style="height:999px"></div>` + button + spacer + `<script>scrollTo(0, 1090)</script>`},
		{name: "with no box of its own", html: `<a id=it href=# style="display:contents" onclick="log.push(true)"><p>Go</p></a>`, action: "click", want: "true"},
		{name: "in a picture", html: `<svg><circle id=it cx=40 cy=40 r=30 fill=none stroke=red stroke-width=9 onclick="log.push(true)"/></svg>`, action: "click", want: "true"},
		{name: "in a closed shadow root", target: "button", action: "click", want: "true",
			html: `<x-box><template shadowrootmode=closed><button onclick="log.push(true)"><slot></slot></button></template><b>Pay</b></x-box>`},
		{name: "pulses for ever", html: `<style>@keyframes p{to{scale:1.1}} button{animation:p 1s infinite}</style>` + button, action: "click", want: "true"},
		{name: "displaced as the pointer arrives", action: "click", want: "true",
			html: `<div id=row onmousemove="this.onmousemove = null; wrong.hidden = false"><button id=wrong hidden onclick="log.push('wrong')">Delete it</button>` + button + `</div>`},
		{name: "a link over two lines", action: "click", want: "true",
			html: `<p style="width:20ch;font-family:monospace;line-height:3">aaaaaaaaaaaaaaaa <a id=it href=# onclick="log.push(true)">bb cc</a></p>`},
		{name: "a card, not its button", action: "click", want: "card",
			html: `<div id=it onclick="log.push(event.target.localName == 'div' ? 'card' : 'delete')" style="display:grid;place-items:center;width:200px;height:30px">
				<span style="position:absolute;left:8px;pointer-events:none">Tea</span><button>Delete</button></div>`},
		{name: "twice", html: `<p id=it ondblclick="log.push(event.detail)">Word</p>`, action: "dblclick", want: "2"},
		{name: "with the right button", html: `<p id=it oncontextmenu="log.push(event.button); return false">Row</p>`, action: "click", value: "right", want: "2"},
		{name: "with a key held", html: `<p id=it onclick="log.push(event.shiftKey)">Row</p>`, action: "click", value: "Shift", want: "true"},
		{name: "by touch", html: `<button id=it ontouchstart="log.push('touch')" onclick="log.push('click')">Go</button>`, action: "tap", want: "touch,click"},
		{name: "an option of a select", html: `<select onchange="log.push(value)"><option>A<option id=it>B</select>`, action: "click", want: "B"},
		{name: "a text field", html: `<input id=it>`, action: "click", says: "has the keyboard"},
		{name: "a file input", html: `<input type=file id=it>`, action: "click", says: "browser-attach"},
	})
}

func TestObstaclesHaveTheirOwnErrors(t *testing.T) {
	newStage(t, toolstest.Impatient).play([]scene{
		{name: "missing", html: `<p>Empty`, action: "click", fails: "#it"},
		{name: "hidden", html: `<div hidden>` + button + `</div>`, action: "click", fails: "is hidden"},
		{name: "disabled", html: `<fieldset disabled>` + button + `</fieldset>`, action: "click", fails: "is disabled"},
		{name: "disabled by ARIA", html: `<div aria-disabled=true>` + button + `</div>`, action: "click", fails: "is disabled"},
		{name: "covered", action: "click", fails: `is covered by dialog "Cookies"`,
			html: button + `<div role=dialog aria-label=Cookies style="position:fixed;inset:0" onclick="log.push('cover')"><p>We use cookies</div>`},
		{name: "behind a modal dialog", action: "fill", value: "x", fails: "is covered by dialog", judge: "it.value",
			html: `<input id=it><dialog id=d>Sure?</dialog><script>d.showModal()</script>`},
		{name: "no target", action: "click", target: " ", fails: "needs a target"},
	})
}

func TestCheck(t *testing.T) {
	const box = `<input id=it type=checkbox onchange="log.push(checked)" `
	newStage(t).play([]scene{
		{name: "native", html: box + `>`, action: "check", says: "now checked", want: "true"},
		{name: "already", html: box + `checked>`, action: "check", says: "already checked"},
		{name: "uncheck", html: box + `checked>`, action: "uncheck", says: "now unchecked", want: "false"},
		{name: "check, with false", html: box + `checked>`, action: "check", value: "false", want: "false"},
		{name: "setChecked", html: box + `checked>`, action: "setChecked", value: "false", want: "false"},
		{name: "a click says the state", html: box + `>`, action: "click", says: "now checked", want: "true"},
		{name: "hidden, with a link in its label", action: "check", want: "true",
			html: box + `hidden><label for=it>I accept <a href=# onclick="log.push('link')">the general terms</a> of sale</label>`},
		{name: "ARIA", action: "check", judge: "it.ariaChecked", want: "true",
			html: `<div id=it role=switch aria-checked=false onclick="ariaChecked = ariaChecked != 'true'">Dark</div>`},
		{name: "refused by the page", html: box + `onclick="return false">`, action: "check", fails: "still unchecked"},
		{name: "a radio button", html: `<input id=it type=radio checked>`, action: "uncheck", fails: "choose another"},
		{name: "no such state", html: button, action: "check", fails: "use click"},
	})
}

func TestPress(t *testing.T) {
	const keys = `<input id=it value=ab onkeydown="log.push([event.key, event.code, event.keyCode, event.ctrlKey].join(' '))">`
	newStage(t).play([]scene{
		{name: "Enter submits", html: `<form onsubmit="log.push('sent'); return false"><input id=it></form>`, action: "press", value: "enter", want: "sent"},
		{name: "a chord", html: keys, action: "press", value: "ctrl+K", want: "Control ControlLeft 17 true,k KeyK 75 true"},
		{name: "several", html: keys, action: "press", value: "Control+A Backspace x Shift+y +", judge: "it.value", want: "xY+"},
		{name: "Tab says where it went", html: `<input id=it><button>Next</button>`, action: "press", value: "Tab", says: `button "Next"`},
		{name: "with no target", html: `<script>onkeyup = (e) => log.push(e.key)</script>`, action: "press", target: " ", value: "Esc", want: "Escape"},
		{name: "an unknown key", html: keys, action: "press", value: "Entr", fails: "Enter"},
		{name: "focus", html: keys, action: "focus", judge: "document.activeElement.id", want: "it"},
		{name: "focus on what takes none", html: `<p id=it>Text`, action: "focus", fails: "cannot take the keyboard"},
	})
}

func TestScroll(t *testing.T) {
	const panel = `<div id=panel style="height:400px;overflow:auto"><p id=it>First</p>` + spacer + `</div>`
	newStage(t).play([]scene{
		{name: "the page", html: panel + spacer, action: "scroll", target: " ", value: "down", says: "more", judge: "[scrollY > 400, panel.scrollTop]", want: "true,0"},
		{name: "by pixels", html: spacer, action: "scroll", target: " ", value: "down 250", judge: "scrollY", want: "250"},
		{name: "to the end", html: spacer, action: "scroll", target: " ", value: "bottom", says: "the end", judge: "scrollY > 2000", want: "true"},
		{name: "a feed has no end", action: "scroll", target: " ", value: "bottom", says: "more", want: "1",
			html: spacer + `<script>onscroll = () => log.length || setTimeout(() => document.body.append(document.querySelector("div").cloneNode()), log.push(1))</script>`},
		{name: "at the end", html: spacer, action: "scroll", target: " ", value: "up", says: "Nothing moved", judge: "scrollY", want: "0"},
		{name: "the panel of a target", html: panel + spacer, action: "scroll", value: "down", judge: "[scrollY, panel.scrollTop]", want: "0,340"},
		{name: "the panel, where the page is still", html: panel, action: "scroll", target: " ", judge: "panel.scrollTop", want: "340"},
		{name: "a dialog before the page", action: "scroll", target: " ", judge: "[scrollY, panel.scrollTop]", want: "0,340",
			html: spacer + `<dialog id=d style="width:300px">` + panel + `</dialog><script>d.showModal()</script>`},
		{name: "sideways", html: `<div id=it style="width:200px;overflow:auto"><p style="width:900px">Wide</div>`, action: "scroll", value: "right", judge: "it.scrollLeft", want: "170"},
		{name: "into view", html: spacer + button + spacer, action: "scroll", judge: "it.getBoundingClientRect().top < innerHeight", want: "true"},
		{name: "what only hears the wheel", html: `<canvas id=it onwheel="log.push(event.deltaY > 0)"></canvas>`, action: "scroll", value: "down", want: "true"},
		{name: "no direction", html: spacer, action: "scroll", target: " ", value: "yonder", fails: "up, down"},
	})
}

func TestDrag(t *testing.T) {
	const (
		card = `<p id=it draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">Card</p>`
		bin  = `<p id=bin ondragover="return false" ondrop="log.push(event.dataTransfer.getData('text')); this.append('!')">Bin</p>`
		knob = `<p id=it style="width:40px" onpointerdown="from = event.x; moves = 0">Knob</p><p id=bin>Bin</p><script>onpointermove = (e) => e.buttons && moves++;
			onpointerup = (e) => log.push(moves > 5, e.target.id == "bin" || Math.round(e.x - from))</script>`
	)
	newStage(t).play([]scene{
		{name: "HTML drag and drop", html: card + bin, action: "drag", value: "#bin", want: "card"},
		{name: "to somewhere off screen", html: card + spacer + bin, action: "drag", value: "#bin", want: "card"},
		{name: "by pointer events", html: knob, action: "drag", value: "#bin", want: "true,true"},
		{name: "by an offset", html: knob, action: "drag", value: "+120,0", want: "true,120"},
		{name: "a native slider", html: `<input id=it type=range>`, action: "drag", value: "+300,0", judge: "it.value", want: "100"},
		{name: "to nowhere", html: card, action: "drag", value: "#bin", fails: "#bin"},
	})
}

func TestABrowsersOwnPickerIsInNobodysWay(t *testing.T) {
	s := newStage(t)
	s.show(`<select id=size><option>S<option>L</select><input id=colour type=color><input id=who><br>` + button)
	assert.Contains(t, s.act("click", "#size"), "selectOption")
	s.act("selectOption", "#size", "L")
	s.act("fill", "#who", "Kim")
	s.act("click", "#colour")
	s.act("click", "#it")
	assert.Equal(t, "L,Kim,true", s.Eval("[size.value, who.value, log]"))
}

func TestHoverMenu(t *testing.T) {
	s := newStage(t)
	s.show(`<style>li ul{display:none} li:hover ul{display:block}</style><ul><li><a href=#>Account</a><ul><li>` + button + `</ul></ul>`)
	assert.NotContains(t, s.act("hover", s.Ref(`link "Account"`)), "Nothing on the page changed")
	s.act("click", s.Ref(`button "Pay"`))
	assert.Equal(t, "true", s.Eval("log"))
}

func TestAnOldReferenceHitsNothing(t *testing.T) {
	s := newStage(t)
	s.show(`<ul id=list><li>Tea <button>Delete</button><li>Jam <button>Delete</button></ul><script>onclick = () => log.push("clicked")</script>`)
	old := s.Ref(`button "Delete"`)
	s.Eval(`list.innerHTML = "<li>Jam <button>Delete</button>"`)
	assert.Contains(t, s.refuse("click", old), old)
	assert.Empty(t, s.Eval("log"))
}

func TestAClickThatOpensADialogReturns(t *testing.T) {
	s := newStage(t)
	s.show(`<input id=it type=checkbox onclick="return confirm('Sure?')"><button onclick="log.push('next')">Next</button>`)
	assert.Contains(t, s.act("check", "#it"), "Sure?")
	s.Do("browser-dialog", toolstest.Args{"action": "accept"})
	s.act("click", "button")
	assert.Equal(t, "true,next", s.Eval("[it.checked, log]"))
}

func TestActingInFrames(t *testing.T) {
	s := newStage(t)
	form := spacer + `<input id=name aria-label=Name><select id=size aria-label=Size><option>S<option>L</select>
		<button onclick="top.postMessage([event.isTrusted, document.querySelector('input').value, size.value], '*'); this.append('!')">Send</button>`
	frame := func(host, style, html string) string {
		return fmt.Sprintf(`<iframe style="%s" src="%s"></iframe>`, style, s.address(host, html))
	}
	for name, html := range map[string]string{
		"same site":  spacer + frame("127.0.0.1", "margin-left:200px;border:9px solid;padding:20px", form),
		"cross-site": spacer + frame("localhost", "margin-left:200px;border:9px solid;padding:20px", form) + spacer,
		"nested":     spacer + frame("localhost", "margin:70px;width:600px;height:300px", spacer+frame("127.0.0.1", "margin:40px;width:400px", form)),
		"scaled":     frame("localhost", "scale:0.5;width:900px;height:400px", form),
	} {
		s.show(`<script>heard = new Promise((resolve) => onmessage = (e) => resolve(e.data)); onclick = () => log.push("stray")</script>` + html)
		s.act("fill", "#name", "Kim")
		s.act("selectOption", "#size", "L")
		s.act("click", "button")
		require.Equal(t, "true,Kim,L", s.Eval("heard"), name)
		assert.Empty(t, s.Eval("log"), name)
	}
}

func TestAClickThatRemovesItsFrameLeavesThePageFreeForTheNext(t *testing.T) {
	s := newStage(t, func(c *tools.Config) { c.Vision = true })
	s.show(`<body style="height:500px" onclick="log.push('page')"><iframe srcdoc="<button onclick='frameElement.remove()'>Agree</button>"></iframe>`)
	s.act("click", s.Ref(`button "Agree"`))
	s.act("click", "400,300")
	assert.Equal(t, "page", s.Eval("log"))
}

func TestACoveredFrameTakesNoClick(t *testing.T) {
	s := newStage(t, toolstest.Impatient)
	s.show(`<iframe src="` + s.address("localhost", button) + `"></iframe><div style="position:fixed;inset:0" onclick="log.push('cover')">Subscribe</div>`)
	assert.Regexp(t, "is covered by .*Subscribe", s.refuse("click", "#it"))
	assert.Empty(t, s.Eval("log"))
}

func TestPoints(t *testing.T) {
	s := newStage(t, func(c *tools.Config) { c.Vision = true })
	s.show(`<canvas style="position:fixed;inset:0" width=600 height=400 onpointerdown="log.push(event.x, event.y)" onpointerup="log.push(event.x)"></canvas>`)
	s.act("click", "120,80")
	s.act("drag", "(10, 20)", "300,20")
	assert.Equal(t, "120,80,120,10,20,300", s.Eval("log"))
	assert.Contains(t, s.refuse("click", "5000,80"), "outside")

	tab, err := s.Tab(t.Context())
	require.NoError(t, err)
	_, err = cdp.Call(t.Context(), tab, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: 400, Height: 300, DeviceScaleFactor: 2.5})
	require.NoError(t, err)
	s.show(spacer + `<p id=it style="margin-left:200px;width:6px;height:6px;background:#f00" onclick="log.push('hit')"></p><script>it.scrollIntoView()</script>`)
	picture, err := png.Decode(bytes.NewReader(s.Picture()))
	require.NoError(t, err)
	var red image.Rectangle
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if _, green, _, _ := picture.At(x, y).RGBA(); green == 0 {
				red = red.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	middle := red.Min.Add(red.Max).Div(2)
	s.act("click", fmt.Sprintf("%d,%d", middle.X, middle.Y))
	assert.Equal(t, "hit", s.Eval("log"), "a click lands where the picture shows, at any scale")
}

func TestKeysThatMoveOnNeedApprovalThere(t *testing.T) {
	s := newStage(t, func(c *tools.Config) {
		c.Approve = func(_ context.Context, intent tools.Intent) (bool, error) {
			if slices.Contains(intent.Controls, "Pay") {
				return false, errors.New("declined")
			}
			return false, nil
		}
	})
	s.show(`<input>` + button)
	assert.Contains(t, s.refuse("press", "input", "Tab Space"), "declined")
	assert.Empty(t, s.Eval("log"))
}
