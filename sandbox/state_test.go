package sandbox_test

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/sandbox"
	"porthole/sandbox/chromium"
	"porthole/sandbox/sandboxtest"
)

// keeper is a page with functions that store things and tell what is stored.
const keeper = `<script>
const result = request => new Promise(resolve => request.onsuccess = () => resolve(request.result));
async function keep(name, value) {
	localStorage.setItem("key", name + "\ud800");
	const opening = indexedDB.open("app", 7);
	opening.onupgradeneeded = () => {
		const users = opening.result.createObjectStore("users", {keyPath: "id", autoIncrement: true});
		users.createIndex("by name", "name", {unique: true});
		for (let i = 0; i < 250; i++) users.put({name: name + i});
		const odds = opening.result.createObjectStore("odds"), loop = {};
		loop.loop = loop;
		odds.put(loop, "loop");
		odds.put(value, [new Date(5), "key"]);
	};
	(await result(opening)).close();
	return true;
}
async function tell() {
	if (!localStorage.length) return "nothing";
	const db = await result(indexedDB.open("app")), store = name => db.transaction(name).objectStore(name);
	const name = localStorage.getItem("key").replace("\ud800", "");
	return [name, db.version, (await result(store("users").index("by name").get(name + 249))).id].join();
}
const odd = async () => result((await result(indexedDB.open("app"))).transaction("odds").objectStore("odds").get([new Date(5), "key"]));
</script>`

// reborn returns a new browser with the state of another, which has been through JSON.
func reborn(t *testing.T, pool *sandbox.Pool, browser *sandbox.Browser, restored sandbox.State) (*sandbox.Browser, sandbox.State) {
	t.Helper()
	captured, err := browser.Capture(t.Context(), restored)
	require.NoError(t, err)
	data, err := json.Marshal(captured)
	require.NoError(t, err)
	var state sandbox.State
	require.NoError(t, json.Unmarshal(data, &state))
	next, err := pool.Take(t.Context(), sandbox.Options{})
	require.NoError(t, err)
	require.NoError(t, next.Restore(t.Context(), state))
	assert.Len(t, next.Tabs(), 1)
	assert.True(t, next.News().Quiet())
	return next, state
}

func TestAStateOutlivesItsBrowser(t *testing.T) {
	t.Parallel()
	for _, full := range []bool{false, true} {
		config := sandboxtest.Config(t)
		var err error
		config.Path, err = chromium.Find("", full)
		require.NoError(t, err)
		t.Run(filepath.Base(config.Path), func(t *testing.T) {
			t.Parallel()
			pool := sandbox.NewPool(config)
			defer pool.Close()
			handOnAState(t, pool)
		})
	}
}

