package catalogue_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
)

func TestConsoleAndExceptions(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{
		"/": `<iframe src="{{other}}/frame"></iframe><img src=/missing.png><script>
			console.log('%cHello %s', 'color: red', 'there', {a: 1, b: 'two'}, [3, null], undefined);
			console.warn('careful'); console.error('key ` + hiddenValue + `');
			new Worker('/worker.js');
			const late = Promise.reject(new Error('handled late'));
			Promise.reject(new RangeError('never handled'));
			function explode() { throw new TypeError('top broke') }
			explode()</script>`,
		"/frame":     `<script>console.info('from the frame'); throw new Error('frame broke')</script>`,
		"/worker.js": serveText("text/javascript", `console.log('from the worker')`),
		"/popup":     `<script>console.log('first line of the pop-up')</script>`,
	}, withHiddenValue)

	untilSaid(t, s, "browser-console", nil, "from the frame")
	untilSaid(t, s, "browser-console", nil, "404")
	all := untilSaid(t, s, "browser-console", nil, "from the worker")
	assert.Contains(t, all, `[log] Hello there {a: 1, b: "two"} [3, null] undefined (tab 1, `+site.URL+"/:2:")
	assert.Contains(t, all, "[error] key {{KEY}}")
	assert.Equal(t, 1, strings.Count(all, "from the worker"))
	warnings := s.Do("browser-console", toolstest.Args{"level": "warn"})
	assert.Contains(t, warnings, "careful")
	assert.NotContains(t, warnings, "Hello")
	assert.Contains(t, s.Do("browser-console", toolstest.Args{"action": "get", "pattern": "^from the (frame|worker)"}), "2 console messages")
	assert.Contains(t, s.Do("browser-console", toolstest.Args{"pattern": "hunter2"}), "No console messages match", "a pattern cannot spell out a secret")

	untilSaid(t, s, "browser-exceptions", nil, "handled late")
	s.Eval("late.catch(() => {})")
	thrown := untilSaid(t, s, "browser-exceptions", nil, "3 uncaught errors")
	assert.Contains(t, thrown, "RangeError: never handled")
	assert.Contains(t, thrown, "frame broke")
	assert.Regexp(t, `TypeError: top broke.*\n    at explode `, s.Do("browser-exceptions", toolstest.Args{"action": "get", "pattern": "top"}))
	assert.Equal(t, "Cleared 3 uncaught errors.", s.Do("browser-exceptions", toolstest.Args{"action": "clear"}))
	assert.Contains(t, s.Fail("browser-exceptions", toolstest.Args{"id": 1}), "no uncaught error #1")

	s.Do("browser-evaluate", toolstest.Args{"expression": "void open('/popup')"})
	untilSaid(t, s, "browser-console", nil, "first line of the pop-up (tab 2")

	s.Do("browser-console", toolstest.Args{"action": "clear"})
	s.Eval("(() => { for (let i = 0; i < 1100; i++) console.log('line ' + i) })()")
	flood := s.Do("browser-console", toolstest.Args{"limit": 2})
	assert.Regexp(t, `For 998 older, give before \d+\. The oldest \d+ are no longer kept`, flood)
	assert.Contains(t, flood, "line 1099")
}

func TestEventsAreGatheredOnlyForSelectedTools(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{"/": `<script>console.log('loaded')</script>`}, toolstest.Selecting("default"))
	config := *s.Config()
	toolstest.Selecting("default", "browser-console")(&config)
	s.Rebind(config)
	assert.Contains(t, s.Do("browser-console", toolstest.Args{"pattern": "loaded"}), "No console messages")
	s.Open(site.URL)
	assert.Contains(t, s.Do("browser-console", toolstest.Args{"pattern": "loaded"}), "1 console message.")
}
