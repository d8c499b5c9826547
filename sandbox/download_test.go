package sandbox_test

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
)

func TestDownloadsAreWaitedForAndKeptOnce(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<a id=link href="/file?name=link.txt">1</a> <a id=tab target=_blank href="/file?name=tab.txt">2</a>
			<a id=attribute download="attribute.txt" href="/slow?ms=100">3</a> <a id=climb href="/file?name=../../climb.txt">4</a>
			<a id=blob onclick="Object.assign(document.createElement('a'), {download: 'blob.txt', href: window.URL.createObjectURL(new Blob(['0']))}).click()">5</a>
			<a id=huge href="/huge">6</a>`,
		"/slow": sandboxtest.AnswerAfter,
		"/file": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/plain")
			w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", r.FormValue("name")))
			_ = http.NewResponseController(w).Flush()
			r.Form.Set("ms", "50")
			sandboxtest.AnswerAfter(w, r)
		},
		"/huge": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/zip")
			w.Header().Set("Content-Length", strconv.Itoa(sandbox.MaxDownloadBytes+1))
			_, _ = w.Write(make([]byte, 1<<16))
			neverAnswer(w, r)
		},
		"/paper": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "%PDF-1.4 paper") },
	})
	var run listener
	browser := sandboxtest.Browser(t, run.options(patient))
	tab := sandboxtest.Open(t, browser, site.URL)

	for i, name := range []string{"link", "tab", "attribute", "climb", "blob"} {
		effects := settledClick(t, tab, "#"+name)
		assert.Regexp(t, `^Downloaded "[^/]*`+name+`.txt" \(text/plain, 1 bytes\)\.$`, effects.String())
		_, _, files := run.heard()
		require.Len(t, files, i+1, name)
		assert.Equal(t, "0", string(files[i].data))
		assert.Equal(t, []*sandbox.Tab{tab}, browser.Tabs())
	}
	assert.Contains(t, settledClick(t, tab, "#huge").String(), "at most 512 MiB")

	effects, err := tab.Navigate(t.Context(), site.URL+"/paper")
	require.NoError(t, err)
	assert.Equal(t, `Downloaded "paper.pdf" (application/pdf, 14 bytes).`, effects.String())
	paper, ok := tab.File()
	require.True(t, ok)
	file, err := paper.Open()
	require.NoError(t, err)
	defer file.Close()
	content, _ := io.ReadAll(file)
	assert.Equal(t, "%PDF-1.4 paper", string(content))
	assert.True(t, browser.News().Quiet(), "nothing is told twice")
}
