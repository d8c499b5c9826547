package tools

import (
	"fmt"
	"regexp"
	"strings"

	"porthole/agent/model"
	"porthole/internal/text"
	"porthole/sandbox"
)

// Result is what a tool has to say.
type Result struct {
	// Text is the tool's own account of what happened.
	Text string
	// Content is text that was read from a page. It is shown after Text, marked as untrusted.
	Content string
	// View is set by a tool whose result is the outline, so that no second one follows it.
	View   *sandbox.View
	Images []model.Image
	// Effects is what followed an action, of which Text tells. It is nil if the tool did not act on a page.
	Effects *sandbox.Effects

	// Element, Wrote and Moved are set by the gate: what the call was aimed at, whether it counted as
	// a write, and whether another page is now in front.
	Element *sandbox.Element
	Wrote   bool
	Moved   bool
	// Arguments are those that the caller gave, under their declared names and in their strict form.
	Arguments map[string]any
	// Box is where Element was on the screen just before the call, if all of it was there.
	Box *sandbox.Box
	// Around is the text that stood around Element then, if the Session notes surroundings.
	Around string
	// Probe names the experiment that the call was part of, if one was open.
	Probe string
}

// Say returns a Result of one sentence.
func Say(format string, args ...any) Result { return Result{Text: fmt.Sprintf(format, args...)} }

// Tell returns a tool's own sentence followed by the effects, unless there were none.
func Tell(sentence string, effects sandbox.Effects) Result {
	if effects.Quiet() {
		return Result{Text: sentence}
	}
	return Accounted(sandbox.Account{Did: sentence, Effects: effects})
}

// Accounted returns an act's account as a result.
func Accounted(account sandbox.Account) Result {
	return Result{Text: account.String(), Effects: &account.Effects}
}

// The codes of an Error.
const (
	CodeUnknownTool = "unknown_tool"
	CodeArguments   = "bad_arguments"
	CodeNotApproved = "not_approved"
	CodeSwitchedOff = "switched_off" // by a person
	CodeFailed      = "tool_failed"
)

// Error is a failed call, in words that tell a model how to go on.
type Error struct {
	Code    string
	Message string
}

func (e *Error) Error() string { return e.Message }

// BadArguments returns the Error of a call that was written wrongly.
func BadArguments(format string, args ...any) error {
	return &Error{Code: CodeArguments, Message: fmt.Sprintf(format, args...)}
}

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
