package catalogue_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
)

var framedPages = sandboxtest.Pages{
	"/": `<meta http-equiv=Content-Security-Policy content="script-src 'unsafe-inline'"><title>Top</title><h1>Shop</h1><script>var who = 'top'</script>
		<iframe name=near src=/near></iframe><iframe id=far src="{{other}}/far"></iframe>`,
	"/near": `<p>near words</p><script>var who = 'near'</script>`,
	"/far":  `<button>Far button</button><script>var who = 'far'</script>`,
}

func TestEvaluate(t *testing.T) {
	var hosts []string
	s, site := openSite(t, framedPages, withHiddenValue, notingHosts(&hosts))
	value := func(args toolstest.Args) string {
		result, err := s.Try("browser-evaluate", args)
		require.NoError(t, err, args)
		return result.Content
	}
	for expression, want := range map[string]string{
		"6 * 7":                                 "42",
		"who":                                   "top",
		"null":                                  "null",
		"void 0":                                "",
		"0/0":                                   "NaN",
		"{a: [1, 2n]};":                         `{"a":[1,"2"]}`,
		"function () { return document.title }": "Top",
		"async () => new Map([['k', new Set()]])": `{"k":[]}`,
		"await Promise.resolve(5) // five":        "5",
		"Promise.resolve(6)":                      "6",
		"const n = 2; n + 1":                      "3",
		"const n = await 4; return n":             "4",
		"const o = {}; o.self = o; o":             `{"self":"[circular]"}`,
		"document.querySelectorAll('h1')":         `["<h1>Shop</h1>"]`,
		"'" + hiddenValue + "'":                   "{{KEY}}",
	} {
		assert.Equal(t, want, value(toolstest.Args{"expression": expression}), expression)
	}
	assert.Equal(t, "near", value(toolstest.Args{"script": "who", "frame": "near"}))
	assert.Equal(t, "far", value(toolstest.Args{"expression": "who", "frame": 2}))
	assert.Equal(t, "localhost", hosts[len(hosts)-1], "the write is approved for the frame's host")
	assert.Equal(t, "far Far button", value(toolstest.Args{"function": "e => who + ' ' + e.textContent", "target": s.Ref(`button "Far button"`)}))

	assert.Equal(t, "the script threw: TypeError: no", s.Fail("browser-evaluate", toolstest.Args{"expression": "async () => { throw new TypeError('no') }"}))
	assert.Contains(t, s.Fail("browser-evaluate", toolstest.Args{"expression": "1 +"}), "SyntaxError")
	assert.Contains(t, s.Fail("browser-evaluate", toolstest.Args{"expression": "new Promise(() => {})", "timeout": 0.1}), "no value within")
	assert.Contains(t, s.Fail("browser-evaluate", toolstest.Args{"expression": "1", "frame": "nowhere"}), "frame 1 ")
	assert.Contains(t, s.Do("browser-evaluate", toolstest.Args{"expression": "'x'.repeat(1e5)"}), "browser-pipe")
	assert.Contains(t, s.Do("browser-evaluate", toolstest.Args{"expression": "location = '/near'"}), "Opened "+site.URL+"/near")
}

func TestFrames(t *testing.T) {
	s, site := openSite(t, framedPages)
	listed := s.Do("browser-frames", nil)
	assert.Contains(t, listed, "frame 0 "+site.URL+"/ (current)")
	assert.Contains(t, listed, "  frame 1 "+site.URL+`/near name="near"`)
	for who, args := range map[string]toolstest.Args{"near": {"name": "near"}, "far": {"target": "#far"}, "top": {"index": 0}} {
		args["action"] = "switch"
		s.Do("browser-frames", args)
		assert.Contains(t, s.Do("browser-evaluate", toolstest.Args{"expression": "who"}), who)
		s.Do("browser-wait", toolstest.Args{"script": "who === '" + who + "'"})
	}
	assert.Contains(t, s.Fail("browser-frames", toolstest.Args{"action": "switch", "frame": 7}), "no frame")
}

