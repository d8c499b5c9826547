package catalogue_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/agent/tools/toolstest"
	"porthole/sandbox/secret"
)

const digitBoxes = `<div id=code><input id=it maxlength=1><input maxlength=1><input maxlength=1><input maxlength=1></div>
	<script>boxes = [...code.children]; digits = () => boxes.map((box) => box.value).join("")</script>`

func TestFillText(t *testing.T) {
	formatter := func(format string) string {
		return `<input id=it oninput='const typed = value; value = ` + format + `'>`
	}
	const exotic = "東京\u3000ąč 👩‍👩‍👧é"
	manyLines := strings.Repeat("a <b>\n  line\n\n", 85) + "and the last."
	scenes := []scene{
		{name: "replaces", html: `<input id=it value=old>`, value: "new", says: `"new"`, want: "new"},
		{name: "any script", html: `<input id=it>`, value: exotic, want: exotic},
		{name: "lines", html: `<textarea id=it>old</textarea>`, value: "a\n\tb\n", want: "a\n\tb\n"},
		{name: "many lines at once", html: `<textarea id=it oninput="log.push(event.isTrusted, value.length)">old</textarea>`,
			value: manyLines, judge: "log", want: "true,1203"},
		{name: "many lines, the last one ended", html: `<textarea id=it>old</textarea>`, value: manyLines + "\n", want: manyLines + "\n"},
		{name: "many lines, added", html: `<textarea id=it>old</textarea>`, action: "type", value: manyLines, want: "old" + manyLines},
		{name: "many lines of rich text", html: `<div id=it contenteditable oninput="log.push(innerText)"><p>Old <b>text</b><p>More</div>`,
			value: manyLines, judge: `[log.length, log.at(-1).replaceAll("\xa0", " ")]`, want: "2," + manyLines},
		{name: "many lines of plain text in a shadow root", value: manyLines, judge: "it.shadowRoot.firstChild.textContent", want: manyLines,
			html: `<div id=it><template shadowrootmode=open><div contenteditable=plaintext-only>old</div></template></div>`},
		{name: "more lines than fit", html: `<textarea id=it maxlength=9></textarea>`, value: strings.Repeat("a\n", 101), fails: "at most 9", judge: "it.value.length", want: "9"},
		{name: "many lines in an editor", value: strings.Repeat("a\n", 101) + "z", judge: "it.textContent.length", want: "203",
			html: `<pre id=it contenteditable onpaste="textContent = event.clipboardData.getData('text/plain'); return false">old</pre>`},
		{name: "clears", html: `<input id=it value=old oninput="log.push(event.isTrusted)">`, action: "clear", judge: "[it.value, log]", want: ",true"},
		{name: "nothing clears too", html: `<input id=it type=email value=a@b.c>`, want: ""},
		{name: "types at the end", html: `<input id=it type=email value=kim onkeydown="log.push(event.key)">`, action: "type", value: "ą@", judge: "[it.value, log]", want: "kimą@,ą,@"},
		{name: "by its label", html: `<label for=it>Name</label><input id=it>`, target: "label", value: "Kim", want: "Kim"},
		{name: "a page that hears only keys", html: `<input id=it onkeyup="log.push(value)">`, value: "Os", judge: "log", want: "Os"},
		{name: "a last line break is Enter", html: `<form onsubmit="log.push(it.value); return false"><input id=it></form>`, value: "tea\n", judge: "log", want: "tea"},
		{name: "read-only until focused", html: `<input id=it readonly onfocus="readOnly = false">`, value: "x", want: "x"},
		{name: "a mask", value: "5551234", says: "555-1234", want: "555-1234",
			html: `<input id=it oninput="value = value.replace(/\D/g, '').replace(/(...)(.)/, '$1-$2')">`},
		{name: "a mask that takes only keys", value: "1234", want: "1234",
			html: `<input id=it onbeforeinput="event.data && event.preventDefault()" onkeypress="value += event.key; return false">`},
		{name: "a mask with a country code", html: formatter(`"+47 " + value.replace("+47 ", "")`), value: "99887766", want: "+47 99887766"},
		{name: "a mask with cents and a unit", html: formatter(`parseInt(value) + ",00 kr"`), action: "type", value: "7", want: "7,00 kr"},
		{name: "a lost decimal mark", html: formatter(`value.replace(".", "")`), value: "12.5", fails: `"125"`, want: "125"},
		{name: "a mask that drops zeros", html: formatter(`value.replace(/(\.\d)0$/, "$1")`), value: "12.50", want: "12.5"},
		{name: "a lost sign", html: formatter(`value.replace("-", "")`), value: "-5", fails: `"5"`, want: "5"},
		{name: "a value that only holds the text", html: formatter(`"10"`), value: "1", fails: `"10"`, want: "10"},
		{name: "completed in line", html: formatter(`"Oslo".startsWith(value) ? "Oslo" : value; setSelectionRange(typed.length, 4)`), value: "Os", says: "Oslo", want: "Oslo"},
		{name: "drawn anew, without the text", html: `<input id=it onkeyup="this.replaceWith(Object.assign(cloneNode(), {value: ''}))">`, value: "x", fails: "is empty"},
		{name: "taken away once complete", html: `<input id=it oninput="value.length == 2 && (log.push(value), hidden = true, value = '')">`, value: "42", says: "away", judge: "log", want: "42"},
		{name: "too long", html: `<input id=it maxlength=3>`, value: "abcdef", fails: "at most 3", want: "abc"},
		{name: "put back by the page", html: `<input id=it value=old oninput="setTimeout(() => value = 'old', 20)">`, value: "new", fails: `"old"`, want: "old"},
		{name: "invalid", html: `<input id=it type=email>`, value: "kim", says: "invalid", want: "kim"},
		{name: "a read-only picker", html: `<input id=it readonly>`, value: "2030-01-02", fails: "read-only"},
		{name: "no field", html: button, value: "x", fails: "not a field", judge: "log"},
		{name: "boxes", html: digitBoxes, value: "4711", judge: "digits()", want: "4711"},
		{name: "boxes by their group", html: digitBoxes, target: "#code", value: "47 11", judge: "digits()", want: "4711"},
		{name: "too few boxes", html: digitBoxes, value: "471100", fails: "4711", judge: "digits()", want: "4711"},
		{name: "boxes that pass the focus on", value: "4711", judge: "digits()", want: "4711",
			html: strings.ReplaceAll(digitBoxes, "maxlength=1", `size=1 oninput="value = value.slice(-1); value && nextElementSibling?.focus()"`)},
		{name: "rich text", html: `<div id=it contenteditable><p>Old <b>text</b><p>More</div>`, value: "One\nTwo", judge: "it.innerText.split(/\\n+/)", want: "One,Two"},
		{name: "rich text, cleared", html: `<div id=it contenteditable><p>Old</div>`, action: "clear", judge: "it.textContent"},
		{name: "an editor with an unseen text area", value: "x = 1", judge: "shown.textContent", want: "x = 1",
			html: `<div id=it class=code-editor><textarea style="opacity:0;width:1px;position:absolute" oninput="shown.textContent = value; value = ''"></textarea><pre id=shown>old</pre></div>`},
		{name: "a shadow root", value: "in", judge: "it.shadowRoot.firstChild.value", want: "in",
			html: `<div id=it><template shadowrootmode=open><input></template></div>`},
		{name: "a closed shadow root", value: "in", target: "input", judge: "root.firstChild.value", want: "in",
			html: `<x-box id=box></x-box><script>root = box.attachShadow({mode: "closed"}); root.innerHTML = "<input>"</script>`},
		{name: "an editable frame", html: `<iframe srcdoc="<body id=it contenteditable>Old"></iframe>`, value: "New", judge: "frames[0].it.innerText", want: "New"},
		{name: "a space", html: `<input id=it value=a>`, action: "type", value: " ", want: "a "},
		{name: "a select", html: `<select id=it><option>A<option>B</select>`, value: "B", want: "B"},
	}
	newStage(t).play(asFills(scenes))
}