func handOnAState(t *testing.T, pool *sandbox.Pool) {
	var requests atomic.Int32
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			_, _ = w.Write([]byte(keeper + r.Header.Get("Cookie")))
		},
		"/login": func(w http.ResponseWriter, r *http.Request) {
			w.Header()["Set-Cookie"] = []string{"session=1; HttpOnly", "lasting=2; Max-Age=3600"}
			http.Redirect(w, r, "/", http.StatusSeeOther)
		},
		"/framing": `<iframe src="{{other}}/framed"></iframe>`,
		"/framed":  keeper + `<script>document.write(localStorage.length ? "kept " + localStorage.key(0) : "empty"); localStorage.framed = 1</script>`,
		"/worker.js": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/javascript")
			_, _ = w.Write([]byte(`onfetch = event => event.respondWith(fetch("/"))`))
		},
	})
	first, err := pool.Take(t.Context(), sandbox.Options{})
	require.NoError(t, err)
	tab := sandboxtest.Load(t, first, site.URL+"/framing")
	sandboxtest.Load(t, first, site.Other)
	sandboxtest.Eval[bool](t, tab, `keep("other")`)
	sandboxtest.Load(t, first, site.URL+"/login")
	sandboxtest.Eval[bool](t, tab, `navigator.serviceWorker.register("/worker.js").then(() => navigator.serviceWorker.ready)
		.then(() => crypto.subtle.generateKey({name: "AES-GCM", length: 128}, true, ["encrypt"]))
		.then(key => keep("own", {key, map: new Map([[1n, new Set([NaN])]]), bytes: new Uint16Array([1, 65535]), file: new File(["hi"], "a.txt"), list: ["Date", undefined]}))`)

	before := requests.Load()
	second, state := reborn(t, pool, first, sandbox.State{})
	assert.Equal(t, "own,7,250", sandboxtest.Eval[string](t, tab, "tell()"), "the first browser goes on as it was")
	// What the second browser never visits is handed on all the same.
	third, _ := reborn(t, pool, second, state)
	assert.Equal(t, before, requests.Load(), "a site heard of it")

	tab = sandboxtest.Load(t, third, site.URL)
	assert.Contains(t, bodyText(t, tab), "session=1")
	assert.Equal(t, "lasting=2", sandboxtest.Eval[string](t, tab, "document.cookie"))
	assert.Equal(t, "own,7,250", sandboxtest.Eval[string](t, tab, "tell()"))
	assert.Equal(t, "AES-GCM true 1,65535 a.txt hi Date,", sandboxtest.Eval[string](t, tab,
		`odd().then(async v => [v.key.algorithm.name, v.map.get(1n).has(NaN), v.bytes, v.file.name, await v.file.text(), v.list].join(" "))`))
	sandboxtest.Load(t, third, site.Other)
	assert.Equal(t, "other,7,250", sandboxtest.Eval[string](t, tab, "tell()"))
	sandboxtest.Load(t, third, site.URL+"/framing")
	assert.Contains(t, bodyText(t, tab.Frames()[1]), "kept")

	// Signing out is remembered too.
	sandboxtest.Eval[bool](t, tab, `localStorage.clear(); document.cookie = "lasting=; Max-Age=0"; true`)
	state, err = third.Capture(t.Context(), state)
	require.NoError(t, err)
	assert.Len(t, state.Cookies, 1)
	require.Equal(t, site.URL, state.Stores[1].Origin)
	assert.Contains(t, state.Stores[1].Data, `"local":[]`)
}

func TestAStateHasALimit(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": keeper})
	browser := sandboxtest.Browser(t, sandbox.Options{})
	sandboxtest.Eval[bool](t, sandboxtest.Load(t, browser, site.URL), `keep("large", "x".repeat(33 << 20))`)
	_, err := browser.Capture(t.Context(), sandbox.State{})
	require.ErrorIs(t, err, sandbox.ErrStateTooLarge)
	assert.ErrorContains(t, err, site.URL)
}

func TestASitesStorageIsRestoredWhenATabFirstGoesThere(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/away": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, r.FormValue("to"), http.StatusSeeOther)
		},
		"/open": `<button onclick="window.open('/away?to={{other}}/tell')">Open</button>`,
		"/tell": `<body><script>document.write(localStorage.getItem("key"))</script>`,
	})
	stored := func(origin, data string) sandbox.Stored {
		return sandbox.Stored{Partition: sandbox.Partition{Origin: origin}, Data: data}
	}
	broken := stored("http://broken.localhost", "not what the script wrote")
	state := sandbox.State{Stores: []sandbox.Stored{broken, stored(site.Other, `{"local":[["key","kept"]],"databases":[]}`)}}
	browser := sandboxtest.Browser(t, patient)
	require.NoError(t, browser.Restore(t.Context(), state))

	tab := sandboxtest.Load(t, browser, site.URL+"/open")
	_, err := tab.Navigate(t.Context(), broken.Origin)
	require.ErrorContains(t, err, "the profile could not be loaded")
	settledClick(t, tab, "button")
	assert.Equal(t, "kept", bodyText(t, activeTab(t, browser)), "in a pop-up, after a redirect")
	assert.Len(t, browser.Tabs(), 2)

	captured, err := browser.Capture(t.Context(), state)
	require.NoError(t, err)
	assert.Equal(t, state.Stores, captured.Stores)
}
