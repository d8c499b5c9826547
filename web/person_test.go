package web_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/operator"
	"porthole/operator/operatortest"
	"porthole/sandbox"
	"porthole/sandbox/devtools"
	"porthole/sandbox/sandboxtest"
)

const patience = time.Minute

// A person has the dashboard open in a real browser. Any error in its console fails the test.
type person struct {
	t   *testing.T
	tab *sandbox.Tab
	// front is a proxy, since a service's own port is closed to every browser of its process.
	front *httptest.Server

	mu       sync.Mutex
	errors   []string
	expected string // a part of the errors that the test has caused
}

func arrive(t *testing.T, script modeltest.Script, options ...func(*operator.Config)) *person {
	t.Helper()
	target, err := url.Parse(operatortest.Start(t, append(options, operatortest.Model(t, script))...).URL)
	require.NoError(t, err)
	p := &person{t: t, front: httptest.NewServer(httputil.NewSingleHostReverseProxy(target))}
	t.Cleanup(p.front.Close)
	p.tab, err = sandboxtest.Browser(t, sandbox.Options{}).Tab(t.Context())
	require.NoError(t, err)

	p.tab.Session().Listen(func(event devtools.Event) {
		params := string(event.Params)
		if event.Method == "Runtime.exceptionThrown" || strings.Contains(params, `"level":"error"`) ||
			event.Method == "Runtime.consoleAPICalled" && strings.Contains(params, `"type":"error"`) {
			p.mu.Lock()
			defer p.mu.Unlock()
			if p.expected == "" || !strings.Contains(params, p.expected) {
				p.errors = append(p.errors, params)
			}
		}
	})
	p.send(log.CommandEnable, nil)
	t.Cleanup(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		assert.Empty(t, p.errors, "errors in the console")
	})
	p.open(p.front.URL)
	return p
}

// expect lets console errors pass that hold some words.
func (p *person) expect(words string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expected = words
}

func (p *person) send(method string, params any) {
	p.t.Helper()
	require.NoError(p.t, p.tab.Call(p.t.Context(), method, params, nil))
}

func (p *person) open(address string) {
	p.t.Helper()
	_, err := p.tab.Navigate(p.t.Context(), address)
	require.NoError(p.t, err)
}

// until waits for an expression to be truthy. Its arguments are written as JSON.
func (p *person) until(expression string, args ...any) {
	p.t.Helper()
	for i, arg := range args {
		args[i], _ = json.Marshal(arg)
	}
	expression = fmt.Sprintf(expression, args...)
	for limit := time.Now().Add(patience); !sandboxtest.Eval[bool](p.t, p.tab, "Boolean("+expression+")"); <-time.After(30 * time.Millisecond) {
		if time.Now().After(limit) {
			require.FailNow(p.t, "never true: "+expression, p.text(`(document.querySelector(".problem") ?? document.body).innerText`))
		}
	}
}

func (p *person) text(expression string) string {
	p.t.Helper()
	return sandboxtest.Eval[string](p.t, p.tab, expression)
}

func (p *person) sees(selector, words string) {
	p.t.Helper()
	p.until(`[...document.querySelectorAll(%s)].some((e) => e.textContent.includes(%s))`, selector, words)
}

// press clicks the last control that has a name, once there is one.
func (p *person) press(name string) {
	p.t.Helper()
	p.until(`((e) => e && !e.click())([...document.querySelectorAll("button:enabled, a, summary")].findLast((e) => (e.ariaLabel ?? e.textContent.trim()) === %s))`, name)
}

func (p *person) fill(name, value string) {
	p.t.Helper()
	p.fillIn(`:is(input, textarea)[name="`+name+`"]`, value)
}

func (p *person) fillIn(selector, value string) {
	p.t.Helper()
	p.until(`((e) => e && (e.focus(), e.select(), true))(document.querySelector(%s))`, selector)
	p.send(input.CommandInsertText, input.InsertTextParams{Text: value})
}

// keys presses one key for each character. A carriage return is Enter.
func (p *person) keys(text string) {
	p.t.Helper()
	for _, r := range text {
		key := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: string(r), Text: string(r)}
		if r == '\r' {
			key.Key, key.WindowsVirtualKeyCode = "Enter", 13
		}
		p.send(input.CommandDispatchKeyEvent, key)
		key.Type, key.Text = input.DispatchKeyEventTypeKeyUp, ""
		p.send(input.CommandDispatchKeyEvent, key)
	}
}

// pointAt returns where the live picture shows a point of its page.
func (p *person) pointAt(x, y float64) (at sandbox.Point) {
	p.t.Helper()
	p.until(`document.querySelector(".keyboard")`)
	return sandboxtest.Eval[sandbox.Point](p.t, p.tab, fmt.Sprintf(`((canvas) => {
		const box = canvas.getBoundingClientRect(), scale = Math.min(box.width / canvas.width, box.height / canvas.height);
		return {x: box.x + box.width / 2 + (%v - canvas.width / 2) * scale, y: box.y + box.height / 2 + (%v - canvas.height / 2) * scale};
	})(document.querySelector("canvas"))`, x, y))
}

func (p *person) clickPage(x, y float64) {
	p.t.Helper()
	at := p.pointAt(x, y)
	for _, kind := range []input.DispatchMouseEventType{input.DispatchMouseEventTypeMousePressed, input.DispatchMouseEventTypeMouseReleased} {
		p.send(input.CommandDispatchMouseEvent, input.DispatchMouseEventParams{Type: kind, X: at.X, Y: at.Y, Button: input.MouseButtonLeft, ClickCount: 1})
	}
}

// start sends a task, with any further fields as names and values.
func (p *person) start(task string, fields ...string) {
	p.t.Helper()
	p.until(`((folds) => (folds.forEach((fold) => fold.open = true), folds.length))(document.querySelectorAll(".folds details"))`)
	for fields = append(fields, "task", task); len(fields) > 0; fields = fields[2:] {
		p.fill(fields[0], fields[1])
	}
	p.press("Start the run")
}

// audit fails on a serious finding of axe-core, in either theme.
func (p *person) audit() {
	p.t.Helper()
	if p.text(`typeof axe`) == "undefined" {
		axe, err := os.ReadFile("../agent/tools/catalogue/third_party/axe-core/axe.min.js")
		require.NoError(p.t, err)
		p.text(string(axe) + "\n;''")
	}
	for theme, options := range map[string]string{"light": `{preload: false}`, "dark": `{preload: false, runOnly: ["color-contrast"]}`} {
		p.send(emulation.CommandSetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}})
		assert.Empty(p.t, p.text(`axe.run(`+options+`).then(({violations}) => violations.filter(({impact}) => ["serious", "critical"].includes(impact))
			.flatMap(({id, nodes}) => nodes.map(({html, failureSummary}) => [id, html, failureSummary].join(" "))).join("\n"))`), theme)
	}
}
