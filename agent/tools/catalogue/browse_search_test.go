package catalogue_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
)

func TestSearchReadsAnyLayout(t *testing.T) {
	t.Parallel()
	const furniture = `<!doctype html><meta charset=utf-8><div><a href=/images>Images</a> <a href=/news>News</a> <a href=/maps>Maps</a></div>%s
		<a href="/search?q=x&page=2">Next page of results</a><footer><a href="https://engine.example/privacy">Privacy and other terms</a></footer>`
	layouts := map[string]string{
		"heading in link": repeated(3, `<div><div><a href="/url?sa=t&q=https://site.example/%d&usg=x"><h3>Title %[1]d</h3><cite>site.example › %[1]d</cite></a></div>
			<div><span>About <em>tea</em> %[1]d.</span></div></div>`),
		"link in heading": `<ol>` + repeated(3, `<li><h2><a href="/l/?uddg=https%%3A%%2F%%2Fsite.example%%2F%d">Title %[1]d</a></h2>
			<a href="https://site.example/%[1]d">site.example/%[1]d</a><p>About tea %[1]d.</p>`) + `</ol>`,
		"snippet as link": repeated(3, `<div><h2><a href="https://site.example/%d">Title %[1]d</a></h2><a href="https://site.example/%[1]d">About tea %[1]d.</a></div>`),
		"table rows":      `<table>` + repeated(3, `<tr><td>%d.<td><a href="https://site.example/%[1]d">Title %[1]d</a><tr><td><td>About tea %[1]d.`) + `</table>`,
		"base64 & flat/ü": `<dl><dt><a href="/ck/a?p=1&u=a1aHR0cHM6Ly9zaXRlLmV4YW1wbGUvMQ">Title 1</a><dd>About tea 1.` +
			`<dt><a href="https://site.example/2">Title 2</a><dd>About tea 2.<dt><a href="https://site.example/3">Title 3</a><dd>About tea 3.</dl>`,
	}
	others := map[string]string{"wall": `<p>Our systems have detected unusual traffic from your network. <a href="https://engine.example/why">Why?</a>`, "nothing": "<p>No results."}
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/search": func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, furniture, layouts[r.FormValue("q")]+others[r.FormValue("q")])
	}})
	s := toolstest.New(t, func(c *tools.Config) { c.SearchURL = site.URL + "/search?q={query}" })

	want := repeated(3, "%d. \"Title %[1]d\"\n   https://site.example/%[1]d\n   \"About tea %[1]d.\"\n")
	for layout := range layouts {
		result, err := s.Try("browser-search", toolstest.Args{"query": layout})
		require.NoError(t, err)
		assert.Equal(t, want, result.Content+"\n", layout)
	}
	assert.Contains(t, s.Do("browser-search", toolstest.Args{"query": "table rows", "limit": 1}), "1 result;")
	assert.Contains(t, s.Fail("browser-search", toolstest.Args{"query": "wall"}), "human-verification wall")
	assert.Contains(t, s.Do("browser-search", toolstest.Args{"query": "nothing"}), "Found no results")
}