func TestPipeAndFile(t *testing.T) {
	s, _ := openSite(t, sandboxtest.Pages{"/": `<input type=file>`}, withHiddenValue)
	const object = "({b: [1000000, 'true'], a: '" + hiddenValue + "'})"
	for name, c := range map[string]struct{ expression, format, want string }{
		"a.yaml": {object, "", "b:\n    - 1000000\n    - \"true\"\na: '{{KEY}}'\n"},
		"b.json": {"({n: 1})", "", "{\n  \"n\": 1\n}\n"},
		"c.csv":  {"'x,y'", "", "x,y"},
		"f.csv":  {"[{b: '=1+1', a: null}, {a: -2}]", "", "b,a\n'=1+1,\n,-2\n"},
		"g.csv":  {"[['x', 1], ['@y']]", "", "x,1\n'@y\n"},
		"h.csv":  {`'x,"=A1"'`, "", "x,'=A1\n"},
		"d":      {"'hello'", "base64", "aGVsbG8="},
		"e":      {"'data:application/octet-stream;base64,AAEC'", "binary", "\x00\x01\x02"},
	} {
		assert.Contains(t, s.Do("browser-pipe", toolstest.Args{"expression": c.expression, "name": "../" + name, "format": c.format}), `Wrote "`+name)
		assert.Equal(t, c.want, string(s.Files.Get(name)))
	}
	assert.Contains(t, s.Fail("browser-pipe", toolstest.Args{"expression": "undefined"}), "no file was written")

	assert.Contains(t, s.Do("browser-file", nil), `"c.csv" text/csv; charset=utf-8, 3 bytes`)
	assert.Equal(t, "Cleared 8 file references.", s.Do("browser-file", toolstest.Args{"action": "clear"}))
	assert.Equal(t, "No files.", s.Do("browser-file", nil))
	assert.Contains(t, s.Fail("browser-attach", toolstest.Args{"target": "input", "files": "c.csv"}), "no file named")
	assert.NotNil(t, s.Files.Get("c.csv"), "the artifact stays")
}

func TestDownloadTool(t *testing.T) {
	s, _ := openSite(t, sandboxtest.Pages{"/": `<a href=/report.csv download>Report</a>`, "/report.csv": serveText("text/csv", "total,41")})
	assert.Contains(t, s.Fail("browser-download", toolstest.Args{"action": "get"}), "nothing has been downloaded")
	s.Do("browser-interact", toolstest.Args{"action": "click", "target": "a"})
	untilSaid(t, s, "browser-download", nil, `#1 "report.csv"`)
	assert.Contains(t, s.Do("browser-download", toolstest.Args{"action": "get", "name": "report.csv"}), "total,41")
	s.Do("browser-download", toolstest.Args{"action": "clear"})
	assert.Equal(t, "0 downloads.", s.Do("browser-download", nil))
}

func TestProbe(t *testing.T) {
	s, _ := openSite(t, sandboxtest.Pages{"/": `<p>words`})
	s.Do("browser-probe", toolstest.Args{"action": "open", "name": "layout", "maxCalls": 1})
	result, err := s.Try("browser-snapshot", nil)
	require.NoError(t, err)
	assert.Equal(t, "layout", result.Probe)
	assert.Contains(t, s.Fail("browser-snapshot", nil), "limit of 1 call")
	assert.Regexp(t, `Closed probe "layout" after 1 call in .*: browser-snapshot`, s.Do("browser-probe", toolstest.Args{"action": "close"}))
	result, err = s.Try("browser-snapshot", nil)
	require.NoError(t, err)
	assert.Empty(t, result.Probe)

	s.Do("browser-probe", toolstest.Args{"name": "brief", "timeout": 0.001})
	s.Eval("new Promise(passed => setTimeout(passed, 5))")
	assert.Contains(t, s.Fail("browser-snapshot", nil), "limit of 1ms")
}
