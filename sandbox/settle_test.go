package sandbox_test

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/cdproto/animation"
	"github.com/chromedp/cdproto/cdp"
	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/internal/loose"
	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
)

// patient settings outlast any test, so a wait that should end by itself fails the test if it runs to their limit.
var patient = sandbox.Options{Settings: sandbox.Settings{ActionTimeout: loose.Seconds(10 * eventually), NavigationTimeout: loose.Seconds(10 * eventually)}}

func TestLateChangesAreWaitedFor(t *testing.T) {
	t.Parallel()
	const show = `document.body.append('shown')`
	pages := map[string]string{
		"suggestions after 600 ms": `<button onclick="setTimeout(() => ` + show + `, 600)">Go</button>`,
		"a debounce":               `<button onmousedown="t = setTimeout(() => {}, 900)" onclick="clearTimeout(t); setTimeout(() => ` + show + `, 50)">Go</button>`,
		"a body in parts":          `<button onclick="fetch('/parts').then(r => r.text()).then(() => ` + show + `)">Go</button>`,
		"a form to a slow page":    `<form action="/slow-page" method=post><button>Go</button></form>`,
		"a redirect by script":     `<button onclick="setTimeout(() => location = '/hop', 20)">Go</button>`,
		"a refresh tag":            `<button onclick="location = '/refresh'">Go</button>`,
		"a page that fetches":      `<button onclick="location = '/app'">Go</button>`,
		"a page with a lazy part":  `<button onclick="location = '/lazy'">Go</button>`,
		"a step back in history":   `<button onclick="history.pushState(0, '', '#a'); onpopstate = () => ` + show + `; history.back()">Go</button>`,
		"a change of fragment":     `<button onclick="onhashchange = () => ` + show + `; location.hash = 'a'">Go</button>`,
		"a cross-site frame":       `<button onclick="frames[0].postMessage(0, '*')">Go</button><iframe src="{{other}}/echo"></iframe><script>onmessage = () => ` + show + `</script>`,
		"a worker's request":       `<button onclick="new Worker('/worker.js').onmessage = () => ` + show + `">Go</button>`,
		"a WebSocket's answer":     `<button onclick="socket = new WebSocket('/socket'); socket.onopen = () => socket.send(0); socket.onmessage = () => ` + show + `">Go</button>`,
		"a key that is derived": `<button onclick="crypto.subtle.importKey('raw', new Uint8Array(8), 'PBKDF2', false, ['deriveBits']).then(key =>
			crypto.subtle.deriveBits({name: 'PBKDF2', hash: 'SHA-256', salt: new Uint8Array(8), iterations: 50000}, key, 256)).then(() => ` + show + `)">Go</button>`,
		"a copy":                                `<button onclick="navigator.clipboard.writeText('a').then(() => ` + show + `)">Go</button>`,
		"an interval that awaits a slow answer": `<button onclick="let came; fetch('/slow?ms=830').then(() => came = 1); setInterval(() => came && ` + show + `, 200)">Go</button>`,
		"timeouts that await a slow answer":     `<button onclick="let came; fetch('/slow?ms=830').then(() => came = 1); (function poll() { came ? ` + show + ` : setTimeout(poll, 200) })()">Go</button>`,
		"a busy, polling page":                  `<button onclick="setTimeout(() => fetch('/slow?ms=50').then(() => ` + show + `), 50)">Go</button><script>setInterval(() => fetch('/slow?ms=5'), 40); (function draw() { requestAnimationFrame(draw) })()</script>`,
	}
	for name, script := range map[string]string{
		"a task with a delay":               `scheduler.postTask(show, {delay: 100})`,
		"tasks in the background":           `repeat(8, (next) => (work(3), scheduler.postTask(next, {priority: 'background'})), show)`,
		"an interval after many frames":     `repeat(11, requestAnimationFrame, () => ticks(3, show))`,
		"an interval that misses its beats": `ticks(4, show, (n) => n == 4 && work(200))`,
		"frames after a long task":          `requestAnimationFrame(() => (repeat(6, requestAnimationFrame, show), setTimeout(work, 4, 1100)))`,
		"an image that is slow to come":     `document.body.append(Object.assign(new Image(), {src: '/slow?ms=450', onerror: show}))`,
		"a scroll like the last":            `requestAnimationFrame(() => { p.replaceWith(p.cloneNode(true)); p.onscroll = later; p.scrollTop = 5 })`,
	} {
		pages[name] = `<button onclick="` + script + `">Go</button><p id=p style="height: 5px; overflow: auto">.</p><script>
			p.scrollTop = 5
			const show = () => ` + show + `, later = () => setTimeout(show, 100)
			const work = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); }
			const repeat = (n, ask, then) => n ? ask(() => repeat(n - 1, ask, then)) : then()
			const ticks = (n, then, each) => { const id = setInterval(() => (each?.(n), --n) || (clearInterval(id), then()), 20) }
			</script>`
	}
	shared := sandboxtest.Pages{
		"/slow": sandboxtest.AnswerAfter,
		"/parts": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = http.NewResponseController(w).Flush()
			r.URL.RawQuery = "ms=150"
			sandboxtest.AnswerAfter(w, r)
		},
		"/slow-page": func(w http.ResponseWriter, r *http.Request) {
			r.URL.RawQuery = "ms=100"
			sandboxtest.AnswerAfter(w, r)
			_, _ = io.WriteString(w, " shown")
		},
		"/worker.js": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/javascript")
			_, _ = io.WriteString(w, `fetch('/slow?ms=100').then(r => r.text()).then(postMessage)`)
		},
		"/socket": func(w http.ResponseWriter, r *http.Request) {
			socket, err := websocket.Accept(w, r, nil)
			if !assert.NoError(t, err) {
				return
			}
			defer socket.CloseNow() //nolint:errcheck // the page has had its answer
			if kind, message, err := socket.Read(r.Context()); err == nil {
				<-time.After(30 * time.Millisecond)
				assert.NoError(t, socket.Write(r.Context(), kind, message))
				_, _, _ = socket.Read(r.Context())
			}
		},
		"/hop":     `<script>location.replace('{{other}}/shown')</script>`,
		"/refresh": `<meta http-equiv=refresh content="0; url=/shown">`,
		"/shown":   `shown`,
		"/app":     `<body><script>onload = () => fetch('/slow?ms=50').then(r => r.text()).then(() => setTimeout(() => ` + show + `, 50))</script>`,
		"/lazy":    `<p id=p>.</p><script>new IntersectionObserver(() => ` + show + `).observe(p)</script>`,
		"/echo":    `<script>onmessage = () => setTimeout(() => parent.postMessage(0, '*'), 50)</script>`,
	}
	browser := sandboxtest.Browser(t, patient)
	for name, page := range pages {
		t.Run(name, func(t *testing.T) {
			shared["/"] = page
			tab := sandboxtest.Load(t, browser, sandboxtest.Serve(t, shared).URL)
			settledClick(t, tab, "button")
			assert.Contains(t, bodyText(t, tab), "shown")
		})
	}
}

