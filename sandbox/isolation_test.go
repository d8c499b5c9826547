package sandbox_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
	"porthole/sandbox/secret"
)

// stores are the places where a page can leave a mark, each with a script that does and one that finds it.
var stores = map[string]struct{ leave, find string }{
	"cookie":       {`document.cookie = mark`, `document.cookie`},
	"localStorage": {`localStorage.mark = mark`, `localStorage.mark`},
	"IndexedDB":    {`new Promise((done) => indexedDB.open(mark).onsuccess = done)`, `(await indexedDB.databases())[0]?.name`},
	"CacheStorage": {`caches.open(mark)`, `(await caches.keys())[0]`},
	"HTTP cache":   {`(await fetch("/cached", {headers: {mark}})).text()`, `(await fetch("/cached")).text()`},
	"clipboard":    {`navigator.clipboard.writeText(mark)`, `navigator.clipboard.readText()`},
	"files": {
		`(await navigator.storage.getDirectory()).getFileHandle(mark, {create: true})`,
		`(await (await navigator.storage.getDirectory()).keys().next()).value`,
	},
}

func TestBrowsersShareNothing(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": "page", "/cached": func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		_, _ = io.WriteString(w, r.Header.Get("mark"))
	}})
	mark := rand.Text()
	open := func() func(script string) string {
		b := sandboxtest.Browser(t, patient)
		for _, name := range []string{"clipboard-read", "clipboard-write"} {
			_, err := cdp.Call(t.Context(), b, browser.SetPermission, browser.SetPermissionParams{
				Permission: &browser.PermissionDescriptor{Name: name}, Setting: browser.PermissionSettingGranted,
			})
			require.NoError(t, err)
		}
		tab := sandboxtest.Load(t, b, site.URL)
		return func(script string) string {
			return sandboxtest.Eval[string](t, tab, `(async (mark) => String(await (`+script+`)))("`+mark+`")`)
		}
	}
	one, other := open(), open()
	for name, store := range stores {
		one(store.leave)
		assert.Equal(t, mark, one(store.find), name)
		assert.NotContains(t, other(store.find), mark, name)
	}
}

// The field's letters are red and huge, so that a frame's red shows their shapes.
func TestATypedSecretIsMaskedInTheVideo(t *testing.T) {
	t.Parallel()
	const value = "████████"
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<body style="margin: 0">
		<input style="font: 200px monospace; color: red; caret-color: transparent; width: 100%; border: 0; outline: 0">`})
	vault, err := secret.NewVault(map[string]secret.Secret{"PIN": {Value: value, Domains: []string{site.URL}}})
	require.NoError(t, err)
	filmed := func(typed string, stay time.Duration) (most int) {
		var run listener
		b := sandboxtest.Browser(t, run.options(sandbox.Options{Record: true, Settings: patient.Settings}))
		field, err := sandboxtest.Load(t, b, site.URL).Resolve(t.Context(), "input")
		require.NoError(t, err)
		_, err = field.Fill(t.Context(), typed, vault)
		require.NoError(t, err)
		sandboxtest.Eval[any](t, activeTab(t, b), fmt.Sprintf("new Promise(resolve => setTimeout(resolve, %d))", stay.Milliseconds()))
		require.NoError(t, b.Close(t.Context()))
		_, _, files := run.heard()
		require.Len(t, files, 1)

		decode := exec.Command("ffmpeg", "-v", "error", "-i", "-", "-vf", "scale=128:80,format=rgb24,extractplanes=g", "-f", "rawvideo", "-")
		decode.Stdin = bytes.NewReader(files[0].data)
		greens, err := decode.Output()
		require.NoError(t, err)
		for frame := range slices.Chunk(greens, 128*80) {
			most = max(most, len(slices.DeleteFunc(frame, func(green byte) bool { return green > 128 })))
		}
		return most
	}
	// Nothing tells when the video has taken a frame, and on a busy machine that comes late.
	mostRed := func(typed string) (most int) {
		for stay := 500 * time.Millisecond; most == 0 && stay < eventually/2; stay *= 3 {
			most = filmed(typed, stay)
		}
		return most
	}
	masked, plain := mostRed("{{PIN}}"), mostRed(value)
	assert.Positive(t, masked, "the dots are in the video")
	assert.Less(t, masked, plain/4, "and no frame has the blocks")
}

func TestASecretIsHiddenBeforeItsPageCanBeDrawn(t *testing.T) {
	t.Parallel()
	// The page's script runs before anything that is sent in answer to the new document can.
	pages := sandboxtest.Pages{"/": `<p>482913 750266</p><script>
		veiled = () => getComputedStyle(document.documentElement).filter == "opacity(0)"
		covers = () => CSS.highlights.get("porthole-secret")?.size ?? 0
		hiddenAtFirst = veiled() || covers() > 0</script>`,
		"/framing": `<iframe srcdoc="482913"></iframe><iframe src="{{other}}"></iframe>`}
	own, neighbour := sandboxtest.Serve(t, pages), sandboxtest.Serve(t, pages) // one site, and so one process
	vault := func(value string) *secret.Vault {
		made, err := secret.NewVault(map[string]secret.Secret{"PIN": {Value: value, Domains: []string{own.URL}}})
		require.NoError(t, err)
		return made
	}
	b := sandboxtest.Browser(t, sandbox.Options{Secrets: vault("482913"), Settings: patient.Settings})
	for _, address := range []string{neighbour.URL, own.URL, neighbour.URL, own.URL} {
		tab := sandboxtest.Load(t, b, address)
		assert.False(t, sandboxtest.Eval[bool](t, tab, "veiled()"))
		if address == own.URL {
			assert.True(t, sandboxtest.Eval[bool](t, tab, "hiddenAtFirst"))
		}
		assert.Equal(t, address == own.URL, sandboxtest.Eval[bool](t, tab, "covers() == 1"), "only its own origin learns it")
	}

	tab := sandboxtest.Load(t, b, own.URL+"/framing")
	assert.Equal(t, 1, sandboxtest.Eval[int](t, tab, "frames[0].CSS.highlights.size"), "a frame that the page writes has its origin")
	assert.Equal(t, "false 0", sandboxtest.Eval[string](t, tab.Frames()[2], "veiled() + ' ' + covers()"))

	sandboxtest.Load(t, b, own.URL)
	b.SetSecrets(vault("750266"))
	assert.Equal(t, 2, sandboxtest.Eval[int](t, activeTab(t, b), "covers()"), "a run that takes the browser over adds its own")
	assert.Equal(t, 1, sandboxtest.Eval[int](t, activeTab(t, b), `document.adoptedStyleSheets = [];
		new Promise(requestAnimationFrame).then(() => document.adoptedStyleSheets.length)`), "a page cannot drop the blackout")
}

func TestAPageMayCopyButNotReadTheClipboard(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<button onclick="
		copied = navigator.clipboard.writeText('text').then(() => 'done', (error) => error.name)">Copy</button>`})
	tab := sandboxtest.Load(t, sandboxtest.Browser(t, patient), site.URL)
	settledClick(t, tab, "button")
	assert.Equal(t, "done", sandboxtest.Eval[string](t, tab, "copied"))
	assert.NotEqual(t, "granted", sandboxtest.Eval[string](t, tab, `navigator.permissions.query({name: "clipboard-read"}).then(({state}) => state)`))
}
