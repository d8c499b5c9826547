package catalogue_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
)

func TestSnapshotNarrows(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<h1>Shop</h1><nav><a href=/a>Home</a><ul><li><a href=/b>Deep</a></ul></nav>
		<form><p>Note</p><button>Send</button></form>`})
	s := toolstest.New(t)
	page := s.Open(site.URL)

	assert.Contains(t, s.Do("browser-snapshot", nil), page)
	for want, args := range map[string]toolstest.Args{
		"link \"Home\" @e1\nlink \"Deep\" @e2":                           {"role": "link"},
		"link \"Home\" @e1\nlink \"Deep\" @e2\nbutton \"Send\" @e3":      {"role": "control"},
		"Note\nbutton \"Send\" @e3":                                      {"target": "form"},
		"heading \"Shop\"\nlink \"Home\" @e1\nNote\nbutton \"Send\" @e3": {"depth": 2},
	} {
		result, err := s.Try("browser-snapshot", args)
		require.NoError(t, err)
		assert.Equal(t, want, result.Content)
	}
}

func TestFind(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/table": `<table>` + repeated(3000, `<tr><td>Item %d</td><td>7</td><td><button onclick="document.title=%[1]d">Pick</button></td></tr>`) + `</table>`,
		"/links": repeated(3000, `<a href="/%d">Link %[1]d</a> `),
		"/kinds": `<p>It’s a <b>Sp</b>lit   phrase</p><hr><p hidden>needle</p><p style="opacity:0">needle</p><hr><input placeholder="needle field">
			<input type=password value=needle><div id=h></div><iframe src="{{other}}/inner"></iframe><iframe hidden src=/inner></iframe>
			<select aria-label=Land>` + repeated(99, "<option>Land %d") + `</select><p>` + repeated(900, "word%d ") + `</p><p>Key s3_cr"et*value</p>
			<script>h.attachShadow({mode: "closed"}).innerHTML = "<button>needle within</button>"</script>`,
		"/inner": `<a href=/x>framed needle</a>`,
	})
	s := toolstest.New(t, withToken)
	find := func(text string) string { return s.Do("browser-find", toolstest.Args{"text": text}) }

	assert.NotContains(t, s.Open(site.URL+"/table"), "Item 3000")
	found := find("item 3000")
	ref := regexp.MustCompile(`\| Item 3000 \| 7 \| Pick \|\nbutton "Pick" (@e\d+)`).FindStringSubmatch(found)
	require.NotNil(t, ref, found)
	s.Do("browser-interact", toolstest.Args{"action": "click", "target": ref[1]})
	assert.Equal(t, "3000", s.Eval("document.title"))
	assert.Contains(t, find("Item"), "3000 matches; here are the first 10.")
	assert.Regexp(t, `(?s)^111 matches.*?\]\n\| Item 29 \|`, find("Item 29"))
	assert.Contains(t, find("Item 30007"), "No matches", "two cells are not one word")

	s.Open(site.URL + "/links")
	assert.Regexp(t, `(?s)^1 match\..*link "Link 3000" @e\d+`, find("Link 3000"))

	s.Open(site.URL + "/kinds")
	found = find("needle")
	for _, want := range []string{"3 matches.", `textbox "needle field" @e`, `button "needle within" @e`, `link "framed needle" @e`} {
		assert.Contains(t, found, want)
	}
	assert.Regexp(t, `px down the page, in @e\d+\]\nIt’s a Split phrase`, find("it's a split phrase"))
	assert.Contains(t, find("Land 99"), `options=["Land 99", and 98 more]`)
	found = find("word800 ")
	assert.Contains(t, found, "word799 word800 word801")
	assert.Less(t, len(found), 2000)
	assert.Contains(t, find("s3_c"), "No matches", "a secret cannot be guessed piece by piece")
	assert.Contains(t, s.Fail("browser-find", toolstest.Args{"text": " "}), "text")
}

func TestElement(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<a href=/terms data-k='s3_cr"et*value' style="position:absolute;left:10px;top:20px;width:30px;height:40px">Terms</a>
		<input type=password value=hunter2 disabled>`})
	s := toolstest.New(t, withToken)
	s.Open(site.URL)

	link := s.Do("browser-element", toolstest.Args{"target": "e1"})
	for _, want := range []string{`link "Terms" @e1`, "x=10 y=20 width=30 height=40", "visible: true", site.URL + "/terms", `data-k="{{TOKEN}}"`, `position="absolute"`} {
		assert.Contains(t, link, want)
	}
	password := s.Do("browser-element", toolstest.Args{"target": "input"})
	assert.Contains(t, password, "enabled: false")
	assert.NotContains(t, password, "hunter2")
}