func TestAPollThatOutlastedOneActionIsWaitedForInTheNext(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/slow": sandboxtest.AnswerAfter, "/": `<button>Go</button><script>
		let answers = 0
		onclick = () => setTimeout(() => {
			let came
			fetch('/slow?ms=610').then(() => came = true)
			const id = setInterval(() => came && (clearInterval(id), document.title = ++answers), 100)
		})</script>`})
	tab := sandboxtest.Open(t, sandboxtest.Browser(t, patient), site.URL)
	for _, want := range []string{"1", "2"} {
		settledClick(t, tab, "button")
		assert.Equal(t, want, tab.Title())
	}
}

func TestAFillThatOpensAPageWaitsForThatPage(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/":     `<input oninput="if (value.length == 4) location = '/home'">`,
		"/home": `<title>Home</title><style>@keyframes in { from { opacity: 0 } }</style><p style="animation: in 900ms" onanimationend="textContent = 'Welcome'">Loading`,
	})
	tab := sandboxtest.Open(t, sandboxtest.Browser(t, patient), site.URL)
	field, err := tab.Resolve(t.Context(), "input")
	require.NoError(t, err)
	_, err = field.Fill(t.Context(), "1234", nil)
	require.NoError(t, err)
	assert.Equal(t, "Home: Welcome", tab.Title()+": "+bodyText(t, tab))
}

func TestWhatNeverEndsDoesNotHoldTheView(t *testing.T) {
	t.Parallel()
	const button = `<button onclick="this.textContent = 'clicked'">Go</button><p id=p></p>`
	pages := map[string]string{
		"an endless image":     `<img src="/never">`,
		"polling":              `<script>(function poll() { fetch('/slow?ms=5').then(r => r.text()).then(() => setTimeout(poll, 200)) })()</script>`,
		"overlapping polls":    `<script>setInterval(() => fetch('/slow?ms=60&' + Date.now()), 20)</script>`,
		"a long poll":          `<script>fetch('/never')</script>`,
		"a stream of events":   `<script>new EventSource('/never')</script>`,
		"a clock":              `<script>(function tick() { p.textContent = Date.now(); setTimeout(tick, 50) })()</script>`,
		"a clock set going":    `<script>onclick = function tick() { p.textContent = Date.now(); setTimeout(tick, 100) }</script>`,
		"an animation loop":    `<script>(function draw() { p.textContent = Date.now(); requestAnimationFrame(draw) })()</script>`,
		"a spinner":            `<script>onclick = () => p.animate({opacity: [0, 1]}, {duration: 100, iterations: Infinity})</script>`,
		"a self-redirect":      `<meta http-equiv=refresh content=0>`,
		"reloading for ever":   `<script>onload = () => location.reload()</script>`,
		"a frame of no script": `<iframe sandbox srcdoc="text"></iframe>`,
	}
	browser := sandboxtest.Browser(t, patient)
	for name, page := range pages {
		t.Run(name, func(t *testing.T) {
			site := sandboxtest.Serve(t, sandboxtest.Pages{"/": button + page, "/never": neverAnswer, "/slow": sandboxtest.AnswerAfter})
			tab := sandboxtest.Open(t, browser, site.URL)
			settledClick(t, tab, "button")
			assert.Contains(t, bodyText(t, tab), "clicked")
		})
	}
}

func TestWorkThatOutlastsTheWaitIsNamed(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/slow": sandboxtest.AnswerAfter,
		"/":     `<button onclick="let ms = 400; (function step() { fetch('/slow?ms=0'); setTimeout(() => step(), ms++) })()">Go</button>`,
	})
	browser := sandboxtest.Browser(t, sandbox.Options{Settings: sandbox.Settings{ActionTimeout: loose.Seconds(4 * time.Second)}})
	assert.Contains(t, settledClick(t, sandboxtest.Open(t, browser, site.URL), "button").String(), "The page is still at work")
}

func TestAClockThatVariesItsDelayIsStillAClock(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<button>Go</button><script>let ms = 20; (function tick() { setTimeout(tick, ms++) })()</script>`})
	tab := sandboxtest.Open(t, sandboxtest.Browser(t, patient), site.URL)
	assert.False(t, settledClick(t, tab, "button").Unfinished)
}

