package outline

import "regexp"

const quoted = `"((?:[^"\\]|\\.)*)"`

var (
	anyRef      = regexp.MustCompile(` ?@e\d+\b`)
	controlLine = regexp.MustCompile(`^\s*([a-z]+) ` + quoted + `(?: (@e\d+))?`)
	nearDetail  = regexp.MustCompile(` near=` + quoted)
)

// WithoutRefs returns rendered lines less their references, so that they read the same when a page is loaded again.
func WithoutRefs(rendered string) string { return anyRef.ReplaceAllString(rendered, "") }

// Written holds the parts of a rendered line that has a role. Name and Near are as they stand between their quotes.
type Written struct{ Role, Name, Ref, Near string }

// Read is the reverse of Line.String, for lines that were kept as text. One with no role gives the zero Written.
func Read(rendered string) Written {
	match := controlLine.FindStringSubmatch(rendered)
	if match == nil {
		return Written{}
	}
	written := Written{Role: match[1], Name: match[2], Ref: match[3]}
	if near := nearDetail.FindStringSubmatch(rendered); near != nil {
		written.Near = near[1]
	}
	return written
}
