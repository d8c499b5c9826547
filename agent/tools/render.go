package tools

import (
	"fmt"
	"regexp"
	"strings"

	"porthole/internal/text"
	"porthole/sandbox"
)

// marker matches whatever could be taken for one of the tags that set a page's words apart.
var marker = regexp.MustCompile(`(?i)<(\s*/?\s*(?:page|task|restrictions|guidance|notes)\b)`)

// inert returns s with no tag that could end or imitate a marked part of the prompt.
func inert(s string) string { return marker.ReplaceAllString(s, "‹$1") }

// String returns the result as a model reads it.
func (r Result) String() string {
	var parts []string
	if r.Text != "" {
		parts = append(parts, inert(r.Text))
	}
	if r.Content != "" {
		parts = append(parts, "<page-text>\n"+inert(r.Content)+"\n</page-text>")
	}
	if r.View != nil {
		parts = append(parts, RenderView(*r.View))
	}
	return strings.Join(parts, "\n")
}

// RenderView returns a view as a model reads it, between the tags that mark it as untrusted.
func RenderView(view sandbox.View) string {
	const longestURL, longestTitle = 500, 200
	shows := ""
	if !view.Whole {
		shows = ` shows="changes"`
	}
	body := strings.TrimSpace(view.Text)
	if view.Unchanged && body == "" {
		body = "(nothing changed)"
	}
	return fmt.Sprintf("<page url=%q title=%q%s>\n%s\n</page>",
		inert(text.Clip(view.URL, longestURL)), inert(text.Clip(view.Title, longestTitle)), shows, inert(body))
}