func TestAnimationsAreSkippedButNotPastAServer(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/slow": sandboxtest.AnswerAfter,
		"/": `<style>@keyframes toast { 0%, 100% { opacity: 0 } 20%, 80% { opacity: 1 } }</style><p id=p>Waiting</p><script>
			const slide = () => p.animate({translate: ['0', '9px']}, 1000)
			let saved = false
			function skipped() {
				const [animation, began] = [slide(), document.timeline.currentTime]
				let calls = 0
				animation.onfinish = () => (p.textContent = animation.startTime < began - 250 ? 'Skipped' : 'Waited')
				setTimeout((word) => (document.title = word + ++calls), 1000, 'Timer ')
			}
			function save() {
				fetch('/slow?ms=200').then(() => (saved = true))
				slide().onfinish = () => (p.textContent = saved ? 'Left after saving' : 'Left early')
			}
			function toast() {
				const note = Object.assign(document.createElement('p'), {textContent: 'Out of stock', onanimationend: () => note.remove()})
				note.style.animation = 'toast 1s'
				p.after(note)
			}
			</script><button id=a onclick="skipped()">A</button><button id=b onclick="save()">B</button><button id=c onclick="toast()">C</button>`,
	})
	tab := sandboxtest.Open(t, sandboxtest.Browser(t, patient), site.URL)
	after := func(button string) sandbox.View {
		settledClick(t, tab, button)
		view, err := tab.View(t.Context(), sandbox.ViewOptions{Full: true})
		require.NoError(t, err)
		return view
	}

	setRate := func(rate float64) {
		_, err := cdp.Call(t.Context(), tab, animation.SetPlaybackRate, animation.SetPlaybackRateParams{PlaybackRate: rate})
		require.NoError(t, err)
	}

	setRate(0) // so that only a skip ends an animation, however slow the machine
	view := after("#a")
	assert.Contains(t, view.Text, "Skipped")
	assert.Equal(t, "Timer 1", view.Title)
	assert.Contains(t, after("#b").Text, "Left after saving")
	setRate(1)
	assert.Contains(t, after("#c").Text, "Out of stock")

	tab.Browser().KeepPace(true)
	assert.Contains(t, after("#a").Text, "Waited")
}

