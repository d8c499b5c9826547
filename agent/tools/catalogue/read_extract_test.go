package catalogue_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools/catalogue"
	"porthole/agent/tools/toolstest"
	"porthole/sandbox/pdftext"
	"porthole/sandbox/sandboxtest"
)

func TestExtractFormats(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<title>Notes</title><h1>Tea</h1><p id=p>Read <a href=/more>more</a> of s3_cr"et*value.<span hidden>Unseen</span></p>
			<table><tr><th>Kind<th>Price<tr><td>Green<td>3</table><input id=v value=typed><input type=password value=hunter2>
			<input id=c type=checkbox checked disabled><div id=h></div><iframe src="{{other}}/inner"></iframe>
			<script>h.attachShadow({mode: "closed"}).innerHTML = "<ul><li>Shadowed</ul>"</script>`,
		"/inner":   `<h2>Framed</h2>`,
		"/long":    repeated(1000, "<p>Paragraph %d of a long document, with some words.</p>"),
		"/article": `<nav><a href=/>Menu entry</a></nav><article>` + repeated(20, "<p>Sentence %d of the story, which goes on, and on, for some time.</p>") + `</article><footer>Small print</footer>`,
	})
	s := toolstest.New(t, withToken)
	extract := func(args toolstest.Args) string {
		result, err := s.Try("browser-extract", args)
		require.NoError(t, err)
		return result.Content
	}
	s.Open(site.URL)

	assert.Equal(t, "# Tea\n\nRead [more]("+site.URL+"/more) of {{TOKEN}}.\n\n| Kind | Price |\n|---|---|\n| Green | 3 |\n\ntyped •••••••• ✓\n\n- Shadowed\n\n## Framed", extract(nil))
	assert.NotContains(t, extract(toolstest.Args{"format": "html"}), "hunter2")
	for _, c := range [][3]string{
		{"title", "", "Notes"}, {"url", "", site.URL + "/"}, {"text", "#p", "Read more of {{TOKEN}}."}, {"html", "h1", "<h1>Tea</h1>"},
		{"markdown", "h1", "# Tea"}, {"value", "#v", "typed"}, {"checked", "#c", "true"}, {"enabled", "#c", "false"},
		{"focused", "#v", "false"}, {"visible", "span", "false"},
	} {
		assert.Equal(t, c[2], extract(toolstest.Args{"format": c[0], "target": c[1]}), c[0])
	}
	assert.Regexp(t, `^x=8 y=\d+ width=1264 height=\d+$`, extract(toolstest.Args{"format": "box", "target": "h1"}))
	assert.Equal(t, "/more", extract(toolstest.Args{"attribute": "href", "target": "a"}))
	assert.Contains(t, s.Fail("browser-extract", toolstest.Args{"attribute": "rel", "target": "a"}), `it has ["href"]`)
	assert.Contains(t, s.Fail("browser-extract", toolstest.Args{"format": "value"}), "needs a target")

	s.Open(site.URL + "/long")
	assert.Contains(t, s.Do("browser-extract", nil), "part 1 of 4 (for the next, give part 2)")
	var parts []string
	for part := 1; part <= 4; part++ {
		parts = append(parts, extract(toolstest.Args{"part": part}))
	}
	assert.Equal(t, repeated(1000, "Paragraph %d of a long document, with some words.\n\n"), strings.Join(parts, "\n\n")+"\n\n")
	assert.Contains(t, s.Fail("browser-extract", toolstest.Args{"part": 5}), "4 parts")

	s.Open(site.URL + "/article")
	article := extract(toolstest.Args{"format": "article"})
	assert.Contains(t, article, "Sentence 20")
	assert.NotContains(t, article, "Small print")
}

func TestExtractReadsThePDFJustOpened(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<a href=/invoice.pdf>Invoice</a>`,
		"/invoice.pdf": serveText("application/pdf", `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R 3 0 R]/Count 2>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R/Resources<</Font<</F <</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 42>> stream
BT /F 12 Tf 9 50 Td (Total 41.90 EUR) Tj ET
endstream endobj
trailer <</Root 1 0 R>>`),
		"/broken.pdf": serveText("application/pdf", "%PDF-1.4 and nothing more"),
	})
	s := toolstest.New(t)
	s.Open(site.URL)

	s.Do("browser-interact", toolstest.Args{"action": "click", "target": "a"})
	assert.Contains(t, s.Do("browser-extract", nil), "[page 1 of 2]\nTotal 41.90 EUR\n\n[page 2 of 2]")
	assert.Contains(t, s.Do("browser-extract", toolstest.Args{"target": "body"}), "[Invoice]")
	s.Do("browser-navigate", toolstest.Args{"url": site.URL + "/broken.pdf"})
	assert.Equal(t, "the PDF is damaged, so its text cannot be read", s.Fail("browser-extract", nil))

	s.Do("browser-navigate", toolstest.Args{"url": site.URL + "/invoice.pdf"})
	catalogue.LowerPDFLimits(t, pdftext.Limits{Text: 9, Time: time.Minute})
	assert.Contains(t, s.Do("browser-extract", nil), "[page 1 of 2]\nTotal 41.90 EUR\n\n[the other pages are left out")
	catalogue.LowerPDFLimits(t, pdftext.Limits{Text: 9})
	assert.Contains(t, s.Fail("browser-extract", nil), "could not be read within")
}

func TestExtractSaysWhenAPageIsTooLarge(t *testing.T) {
	s := newStage(t, toolstest.Patient)
	for limit, bulk := range map[string]string{
		"characters": `("<a href=/" + "x".repeat(1e5) + ">Link</a> ").repeat(90)`,
		"elements":   `("<p>" + "<u></u>".repeat(100)).repeat(1500)`,
	} {
		s.show(`<p>First</p><div id=bulk></div><p>Last</p>`)
		s.Eval("void (bulk.innerHTML = " + bulk + ")")
		said := s.Do("browser-extract", toolstest.Args{"format": "text"})
		assert.Regexp(t, `(?s)First.*the rest of this page is too large to read`, said, limit)
		assert.NotContains(t, said, "Last", limit)
		assert.Contains(t, s.Do("browser-extract", toolstest.Args{"format": "text", "target": "#bulk + p"}), "Last", limit)
	}
}