func asFills(scenes []scene) []scene {
	for i := range scenes {
		if scenes[i].action == "" {
			scenes[i].action = "fill"
		}
		if scenes[i].judge == "" {
			scenes[i].judge = "it.value"
		}
	}
	return scenes
}

func TestFillValues(t *testing.T) {
	input := func(attributes string) string {
		return `<input id=it onchange="log.push(value)" type=` + attributes + `>`
	}
	newStage(t).play(asFills([]scene{
		{name: "date", html: input("date"), value: "2030-03-05", judge: "log", want: "2030-03-05"},
		{name: "date in words", html: input("date"), value: "March 5, 2030", want: "2030-03-05"},
		{name: "date that can be read one way", html: input("date"), value: "25.3.2030", want: "2030-03-25"},
		{name: "date that can be read two ways", html: input("date value=2020-01-01"), value: "03/05/2030", fails: "YYYY-MM-DD", want: "2020-01-01"},
		{name: "date that never was", html: input("date"), value: "2030-02-30", fails: "YYYY-MM-DD"},
		{name: "date out of range", html: input("date max=2029-12-31"), value: "2030-03-05", says: "invalid", want: "2030-03-05"},
		{name: "a part of a date", value: "1990", judge: "[it.textContent, log]", want: "1990,1,9,9,0",
			html: `<span id=it role=spinbutton contenteditable onfocus="digits = ''" onkeydown="log.push(event.key)"
				onbeforeinput="textContent = digits += event.data[0]; return false">2000</span><script>it.focus(); digits = "2000"</script>`},
		{name: "time", html: input("time"), value: "2:30 PM", want: "14:30"},
		{name: "date and time", html: input("datetime-local"), value: "5 Mar 2030 at 12am", want: "2030-03-05T00:00"},
		{name: "month", html: input("month"), value: "March 2030", want: "2030-03"},
		{name: "colour", html: input("color"), value: "Red", judge: "log", want: "#ff0000"},
		{name: "range", html: input("range"), value: "70", judge: "log", want: "70"},
		{name: "range, beyond its end", html: input("range max=10"), value: "70", fails: "from 0 to 10", want: "10"},
		{name: "number", html: input("number step=any value=3"), value: "-1,234.50", want: "-1234.50"},
		{name: "no number", html: input("number value=3"), value: "many", fails: "a number", want: "3"},
		{name: "ARIA slider that hears no keys", value: "80", judge: "it.ariaValueNow", want: "80",
			html: `<div id=track style="width:300px;position:relative"><div id=it role=slider aria-valuenow=0 style="width:20px;height:20px;position:relative;left:-10px;background:red"></div></div>
				<script>onpointermove = (e) => { if (e.buttons) it.style.left = (it.ariaValueNow = Math.round((e.x - 8) / 3)) * 3 - 10 + "px" }</script>`},
		{name: "ARIA slider", value: "35", says: "35", judge: "it.ariaValueNow", want: "35",
			html: `<div id=it role=slider tabindex=0 aria-valuenow=50 onkeydown="ariaValueNow -= ({ArrowUp: -5, ArrowRight: -5, ArrowDown: 5, ArrowLeft: 5})[event.key] ?? 0">o</div>`},
	}))
}

