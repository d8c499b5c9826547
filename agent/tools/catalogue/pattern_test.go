package catalogue

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestURLPatterns(t *testing.T) {
	const address = "https://shop.test/api/items.json?page=(2)"
	for pattern, matches := range map[string]bool{
		"": true, "/API/": true, "**/api/*": true, "*.json": true, "*.js": false, "**/*.{png,json}": true, "**/*.{png,jpg}": false,
		`items\.json`: true, `/\/api\/\w+/i`: true, "^http:": false, "page=(2)": true, "page=(": true, "/items/": false,
	} {
		assert.Equal(t, matches, urlPattern(pattern).MatchString(address), pattern)
	}
}

func TestAnyPatternMatchesItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		written := rapid.StringOf(rapid.RuneFrom([]rune(`ab/.*?+\Q()[]{|^$é `))).Draw(t, "pattern")
		assert.True(t, urlPattern(written).MatchString(strings.TrimSpace(written)))
	})
}
