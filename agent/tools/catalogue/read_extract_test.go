package catalogue_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/agent/tools/toolstest"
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
	serve := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/pdf")
			_, _ = w.Write([]byte(body))
		}
	}
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<a href=/invoice.pdf>Invoice</a>`,
		"/invoice.pdf": serve(`%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R/Resources<</Font<</F <</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 42>> stream
BT /F 12 Tf 9 50 Td (Total 41.90 EUR) Tj ET
endstream endobj
trailer <</Root 1 0 R>>`),
		"/broken.pdf": serve("%PDF-1.4 and nothing more"),
	})
	s := toolstest.New(t)
	s.Open(site.URL)

	s.Do("browser-interact", toolstest.Args{"action": "click", "target": "a"})
	assert.Contains(t, s.Do("browser-extract", nil), "[page 1 of 1]\nTotal 41.90 EUR")
	assert.Contains(t, s.Do("browser-extract", toolstest.Args{"target": "body"}), "[Invoice]")
	s.Do("browser-navigate", toolstest.Args{"url": site.URL + "/broken.pdf"})
	assert.Equal(t, "the PDF is damaged, so its text cannot be read", s.Fail("browser-extract", nil))
}

func TestExtractSavesOnePage(t *testing.T) {
	t.Parallel()
	cases := []struct{ name, html, file, want string }{
		{"spans and several header rows", `<ul><li>Home<li>About</ul><table><thead><tr><th rowspan=2>Region<th colspan=2>Q1<tr><th>Units<th>Sales</thead>
			<tr><th rowspan=2>North<td>1<td>2,5<tr><td colspan=2>n/a<tr hidden><td>x<tr><td>South<br>East<td>3<i hidden>0</i><td><input value=4>
			<tfoot><tr><td>Total<td>4<td>6</table>`, "a.csv",
			"Region,Q1 Units,Q1 Sales\nNorth,1,\"2,5\"\nNorth,n/a,n/a\nSouth East,3,4\n"},
		{"formulas stay text", `<table><tr><th>=A<th>B<tr><td>=1+1<td>-5.2<tr><td>@SUM(A1)<td>-2+3<tr><td>s3_cr"et*value<td>-</table>`, "b.csv",
			"'=A,B\n'=1+1,-5.2\n'@SUM(A1),'-2+3\n{{TOKEN}},-\n"},
		{"like columns in JSON", `<table><tr><th>N<th>N<th><tr><td>=1<td>"b"<td>c</table>`, "c.json",
			"[\n  {\"N\": \"=1\", \"N 2\": \"\\\"b\\\"\", \"column 3\": \"c\"}\n]\n"},
		{"a grid by its roles", `<div role=grid><div role=row><b role=columnheader>A</b><b role=columnheader>B</b></div>
			<div><div role=row><i role=gridcell>1</i><i role=gridcell>2</i></div></div></div>`, "d.csv", "A,B\n1,2\n"},
		{"a plain list", `<nav><ul><li>Home<li>About us<li>Contact</ul></nav><ol><li>First <b>one</b><li>Second</ol>`, "e.csv", "text\nFirst one\nSecond\n"},
		{"cards", `<h1>Shop</h1><div><div class=card><h3><a href=/k>Kettle</a></h3><span class=price>20</span><button>Buy</button></div>
			<div class=card><h3><a href=/m>Mug</a></h3><span class=tag>New</span><span class=price>4</span></div></div>`, "f.csv",
			"title,price,url,tag\nKettle,20,SITE/k,\nMug,4,SITE/m,New\n"},
	}
	pages := sandboxtest.Pages{"/": "Only words"}
	for _, c := range cases {
		pages["/"+c.file] = c.html
	}
	site, s := sandboxtest.Serve(t, pages), toolstest.New(t, withToken)
	for _, c := range cases {
		s.Open(site.URL + "/" + c.file)
		s.Do("browser-extract", toolstest.Args{"save_as": c.file})
		assert.Equal(t, strings.ReplaceAll(c.want, "SITE", site.URL), string(s.Files.Get(c.file)), c.name)
	}
	s.Open(site.URL)
	assert.Contains(t, s.Fail("browser-extract", toolstest.Args{"save_as": "x.csv"}), "no table or list")
	assert.Contains(t, s.Fail("browser-extract", toolstest.Args{"save_as": "x.xlsx"}), ".csv or .json")
}

func TestExtractFollowsPages(t *testing.T) {
	t.Parallel()
	const script = `<table><thead><tr><th>N<th>M<tbody id=b></table><button id=next>Next</button><script>let n = 0
		const row = () => "<tr><td>" + ++n + "<td>x"
		b.innerHTML = row()
		next.onclick = () => fetch("/").then(() => { %s })</script>`
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": "",
		"/linked": func(w http.ResponseWriter, r *http.Request) {
			n, _ := strconv.Atoi(r.FormValue("n"))
			pager := fmt.Sprintf(`<a class=next href="?n=%d">Next</a>`, n+1)
			if n == 2 {
				pager = "<span>Next</span>"
			}
			fmt.Fprintf(w, `<!doctype html>%s<table><tr><th>N<th>M<tr><td>%d<td>x</table>%[1]s`, pager, n+1)
		},
		"/replaced": fmt.Sprintf(script, `b.innerHTML = row(); next.disabled = n == 3`),
		"/appended": fmt.Sprintf(script, `b.innerHTML += row(); next.hidden = n == 3`),
		"/circular": fmt.Sprintf(script, `n %= 3; b.innerHTML = row()`),
		"/failing":  fmt.Sprintf(script, `fetch("/missing")`),
	})
	writes, allowed := 0, 100
	s := toolstest.New(t, func(c *tools.Config) {
		c.Approve = func(_ context.Context, intent tools.Intent) (bool, error) {
			assert.Equal(t, []string{"Next"}, intent.Controls)
			if writes++; writes > allowed {
				return false, errors.New("not approved")
			}
			return false, nil
		}
	})
	files := 0
	save := func(path, next string, maxPages int) (said, file string) {
		s.Open(site.URL + path)
		files, writes = files+1, 0
		name := fmt.Sprint(files, ".csv")
		if next == "" {
			next = s.Ref(`"Next"`)
		}
		said = s.Do("browser-extract", toolstest.Args{"save_as": name, "next": next, "max_pages": maxPages})
		return said, string(s.Files.Get(name))
	}

	for _, c := range [][2]string{{"/linked", ""}, {"/linked", "a.next"}, {"/replaced", ""}, {"/appended", "#next"}, {"/circular", ""}} {
		said, file := save(c[0], c[1], 9)
		assert.Equal(t, "N,M\n1,x\n2,x\n3,x\n", file, c)
		assert.Regexp(t, `Saved 3 rows from 3 pages to "\d.csv". The end was reached`, said, c)
	}
	said, file := save("/linked", "", 2)
	assert.Contains(t, said, "More pages remain")
	assert.Equal(t, "N,M\n1,x\n2,x\n", file)
	assert.Equal(t, 1, writes, "each click is a write")

	said, _ = save("/failing", "", 9)
	assert.Contains(t, said, "More pages may remain: page 2 could not be read")

	allowed = 1
	said, file = save("/replaced", "", 9)
	assert.Contains(t, said, "page 3 could not be read: not approved")
	assert.Equal(t, "N,M\n1,x\n2,x\n", file)
}