func TestEffectsSayWhatHappened(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<button id=dead>Dead</button>
			<button id=text onclick="this.textContent = 'Changed'">Text</button>
			<button id=fail onclick="fetch('/order', {method: 'POST'}); this.textContent = 'Thanks'">Order</button>
			<button id=save onclick="fetch('/save', {method: 'PUT'})">Save</button>
			<button id=push onclick="history.pushState(0, '', '/pushed')">Push</button>
			<a id=mail href="mailto:kim@example.com">Mail</a> <a id=empty href="/save">Empty</a> <a id=missing href="/missing">Missing</a>`,
		"/order": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"/save":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) },
	})
	tab := sandboxtest.Open(t, sandboxtest.Browser(t, patient), site.URL)
	for _, step := range [][2]string{
		{"#dead", "Nothing on the page changed."},
		{"#text", ""},
		{"#fail", "A request did not succeed: POST /order: 500 Internal Server Error."},
		{"#save", "Sent PUT /save: 204 No Content."},
		{"#push", "The address is now " + site.URL + "/pushed."},
		{"#mail", "The page asked to open mailto:kim@example.com, which is not a web page."},
		{"#empty", "Nothing on the page changed."},
		{"#missing", "Opened " + site.URL + "/missing. The server answered 404 Not Found for GET " + site.URL + "/missing."},
	} {
		assert.Equal(t, step[1], settledClick(t, tab, step[0]).String(), step[0])
	}
}

func TestTimersLookUntouchedToThePage(t *testing.T) {
	t.Parallel()
	tab := sandboxtest.Open(t, sandboxtest.Browser(t, patient), sandboxtest.Serve(t, sandboxtest.Pages{"/": "text"}).URL)
	assert.Equal(t, []any{"setTimeout", true, "a b", "undefined"}, sandboxtest.Eval[[]any](t, tab, `(async () => [
		setTimeout.name, String(setTimeout).includes("[native code]"),
		await new Promise(resolve => setTimeout((a, b) => resolve(a + " " + b), 1, "a", "b")), typeof porthole])()`))
}

func TestALongPollThatAnActionRenewsIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	messages := make(chan string)
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<button onclick="fetch('/say?ms=200')">Say</button>
			<script>(async () => { for (;;) document.body.append(await (await fetch('/listen')).text()) })()</script>`,
		"/say": func(w http.ResponseWriter, r *http.Request) {
			messages <- "hello"
			sandboxtest.AnswerAfter(w, r)
		},
		"/listen": func(w http.ResponseWriter, r *http.Request) {
			select {
			case message := <-messages:
				_, _ = io.WriteString(w, message)
			case <-r.Context().Done():
			}
		},
	})
	tab := sandboxtest.Open(t, sandboxtest.Browser(t, patient), site.URL)
	assert.NotContains(t, settledClick(t, tab, "button").String(), "no answer yet")
}

func TestAChangeInsideAShadowTreeCounts(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<p id=host><template shadowrootmode=open>before</template></p>
		<button onclick="window.host.shadowRoot.textContent = 'after'">Go</button>`})
	tab := sandboxtest.Open(t, sandboxtest.Browser(t, patient), site.URL)
	_, err := tab.View(t.Context(), sandbox.ViewOptions{})
	require.NoError(t, err)
	assert.True(t, settledClick(t, tab, "button").Changed)
}
