//go:build e2e

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools/toolstest"
	"porthole/e2e/apps"
	"porthole/internal/text"
	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

var (
	controlRoles = strings.Fields("button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio " +
		"searchbox slider spinbutton switch tab textbox treeitem")
	reference = regexp.MustCompile(`@e\d+`)
)

type control struct{ role, name string }

// Chromium's accessibility tree is the oracle. A control of its that the outline lacks counts against us too.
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
		view := s.Open(page)
		tab, err := s.Tab(t.Context())
		require.NoError(t, err)
		ours := outlined(t, tab, view)
		for node, want := range accessible(t, tab) {
			got, listed := ours[node]
			all++
			// Where Chromium has no name, the outline may offer a hint.
			if listed && got.role == want.role && (got.name == want.name || want.name == "") {
				agreed++
			} else {
				t.Logf("%s: Chromium has %q, the outline %q", page, want, got)
			}
		}
	}
	t.Logf("%d of %d controls agree", agreed, all)
	require.Greater(t, all, 200)
	assert.GreaterOrEqual(t, float64(agreed)/float64(all), 0.98)
}

// outlined returns the elements that a view gives references for.
func outlined(t *testing.T, tab *sandbox.Tab, view string) map[cdp.BackendNodeID]control {
	controls := map[cdp.BackendNodeID]control{}
	for _, ref := range reference.FindAllString(view, -1) {
		element, err := tab.Resolve(t.Context(), ref)
		require.NoError(t, err)
		object, err := element.Object(t.Context())
		require.NoError(t, err)
		described, err := cdp.Call(t.Context(), tab, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: object})
		require.NoError(t, err)
		controls[described.Node.BackendNodeID] = control{element.Role, element.Name}
	}
	return controls
}

// accessible returns the controls of Chromium's tree that are laid out within the viewport. The outline is bounded,
// and leaves out what no person can see, such as a link for screen readers that is parked off screen.
func accessible(t *testing.T, tab *sandbox.Tab) map[cdp.BackendNodeID]control {
	tree, err := cdp.Call(t.Context(), tab, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	require.NoError(t, err)
	word := func(value *accessibility.Value) (s string) {
		if value != nil {
			require.NoError(t, devtools.Decode(value.Value, &s))
		}
		return text.Line(s)
	}
	viewport := tab.Browser().Settings().Viewport
	controls := map[cdp.BackendNodeID]control{}
	for _, node := range tree.Nodes {
		if node.Ignored || !slices.Contains(controlRoles, word(node.Role)) {
			continue
		}
		box, err := cdp.Call(t.Context(), tab, dom.GetBoxModel, dom.GetBoxModelParams{BackendNodeID: node.BackendDOMNodeID})
		if err != nil { // it has no box
			continue
		}
		if x, y := box.Model.Border[0], box.Model.Border[1]; x >= 0 && y >= 0 && x < float64(viewport.Width) && y < float64(viewport.Height) {
			controls[node.BackendDOMNodeID] = control{word(node.Role), word(node.Name)}
		}
	}
	return controls
}