func TestLateSuggestionsAreInTheNextView(t *testing.T) {
	s := newStage(t)
	s.show(`<input id=it oninput="clearTimeout(window.timer); timer = setTimeout(() => found.innerHTML = '<li role=option>Oslo', 600)"><ul id=found role=listbox></ul>`)
	s.act("fill", "#it", "Os")
	assert.Contains(t, s.Changes(), `option "Oslo"`)
}

func TestSelectOption(t *testing.T) {
	const (
		options = ` onchange="log.push([...selectedOptions].map((o) => o.value))"><option value=dk>Denmark<option value=no>Norway (+47)<option value=kr>Korea, South<option disabled>Atlantis</select>`
		native  = `<select id=it` + options
		grouped = `<select id=it onchange="log.push(value)"><option><optgroup label=Oregon><option value=or>Portland<option>Other
			<optgroup label=Maine><option value=me>Portland<option>Other</select>`
		// The list mounts at the end of the page when its widget is clicked.
		widget = `<script>function openList(names, role = "option") {
			window.list?.remove(); list = document.body.appendChild(document.createElement("ul"));
			list.innerHTML = names.map((name) => "<li role='" + role + "' data-value=" + name[0] + ">" + name).join("");
			list.onclick = (e) => { log.push(it.value = it.textContent = e.target.textContent); list.remove() } }
			onkeydown = (e) => e.key == "Escape" && list.remove()</script>`
		combobox = widget + `<div id=it role=combobox tabindex=0 onclick="setTimeout(openList, 50, ['Tea', 'Iced tea', 'Milk'])">Drink</div>`
	)
	scenes := []scene{
		{name: "by label", html: native, value: "korea, south", says: `"Korea, South"`, want: "kr"},
		{name: "by value", html: native, value: "no", want: "no"},
		{name: "by a word of the label", html: native, value: "Norway", want: "no"},
		{name: "none matches", html: native, value: "Sweden", fails: `"Denmark", "Norway (+47)"`},
		{name: "disabled", html: native, value: "Atlantis", fails: "disabled"},
		{name: "one label in two groups", html: grouped, value: "Portland", fails: `"Portland (Oregon)", "Other", "Portland (Maine)"`},
		{name: "by label and group", html: grouped, value: "Portland (Maine)", want: "me"},
		{name: "several", html: `<select id=it multiple` + options, value: "Denmark, no", want: "dk,no"},
		{name: "several, as a list", html: `<select id=it multiple` + options, value: `["dk", "Korea, South"]`, want: "dk,kr"},
		{name: "put back by the page", html: `<select id=it onchange="selectedIndex = 0"><option>A<option>B</select>`, value: "B", fails: `"A"`},
		{name: "options that load on focus", value: "B", want: "B",
			html: `<select id=it onfocus="setTimeout(() => add(new Option('B')), 30)" onchange="log.push(value)"><option>A</select>`},
		{name: "unseen, over a drawn one", html: `<div style="width:90px;background:#ccc">Land<select id=it style="opacity:0"` + options + `</div>`, value: "Norway", want: "no"},
		{name: "hidden behind a widget", html: `<select id=it hidden` + options + `<span role=combobox>Land</span>`, value: "Norway", want: "no"},
		{name: "radio buttons", html: `<fieldset id=it onchange="log.push(event.target.value)"><label><input type=radio value=t>Tea</label></fieldset>`, value: "Tea", want: "t"},
		{name: "ARIA, by label", html: combobox, value: "tea", says: `"Tea"`, want: "Tea"},
		{name: "ARIA, by value", html: combobox, value: "M", want: "Milk"},
		{name: "ARIA, none matches", html: combobox, value: "Beer", fails: `"Tea", "Iced tea", "Milk"`, judge: "list.isConnected", want: "false"},
		{name: "roles only on a list for screen readers", value: "Milk", want: "Milk",
			html: widget + `<div id=it role=combobox aria-controls=aloud onclick="aloud.hidden = false; openList(['Tea', 'Milk'], '')">Drink</div>
				<div id=aloud hidden style="height:0;overflow:hidden"><p role=option>Milk</div>`},
		{name: "a value that is drawn as an option", value: "Milk", want: "Milk",
			html: widget + `<div id=it role=combobox aria-expanded=false onclick="openList(['Tea', 'Milk'])"><p role=option>Tea</div>`},
		{name: "several, in a field that is drawn anew", value: "Tea, Milk", want: "Tea,Milk",
			html: widget + `<input id=it role=combobox onclick="openList(['Tea', 'Milk']); window.list.addEventListener('click', () => { it.replaceWith(it.cloneNode()); it.value = log; it.focus() })">`},
		{name: "no roles, and open already", value: "Milk", want: "Milk",
			html: widget + `<button id=it aria-expanded=false onclick="(ariaExpanded = ariaExpanded == 'false') ? openList(['Tea', 'Milk'], '') : list.remove()">Drink</button><script>it.click()</script>`},
		{name: "no roles", html: widget + `<ul><li>Milk</ul><button id=it onclick="openList(['Tea', 'Milk'], '')">Drink</button>`, value: "Milk", want: "Milk"},
		{name: "options that come on typing", value: "Oslo", want: "Oslo",
			html: widget + `<input id=it role=combobox oninput="setTimeout(openList, 100, ['Oslo Torp', 'Oslo'])">`},
		{name: "a click that does not take", value: "Tea", fails: "Drink",
			html: widget + `<div id=it role=combobox onclick="openList(['Tea']); list.onclick = () => list.remove()">Drink</div>`},
		{name: "a virtual list", value: "Row 40", want: "Row 40",
			html: `<div id=it role=listbox style="height:100px;overflow:auto" onscroll="draw()" onclick="log.push(event.target.textContent); event.target.ariaSelected = true">
				<div id=rows style="height:1000px;position:relative"></div></div><script>(draw = () => rows.innerHTML = [0, 1, 2, 3, 4].map((i) => i + Math.floor(it.scrollTop / 20))
				.map((n) => "<div role=option style='position:absolute;top:" + n * 20 + "px'>Row " + n + "</div>").join(""))()</script>`},
	}
	for i := range scenes {
		scenes[i].action = "selectOption"
	}
	newStage(t).play(scenes)
}

