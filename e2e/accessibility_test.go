//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools/toolstest"
	"porthole/e2e/apps"
	"porthole/sandbox/sandboxtest"
)

func TestRolesAndNamesAgreeWithChromium(t *testing.T) {
	t.Parallel()
	wiki := startWiki(t)
	var pages []string
	for _, page := range apps.WidgetPages {
		pages = append(pages, widgets.URL+"/"+page)
	}
	for _, action := range []string{"show", "login", "register", "edit", "media", "index", "recent", "search&q=team"} {
		pages = append(pages, wiki.URL+"/doku.php?id=start&do="+action)
	}

	s := toolstest.New(t)
	agreed, all := 0, 0
	for _, page := range pages {
		s.Open(page)
		tab, err := s.Tab(t.Context())
		require.NoError(t, err)
		same, total, differences := sandboxtest.Agreement(t, tab)
		agreed, all = agreed+same, all+total
		for _, difference := range differences {
			t.Log(page, difference)
		}
	}
	t.Logf("%d of %d controls agree", agreed, all)
	require.Greater(t, all, 200)
	assert.GreaterOrEqual(t, float64(agreed)/float64(all), 0.98)
}
