package catalogue_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/stretchr/testify/assert"

	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
)

func TestSourceAndStyles(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{
		"/": `<!doctype html><link rel="stylesheet" href="{{other}}/far.css"><style>#note::before { content: "New" }</style>
			<script src="/app.js"></script><script>var key = "` + hiddenValue + `"</script>
			<p id="note">Note</p><input type="password" value="hunter2"><img src="/dot.png" alt="Dot" width="20"><img src="/gone.png">`,
		"/far.css": serveText("text/css", `#note { color: rgb(1, 2, 3); letter-spacing: 2px; --brand: teal }`),
		"/app.js":  serveText("text/javascript", "var loaded = 1\n"+strings.Repeat("// a filler line\n", 1500)+"var last = 2"),
		"/dot.png": serveText("image/png", string(solidPNG(8, 6))),
	}, withHiddenValue)

	html := s.Do("browser-source", nil)
	assert.Contains(t, html, `<p id="note">Note</p>`)
	assert.Contains(t, html, "var key")
	assert.NotContains(t, html, hiddenValue)
	assert.NotContains(t, html, "hunter2")
	sheets := s.Do("browser-source", toolstest.Args{"type": "stylesheets"})
	assert.Contains(t, sheets, site.Other+"/far.css\n#note { color")
	assert.Contains(t, sheets, `content: "New"`)
	assert.Regexp(t, `(?s)give part 2.*var loaded = 1`, s.Do("browser-source", toolstest.Args{"type": "scripts"}))
	assert.Contains(t, s.Do("browser-source", toolstest.Args{"type": "scripts", "part": 2}), "var last = 2")
	assert.Regexp(t, `dot.png .*@e\d+ 8x6, shown at 20x15, alt="Dot"\n.*gone.png .* broken, .*no alt`, s.Do("browser-source", toolstest.Args{"type": "images"}))

	styles := s.Do("browser-styles", toolstest.Args{"target": "#note"})
	assert.Contains(t, styles, "color: rgb(1, 2, 3)")
	assert.Contains(t, styles, "letter-spacing: 2px")
	assert.NotContains(t, styles, "z-index")
	assert.Contains(t, s.Do("browser-styles", toolstest.Args{"target": "#note", "all": true}), "z-index: auto")
	assert.Contains(t, s.Do("browser-styles", toolstest.Args{"selector": "#note", "properties": "fontSize, --brand"}), "font-size: 16px\n--brand: teal")
	assert.Contains(t, s.Do("browser-styles", toolstest.Args{"target": "#note", "pseudo": "before", "property": "content"}), `content: "New"`)
	assert.Contains(t, s.Fail("browser-styles", toolstest.Args{"target": "#note", "property": "colour"}), `"colour" is not a CSS property`)
}

// The page holds what React 19 leaves on an element. Real builds of React are tried under e2e.
func TestComponentIsTracedThroughASourceMap(t *testing.T) {
	const source = `type Props = {label: string}

function Buy(props: Props) {
  return jsx("button", props)
}
function jsx(type, memoizedProps) {
  return {type, memoizedProps, _debugStack: new Error("top"), _debugOwner: {type: Buy, memoizedProps}}
}
for (const button of document.querySelectorAll(location.pathname === "/" ? "#buy" : "button")) button["__reactFiber$1"] = Buy({label: "Buy now", onBuy() {}})`
	built := api.Transform(source, api.TransformOptions{Loader: api.LoaderTS, Sourcefile: "/shop/my src/Buy.ts", Sourcemap: api.SourceMapExternal, MinifyWhitespace: true})
	mapped := func(address string) any {
		return serveText("text/javascript", string(built.Code)+"//# sourceMappingURL="+address)
	}
	s, site := openSite(t, sandboxtest.Pages{
		"/":           `<button id="buy">Buy</button><p>Plain</p><script src="/buy.js"></script>`,
		"/buy.js":     mapped("buy.js.map"),
		"/buy.js.map": serveText("application/json", string(built.Map)),
		"/broken":     `<button>Buy</button><script src="/broken.js"></script>`,
		"/broken.js":  mapped("data:application/json;base64," + base64.StdEncoding.EncodeToString([]byte(`{"version":3,"mappings":"AKAA,CAAC"}`))),
	})
	said := s.Do("browser-component", toolstest.Args{"target": "#buy", "editor": "cursor"})
	assert.Contains(t, said, "component: Buy\n"+`props: {"label":"Buy now","onBuy":"function onBuy"}`)
	assert.Contains(t, said, "source: /shop/my src/Buy.ts:4:10\n"+`code: return jsx("button", props)`)
	assert.Contains(t, said, "open: cursor://file/shop/my%20src/Buy.ts:4:10")
	assert.Contains(t, s.Fail("browser-component", toolstest.Args{"target": "p"}), "React did not render it")

	s.Open(site.URL + "/broken")
	assert.Contains(t, s.Do("browser-component", toolstest.Args{"target": "button"}), "source: unknown, since its source map is broken")
}