func TestSecretsAreTypedAndNeverShown(t *testing.T) {
	here := []string{"127.0.0.1"}
	vault, err := secret.NewVault(map[string]secret.Secret{
		"CARD": {Value: "4111222233334444", Domains: here},
		"SAME": {Value: "9999888877776666", Domains: here},
		"PIN":  {Value: "4711", Domains: here},
	})
	require.NoError(t, err)
	s := newStage(t, func(c *tools.Config) { c.Secrets = vault })

	s.show(`<input id=it aria-label=Card style="caret-color:transparent" oninput="value = value.replace(/(\d{4})(?=\d)/g, '$1 ')">`)
	said := s.act("fill", "#it", "{{CARD}}")
	assert.Equal(t, "4111 2222 3333 4444", s.Eval("it.value"))
	assert.NotContains(t, said+s.Page(), "2222", "not even as the page has reformatted it")
	assert.Contains(t, s.Page(), `value="{{CARD}}"`)

	picture := s.Picture()
	s.act("fill", "#it", "{{SAME}}")
	assert.Equal(t, picture, s.Picture(), "two secrets of one length must look alike")
	s.act("fill", "#it", "1234567812345678")
	assert.NotEqual(t, picture, s.Picture())
	assert.Contains(t, s.Page(), "1234 5678")

	s.show(`<iframe src="` + s.address("localhost", digitBoxes) + `"></iframe>`)
	assert.Contains(t, s.act("fill", "#it", "2468"), "2468")

	s.show(digitBoxes)
	s.act("fill", "#it", "{{PIN}}")
	assert.Equal(t, "4711", s.Eval("digits()"))
	assert.NotContains(t, s.Page(), `"7"`)

	s.show(`<input id=it type=password style="caret-color:transparent">`)
	s.act("fill", "#it", "{{CARD}}")
	s.Eval(`it.type = "text"`)
	picture = s.Picture()
	s.act("fill", "#it", "{{SAME}}")
	assert.Equal(t, picture, s.Picture(), "a revealed password stays masked")

	s.show(`<input id=it type=password value=prefilled>`)
	assert.NotContains(t, s.act("type", "#it", "!"), "prefilled")
	assert.Contains(t, s.refuse("fill", "#it", "{{OTHER}}"), "not a secret")
	assert.Equal(t, "prefilled!", s.Eval("it.value"))

	s.show(`<iframe src="` + s.address("localhost", `<input id=foreign aria-label=Foreign>`) + `"></iframe><iframe srcdoc="<input id=own>"></iframe>`)
	assert.Contains(t, s.refuse("fill", "#foreign", "{{PIN}}"), "only on 127.0.0.1")
	assert.NotContains(t, s.Page(), "value=")
	s.act("fill", "#own", "{{PIN}}")
	assert.Equal(t, "4711", s.Eval("frames[1].own.value"))
}

