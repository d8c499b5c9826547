package catalogue_test

import (
	"encoding/json"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
)

// figure returns the number after a name in a result.
func figure(t *testing.T, said, name string) int {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + name + `: (\d+)`).FindStringSubmatch(said)
	require.NotNil(t, match, "no %s in:\n%s", name, said)
	number, _ := strconv.Atoi(match[1])
	return number
}

func TestPerformanceFigures(t *testing.T) {
	s, _ := openSite(t, sandboxtest.Pages{"/": `<body><script>
		document.body.innerHTML = "<p>Row</p>".repeat(500);
		var ballast = Array.from({length: 1e6}, (_, i) => i + 0.5);
	</script>`})
	metrics := s.Do("browser-metrics", nil)
	assert.Greater(t, figure(t, metrics, "Nodes"), 1000)
	assert.Positive(t, figure(t, metrics, "DOMContentLoaded"))
	s.Eval(`(document.body.style.width = "50px", document.body.offsetHeight)`)
	assert.Greater(t, figure(t, s.Do("browser-metrics", nil), "LayoutCount"), figure(t, metrics, "LayoutCount"))
	assert.Greater(t, figure(t, s.Do("browser-memory", nil), "Nodes"), 1000)

	laden := figure(t, s.Do("browser-heap", toolstest.Args{"gc": true}), "JS heap used")
	s.Eval("ballast = null")
	assert.Less(t, figure(t, s.Do("browser-heap", toolstest.Args{"collect": true}), "JS heap used"), laden-3e6)
}

func TestCPUIsSlowed(t *testing.T) {
	s, _ := openSite(t, sandboxtest.Pages{"/": `<p>Busy</p>`})
	// A throttled thread is held up every fraction of a millisecond, which no other load on the machine does so often.
	const holdUps = `(() => {
		let gaps = 0, last = performance.now();
		for (let turns = 0; turns < 30000; turns++) { const now = performance.now(); gaps += now - last > 0.25; last = now }
		return "gaps: " + gaps;
	})()`
	free := figure(t, s.Eval(holdUps), "gaps")
	for range 4 {
		free = min(free, figure(t, s.Eval(holdUps), "gaps"))
	}
	assert.Equal(t, "The CPU is 10x slower.", s.Do("browser-cpu", toolstest.Args{"rate": 10}))
	slowed := false
	for try := 0; try < 20 && !slowed; try++ {
		slowed = figure(t, s.Eval(holdUps), "gaps") > free+2
	}
	assert.True(t, slowed)
	assert.Contains(t, s.Do("browser-cpu", nil), "10x")
	assert.Contains(t, s.Do("browser-cpu", toolstest.Args{"action": "reset"}), "full speed")
}

func TestChromeTrace(t *testing.T) {
	s, _ := openSite(t, sandboxtest.Pages{"/": `<p>Traced</p>`}, withHiddenValue)
	assert.Contains(t, s.Fail("browser-trace", toolstest.Args{"action": "stop"}), "no trace is running")
	assert.Contains(t, s.Fail("browser-trace", toolstest.Args{"action": "start", "categories": "netlog"}), "browser-har")
	s.Do("browser-trace", toolstest.Args{"action": "start", "categories": "blink.user_timing"})
	assert.Contains(t, s.Fail("browser-trace", toolstest.Args{"action": "start"}), "running already")
	s.Eval(`(performance.mark("checkout"), performance.mark("` + hiddenValue + `"), document.body.append("More"))`)
	assert.Contains(t, s.Do("browser-trace", toolstest.Args{"action": "stop"}), `"chrome-trace.json"`)

	type event struct{ Cat, Name string }
	var trace struct{ TraceEvents []event }
	require.NoError(t, json.Unmarshal(s.Files.Get("chrome-trace.json"), &trace))
	assert.Contains(t, trace.TraceEvents, event{"blink.user_timing", "checkout"})
	assert.NotContains(t, trace.TraceEvents, event{"devtools.timeline", "Layout"})
	assert.NotContains(t, string(s.Files.Get("chrome-trace.json")), hiddenValue)
}
