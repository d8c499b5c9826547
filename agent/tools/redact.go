package tools

import (
	"bytes"
	"context"
	"errors"
	"path"
	"strings"
	"unicode/utf8"

	"porthole/internal/text"
	"porthole/sandbox"
)

// maxResult bounds each text of a result, in bytes. It is a backstop: a tool that can say more gives it in parts.
const maxResult = 60_000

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

// Clip cuts a page's text to a length. It redacts what it cuts first, since half a secret would be missed later.
func (s *Session) Clip(written string, limit int) string {
	const longestSecret = 64 << 10
	if len(written) <= limit {
		return written
	}
	return text.Clip(s.Config().Secrets.Redact(text.Head(written, limit+longestSecret)), limit)
}

// Line is Clip for a text that must stand in one line.
func (s *Session) Line(written string, limit int) string {
	return text.Line(s.Config().Secrets.Redact(s.Clip(written, limit)))
}

// ErrNoFiles is the error of a tool that makes a file, in a Session without Files.
var ErrNoFiles = errors.New("there is nowhere to keep files here")

// KeepFile redacts what a tool has made and stores it. It returns the name that the file got.
func (c *Call) KeepFile(ctx context.Context, name, contentType string, body []byte) (string, error) {
	switch {
	case c.Files == nil:
		return "", ErrNoFiles
	case IsText(body) || strings.HasPrefix(contentType, "text/"):
		body = c.Secrets.RedactJSON(body)
	}
	name = c.Secrets.Redact(path.Base(strings.ReplaceAll(strings.TrimSpace(name), `\`, "/")))
	return c.Files.Keep(ctx, sandbox.File{Name: name, Kind: "file", ContentType: contentType, Body: bytes.NewReader(body)})
}

// IsText reports whether a body is UTF-8 text.
func IsText(body []byte) bool { return utf8.Valid(body) && bytes.IndexByte(body, 0) < 0 }
