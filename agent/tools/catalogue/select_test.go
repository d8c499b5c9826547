package catalogue_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools/catalogue"
)

func TestSelect(t *testing.T) {
	names := func(offer catalogue.Offer, names ...string) []string {
		selection, err := catalogue.Select(names, offer)
		require.NoError(t, err)
		return selection.Names()
	}
	defaults := []string{
		"browser-close", "browser-dialog", "browser-element", "browser-extract", "browser-find", "browser-interact",
		"browser-navigate", "browser-open", "browser-search", "browser-snapshot", "browser-tabs", "browser-wait",
	}
	assert.Equal(t, defaults, names(catalogue.Offer{}))
	assert.ElementsMatch(t, append(defaults, "browser-screenshot"), names(catalogue.Offer{}, "Default", "browser_screenshot"))
	assert.Equal(t, []string{"browser-attach", "browser-dialog", "browser-interact", "browser-screenshot"},
		names(catalogue.Offer{Vision: true, Files: true}, "browser-interact"))
	assert.Equal(t, []string{"browser-find"}, names(catalogue.Offer{}, "browser-find", "finish"))

	_, err := catalogue.Select([]string{"browser-navigat"}, catalogue.Offer{})
	assert.ErrorContains(t, err, `the nearest is "browser-navigate"`)
}

func TestRefsAreShownOnlyWithAToolThatOpensBrowsers(t *testing.T) {
	for names, shown := range map[string]bool{"default,browser-console": false, "default,browser-launch": true} {
		selected, err := catalogue.Select(strings.Split(names, ","), catalogue.Offer{})
		require.NoError(t, err)
		for _, tool := range selected {
			assert.Equal(t, shown, tool.Schema.Properties["sessionRef"] != nil, tool.Name)
		}
	}
}
