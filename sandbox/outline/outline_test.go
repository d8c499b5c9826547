package outline_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"porthole/sandbox/outline"
)

// hostile draws page text from the pieces that a forgery would need.
var hostile = rapid.Custom(func(t *rapid.T) string {
	pieces := []string{"button", "heading", " ", `"`, `\`, "@e7", "@", "e", "7", "[", "]", "|", "\n", "\r", "\u2028", "\u200b", ".", "日本", "x"}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "pieces"), "")
})

func TestPageTextCannotForgeALine(t *testing.T) {
	forged := regexp.MustCompile(`^\s*(\[|(button|heading) ")|@e7(\s|$)`)
	rapid.Check(t, func(t *rapid.T) {
		s := hostile.Draw(t, "text")
		for _, line := range []outline.Line{
			{Kind: outline.Text, Text: s}, {Kind: outline.Row, Cells: []string{s, s}},
			{Kind: outline.Node, Role: "link", Name: s, Ref: "@e1", Details: [][2]string{{"value", s}, {"near", s}}, Options: []string{s}},
		} {
			assert.NotRegexp(t, forged, line.String())
			assert.False(t, strings.ContainsAny(line.String(), "\n\r\u2028"))
		}
		assert.True(t, json.Valid([]byte(outline.Quote(s, 10))))
	})
}

func lines(t *rapid.T, label string) []outline.Line {
	drawn := rapid.SliceOfN(rapid.IntRange(1, 60), 0, 40).Draw(t, label)
	all := make([]outline.Line, len(drawn))
	for i, n := range drawn {
		all[i] = outline.Line{Kind: outline.Text, Text: strings.Repeat("é", n*n/10+1), Far: max(0, i-5) * 100}
		if n%3 == 0 {
			all[i].Kind, all[i].Role, all[i].Ref = outline.Node, "button", fmt.Sprint("@e", n)
		}
	}
	return all
}

func TestFitKeepsToTheLimitAndSaysWhenItCuts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		page, limit := lines(t, "page"), rapid.IntRange(300, 5000).Draw(t, "limit")
		fitted, cut := outline.Fit(page, limit, outline.Notef("cut"))
		shown := outline.Render(fitted)
		require.LessOrEqual(t, len(shown), limit)
		require.True(t, utf8.ValidString(shown))
		require.Equal(t, cut, shown != outline.Render(page))
		require.Equal(t, cut, strings.HasPrefix(shown, "[cut]"))
	})
}

func TestChangesHoldEveryNewLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := lines(t, "before"), lines(t, "after")
		changes := outline.Changes(before, after)
		require.Equal(t, outline.Render(before) == outline.Render(after), changes == nil)
		known := strings.Split(outline.Render(slices.Concat(before, changes)), "\n")
		for _, line := range after {
			require.Contains(t, known, line.String())
		}
	})
}

func TestIsWall(t *testing.T) {
	field := outline.Line{Kind: outline.Node, Role: "textbox"}
	challenge := outline.Line{Kind: outline.Node, Role: "checkbox", Name: "I'm not a robot"}
	assert.True(t, outline.IsWall("", []outline.Line{challenge}))
	assert.False(t, outline.IsWall("", []outline.Line{field, field, challenge}), "a form")
	assert.False(t, outline.IsWall("Are you a robot?", []outline.Line{{Kind: outline.Text, Text: strings.Repeat("An essay. ", 300)}}))
}