func TestAttach(t *testing.T) {
	s := newStage(t)
	s.Files.Put("cv ą.txt", []byte("career"))
	s.Files.Put("b.txt", []byte("more"))
	const (
		reader = `<script>read = (files) => got = Promise.all([...files].map(async (file) => file.name + "=" + await file.text()))</script>`
		input  = `<input type=file onchange="read(files); value = ''" `
	)
	attach := func(files ...string) toolstest.Args { return toolstest.Args{"target": "#it", "files": files} }
	for name, html := range map[string]string{
		"an input":                  input + `id=it>`,
		"a hidden input":            input + `id=it hidden>`,
		"a label":                   `<label id=it>Upload` + input + `hidden></label>`,
		"a button for a hidden one": `<button id=it onclick="file.click()">Upload</button>` + input + `id=file hidden>`,
		"a chooser made on click":   `<button id=it onclick="setTimeout(() => Object.assign(document.createElement('input'), {type: 'file', onchange: (e) => read(e.target.files)}).click(), 30)">Upload</button>`,
		"a drop zone":               `<p id=it ondragover="return false" ondrop="read(event.dataTransfer.files); this.append('!'); return false">Drop here</p>`,
	} {
		s.show(reader + html)
		assert.Contains(t, s.Do("browser-attach", attach("cv ą.txt")), "cv ą.txt", name)
		assert.Equal(t, "cv ą.txt=career", s.Eval("got"), name)
	}

	s.show(reader + input + `id=it multiple>`)
	s.Do("browser-attach", attach("cv ą.txt", "b.txt"))
	assert.Equal(t, "cv ą.txt=career,b.txt=more", s.Eval("got"))

	s.show(reader + input + `id=it>`)
	assert.Contains(t, s.Fail("browser-attach", attach("cv ą.txt", "b.txt")), "one file")
	assert.Contains(t, s.Fail("browser-attach", attach("../b.txt")), `"b.txt"`)
	s.show(`<p id=it>Only text</p>`)
	assert.Contains(t, s.Fail("browser-attach", attach("b.txt")), "takes no files")
}
