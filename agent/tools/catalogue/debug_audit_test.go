package catalogue_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
)

func TestAudit(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{
		"/": `<meta http-equiv="Content-Security-Policy" content="script-src 'none'"><p id="axe" style="color:#ccc">Faint words</p>
			<img src="/gone.png" width="40" height="40"><button id="first"></button><button></button><a href="/sound">click here</a>`,
		"/sound": `<!doctype html><html lang="en"><meta charset="utf-8"><title>Sound</title><meta name="description" content="A sound page">
			<meta name="viewport" content="width=device-width"><main><h1>Sound</h1></main>`,
		"/long": `<button></button>` + strings.Repeat("<div><span></span></div>", 800) + `<footer><input></footer>`,
	})
	report := untilSaid(t, s, "browser-audit", toolstest.Args{"limit": 1}, "LCP (Largest Contentful Paint): ")
	for _, rule := range []string{"image-alt", "color-contrast", "html-has-lang", "broken-images", "meta-description", "link-text"} {
		assert.Contains(t, report, "- "+rule+" (")
	}
	assert.Regexp(t, `TTFB \(Time to First Byte\): \d+ ms`, report)
	named := regexp.MustCompile(`- button-name .*\n.*(@e\d+).*\n +and 1 more`).FindStringSubmatch(report)
	require.NotNil(t, named, report)
	assert.Contains(t, s.Do("browser-element", toolstest.Args{"target": named[1]}), `id="first"`)
	assert.Equal(t, "undefined", s.Eval(`typeof webVitals`), "the page sees none of it")

	within := s.Do("browser-audit", toolstest.Args{"category": "accessibility", "target": "#axe"})
	assert.Contains(t, within, "color-contrast")
	assert.NotContains(t, within, "button-name")
	assert.NotContains(t, within, "SEO")

	s.Open(site.URL + "/sound")
	report = s.Do("browser-audit", toolstest.Args{"categories": "accessibility, best-practices, seo"})
	assert.Len(t, regexp.MustCompile(`score 100`).FindAllString(report, -1), 3, report)

	s.Open(site.URL + "/long")
	report = s.Do("browser-audit", toolstest.Args{"category": "accessibility"})
	assert.Regexp(t, `(?s)Only the first 1000 of 160\d elements.*button-name.*html-has-lang`, report)
	assert.NotContains(t, report, "- label ")
	assert.Contains(t, s.Do("browser-audit", toolstest.Args{"category": "accessibility", "target": "footer"}), "- label ")
}
