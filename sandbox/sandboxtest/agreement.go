package sandboxtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/stretchr/testify/require"

	"porthole/internal/text"
	"porthole/sandbox"
	"porthole/sandbox/outline"
)

// plainerRoles are the outline's words for Chromium's own roles, which no standard has.
var plainerRoles = map[string]string{
	"DisclosureTriangle": "button", "DisclosureTriangleGrouped": "button",
	"Date": "textbox", "DateTime": "textbox", "InputTime": "textbox", "ColorWell": "textbox",
	"doc-backlink": "link", "doc-biblioref": "link", "doc-glossref": "link", "doc-noteref": "link",
}

// notControls are roles of elements that the outline lists only because they listen for clicks, or to point at.
var notControls = strings.Fields(`none generic image paragraph listitem row cell gridcell columnheader rowheader heading group
	LabelText LayoutTableRow LayoutTableCell SvgRoot Canvas Video Audio article figure separator strong emphasis code`)

// Agreement compares the role and name of each control in the tab's view with Chromium's accessibility tree.
// Elements that the tree ignores, or does not take for controls, are not counted.
func Agreement(t testing.TB, tab *sandbox.Tab) (agreed, total int, differences []string) {
	t.Helper()
	view, err := tab.View(t.Context(), sandbox.ViewOptions{Full: true})
	require.NoError(t, err)
	for _, line := range view.Lines {
		if line.Kind != outline.Node || line.Ref == "" {
			continue
		}
		role, name := accessible(t, tab, line.Ref)
		if role == "" {
			continue
		}
		if total++; role == line.Role && name == text.Line(line.Name) {
			agreed++
		} else {
			differences = append(differences, fmt.Sprintf("%s: Chromium has %s %q", line, role, name))
		}
	}
	return agreed, total, differences
}

// accessible returns a control's role and name in Chromium's tree, without the glyphs of icon fonts, or no role.
func accessible(t testing.TB, tab *sandbox.Tab, ref string) (role, name string) {
	t.Helper()
	element, err := tab.Resolve(t.Context(), ref)
	require.NoError(t, err)
	object, err := element.Object(t.Context())
	require.NoError(t, err)
	// Decoded by hand, since Chromium adds to the tree's enumerations faster than the protocol's package does.
	type value struct {
		Value string `json:"value"`
	}
	var tree struct {
		Nodes []struct {
			Ignored bool  `json:"ignored"`
			Role    value `json:"role"`
			Name    value `json:"name"`
		} `json:"nodes"`
	}
	params := accessibility.GetPartialAXTreeParams{ObjectID: object, FetchRelatives: new(false)}
	require.NoError(t, element.Frame.Call(t.Context(), accessibility.GetPartialAXTree.Method, params, &tree))
	require.NotEmpty(t, tree.Nodes)
	node := tree.Nodes[0]
	if node.Ignored || slices.Contains(notControls, node.Role.Value) {
		return "", ""
	}
	name = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Co, r) || r == '\u200b' || r == '\u00ad' {
			return -1
		}
		return r
	}, node.Name.Value)
	return cmp.Or(plainerRoles[node.Role.Value], node.Role.Value), text.Line(name)
}
