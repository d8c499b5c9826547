package modeltest

import (
	"context"
	"html"
	"regexp"
	"slices"
	"strings"

	"porthole/agent/model"
)

// Turn is one request, as the model sees it.
type Turn struct {
	model.Request
	// Number counts from 1: one more than the model's own messages in the conversation.
	Number int
	// Model is the name asked for, and Key the bearer token that came with it.
	Model, Key string
	// Body is the request as it was sent.
	Body []byte
	// Context ends when the caller hangs up.
	Context context.Context
}

var (
	viewPattern = regexp.MustCompile(`(?s)<page url="([^"]*)"[^>]*>\n?(.*?)\n?</page>`)
	refPattern  = regexp.MustCompile(`@e\d+\b`)
)

type view struct{ url, text string }

// views returns every view of a page in the conversation, newest first.
func (t Turn) views() []view {
	var views []view
	for _, message := range t.Messages {
		if message.Role == model.Assistant {
			continue
		}
		for _, match := range viewPattern.FindAllStringSubmatch(message.Text, -1) {
			views = append(views, view{url: html.UnescapeString(match[1]), text: match[2]})
		}
	}
	slices.Reverse(views)
	return views
}

func (t Turn) newestView() view {
	if views := t.views(); len(views) > 0 {
		return views[0]
	}
	return view{}
}

// Page returns the newest view, which may hold only the lines that changed, or "" if there is none.
func (t Turn) Page() string { return t.newestView().text }

// URL returns the address of the newest view.
func (t Turn) URL() string { return t.newestView().url }

// Sees reports whether the newest view holds text.
func (t Turn) Sees(text string) bool { return strings.Contains(t.Page(), text) }

// lines returns the lines that hold text, from the newest view back to the oldest.
func (t Turn) lines(text string) []string {
	var lines []string
	for _, view := range t.views() {
		for line := range strings.Lines(view.text) {
			if strings.Contains(line, text) {
				lines = append(lines, strings.TrimSpace(line))
			}
		}
	}
	return lines
}

// Line returns the first line that holds text in the newest view that has one, or "".
func (t Turn) Line(text string) string {
	if lines := t.lines(text); len(lines) > 0 {
		return lines[0]
	}
	return ""
}

// Ref returns the reference of a control such as `button "Pay"`, from the newest view that has it, or "".
func (t Turn) Ref(control string) string {
	for _, line := range t.lines(control) {
		before, _, _ := strings.Cut(line, control)
		if ref := refPattern.FindString(line[len(before):]); ref != "" {
			return ref
		}
	}
	return ""
}

// Task returns the first user message.
func (t Turn) Task() string {
	if len(t.Messages) == 0 {
		return ""
	}
	return t.Messages[0].Text
}

// News returns the messages since the model last spoke.
func (t Turn) News() []model.Message {
	start := len(t.Messages)
	for start > 0 && t.Messages[start-1].Role != model.Assistant {
		start--
	}
	return t.Messages[start:]
}

// Heard returns the text of the messages since the model last spoke: its calls' results, and the page.
func (t Turn) Heard() string {
	var texts []string
	for _, message := range t.News() {
		texts = append(texts, message.Text)
	}
	return strings.Join(texts, "\n")
}

// Last reports whether the model has been told that this is its last turn.
func (t Turn) Last() bool {
	return strings.Contains(viewPattern.ReplaceAllString(t.Heard(), ""), "last turn")
}

// Offers reports whether the model may call the tool.
func (t Turn) Offers(tool string) bool {
	return slices.ContainsFunc(t.Tools, func(offered model.Tool) bool { return offered.Name == tool })
}
