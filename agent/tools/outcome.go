package tools

import (
	"errors"

	"porthole/internal/text"
)

// maxResult bounds each text of a result, in bytes. It is a backstop: a tool that can say more gives it in parts.
const maxResult = 60_000

// The codes of an Error.
const (
	CodeUnknownTool = "unknown_tool"
	CodeArguments   = "bad_arguments"
	CodeNotApproved = "not_approved"
	CodeFailed      = "tool_failed"
)

// Error is a failed call, in words that tell a model how to go on.
type Error struct {
	Code    string
	Message string
}

func (e *Error) Error() string { return e.Message }

// safe returns a result redacted and bounded.
func (s *Session) safe(result Result) Result {
	redact := s.Config().Secrets.Redact
	for _, part := range []*string{&result.Text, &result.Content} {
		if *part = redact(*part); len(*part) > maxResult {
			*part = text.Head(*part, maxResult) + "\n(cut here: ask for a smaller part)"
		}
	}
	if view := result.View; view != nil {
		view.URL, view.Title, view.Text = redact(view.URL), redact(view.Title), redact(view.Text)
	}
	return result
}

// failure returns err, if there is one, as an *Error that is redacted and bounded.
func (s *Session) failure(err error) error {
	const longest = 4000
	if err == nil {
		return nil
	}
	code := CodeFailed
	if known, ok := errors.AsType[*Error](err); ok {
		code = known.Code
	}
	return &Error{Code: code, Message: inert(text.Clip(s.Config().Secrets.Redact(err.Error()), longest))}
}
