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

	"porthole/agent/tools"
	"porthole/agent/tools/catalogue"
	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
)

func TestExtractSavesOnePage(t *testing.T) {
	t.Parallel()
	cases := []struct{ name, html, file, want string }{
		{"spans and several header rows", `<ul><li>Home<li>About</ul><table><thead><tr><th rowspan=2>Region<th colspan=2>Q1<tr><th>Units<th>Sales</thead>
			<tr><th rowspan=2>North<td>1<td>2,5<tr><td colspan=2>n/a<tr hidden><td>x<tr><td>South<br>East<td>3<i hidden>0</i><td><input value=4>
			<tfoot><tr><td>Total<td>4<td>6</table>`, "a.csv",
			"Region,Q1 Units,Q1 Sales\nNorth,1,\"2,5\"\nNorth,n/a,n/a\nSouth East,3,4\n"},
		{"formulas stay text", `<table><tr><th>=A<th>B<tr><td>=1+1<td>-5.2<tr><td>@SUM(A1)<td>-2+3<tr><td>s3_cr"et*value<td>-</table>`, "b.csv",
			"'=A,B\n'=1+1,-5.2\n'@SUM(A1),'-2+3\n{{TOKEN}},-\n"},
		{"formulas after a semicolon", `<table><tr><th>A<th>B<tr><td>x;=1+1<td>x; -SUM(A1)<tr><td>5;-3<td>a;b</table>`, "g.csv",
			"A,B\nx;'=1+1,x;' -SUM(A1)\n5;-3,a;b\n"},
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

func TestSavesAVirtualListWhole(t *testing.T) {
	s := newStage(t)
	for name, arrival := range map[string]string{
		"at once":                 `fill()`,
		"after a pause":           `clearTimeout(window.pause); window.pause = setTimeout(fill, 150)`,
		"in part after a request": `fill(); room.childNodes.forEach((row) => { if (row.textContent == "Item 20") { row.textContent = "…"; fetch("/").then((r) => r.text()).then(() => setTimeout(fill, 200)) } })`,
	} {
		// Each text comes twice in a row, and the list stands in its middle.
		s.show(`<div id=list style="height:300px;overflow:auto"><div id=room style="height:3000px;position:relative"></div></div><script>
			const draw = (text, first = Math.floor(list.scrollTop / 30)) => room.innerHTML = Array.from({length: Math.min(12, 100 - first)}, (_, i) =>
				"<div style='position:absolute;height:30px;top:" + (first + i) * 30 + "px'>" + (text ?? "Item " + (first + i >> 1)) + "</div>").join("");
			const fill = () => draw();
			list.scrollTop = 900;
			list.onscroll = () => { draw("…"); ` + arrival + ` };
			fill()</script>`)
		said := s.Do("browser-extract", toolstest.Args{"save_as": name + ".csv"})
		assert.Contains(t, said, "Saved 100 rows", name)
		assert.Contains(t, said, "| Item 0 |\n| Item 0 |\n| Item 1 |\n[…]\n| Item 49 |", name)
		assert.Equal(t, 100, strings.Count(string(s.Files.Get(name+".csv")), "Item"), name)
		assert.Equal(t, "900", s.Eval("list.scrollTop"), name)
	}
}

func TestSavesOlderKindsOfList(t *testing.T) {
	s := newStage(t)
	for html, want := range map[string]string{
		`<table><tr><td><b>Name</b><td><b>Sum</b><tr><td>Tea<td>4</table>`: "<page-text>\n| Name | Sum |\n| Tea | 4 |",
		`<dl><dt>Tea<dd>Hot<dt>Ale<dd>Cold</dl>`:                           "| Tea | Hot |\n| Ale | Cold |",
	} {
		s.show(html)
		assert.Contains(t, s.Do("browser-extract", toolstest.Args{"save_as": "rows.csv"}), want)
	}
}

// feed is a list that runs more whenever what follows it comes into view. add(n) appends items, of which the 25th has a new part.
func feed(more string) string {
	return `<style>li{height:100px}</style><ul id=list></ul><p id=after>Loading</p><footer style="height:1500px"></footer><script>let n = 0
		const add = (count) => { while (count--) list.insertAdjacentHTML("beforeend", "<li><b class=name>Post " + ++n + "</b>" + (n == 25 ? "<i class=tag>New</i>" : "")) }
		add(20); new IntersectionObserver(([{isIntersecting}]) => { if (isIntersecting) { ` + more + ` } }).observe(after)</script>`
}

func TestSavesAFeedThatLoadsAsItScrolls(t *testing.T) {
	s := newStage(t)
	for more, want := range map[string]string{
		`n < 40 && fetch("/").then(() => add(10))`:                                            `Saved 40 rows from 3 pages .* The end was reached`,
		`add(10); while (list.children.length > 20) list.firstChild.remove(); scrollTo(0, 0)`: `Saved 50 rows from 4 pages .* stopped at max_pages`,
		`fetch("/?status=500")`: `Saved 20 rows from 1 page .* page 2 could not be read.*500`,
	} {
		s.show(feed(more))
		said := s.Do("browser-extract", toolstest.Args{"save_as": "posts.csv", "max_pages": 4})
		assert.Regexp(t, want, said)
		assert.Equal(t, "0", s.Eval("scrollY"), "the page is put back")
	}
}

func TestALoadMoreButtonSavesNoRowTwice(t *testing.T) {
	s := newStage(t)
	s.show(`<button onclick="add(10); list.firstChild.firstChild.append('!'); disabled = true">More</button>` + feed(""))
	assert.Contains(t, s.Do("browser-extract", toolstest.Args{"save_as": "posts.csv", "next": "button"}), "Saved 30 rows")
}

func TestAFileOfRowsIsBounded(t *testing.T) {
	catalogue.LowerMaxRecordBytes(t, 200)
	s := toolstest.New(t)
	s.Open(sandboxtest.Serve(t, sandboxtest.Pages{"/": feed("add(10)")}).URL)
	assert.Regexp(t, `Saved 30 rows .* a file holds at most`, s.Do("browser-extract", toolstest.Args{"save_as": "posts.csv"}))
}
