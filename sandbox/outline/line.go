// Package outline turns the lines that were read from a page into the text that a model sees: quoted so that a page
// cannot forge a control or a note, cut to a limit, and reduced to what changed. It never touches a browser.
package outline

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"porthole/internal/text"
)

// Kind is what a Line stands for.
type Kind string

// The page script makes all kinds but Note.
const (
	Text  Kind = "text"
	Node  Kind = "node" // a control, a heading, a picture or the start of a dialog
	Row   Kind = "row"
	Frame Kind = "frame"
	Panel Kind = "panel" // the start of an element that scrolls
	End   Kind = "end"   // of a frame, a panel or a dialog
	Gap   Kind = "gap"   // what was left unread
	Note  Kind = "note"  // our own words
)

// How many bytes of each part of a line are shown.
const (
	longestName   = 200
	longestValue  = 400
	longestDetail = 80
	longestText   = 4000
)

// Line is one line of an outline. Its strings are the page's own, but for Role, States and a Note's Text.
type Line struct {
	Kind Kind `json:"kind"`
	// Far is how many pixels of scrolling would bring the line on screen: negative above, positive below.
	Far int `json:"far"`
	// Depth counts the landmarks, lists, tables and frames around the line.
	Depth   int         `json:"depth"`
	Text    string      `json:"text"`
	Cells   []string    `json:"cells"`
	Role    string      `json:"role"`
	Name    string      `json:"name"`
	States  []string    `json:"states"`
	Details [][2]string `json:"details"`
	Options []string    `json:"options"`
	// Count is that of a select's options, or of the rows or items in a gap.
	Count  int    `json:"count"`
	Scroll Scroll `json:"scroll"`
	// ID is the element's number in its own document, and Ref its reference in the browser.
	ID  int    `json:"id"`
	Ref string `json:"-"`
	// IDs and Refs are the same for the cells of a data grid's row.
	IDs  []int    `json:"ids"`
	Refs []string `json:"-"`
}

// Scroll holds the pixels of content beyond each edge of a page or a panel.
type Scroll struct {
	Above int `json:"above"`
	Below int `json:"below"`
	Left  int `json:"left"`
	Right int `json:"right"`
}

func (s Scroll) String() string {
	var parts []string
	for i, pixels := range []int{s.Above, s.Below, s.Left, s.Right} {
		if pixels > 1 {
			parts = append(parts, fmt.Sprintf("%d px more %s", pixels, []string{"above", "below", "to the left", "to the right"}[i]))
		}
	}
	return strings.Join(parts, ", ")
}

// Notef returns a line in our own words. Whatever in it comes from a page must pass through Quote.
func Notef(format string, args ...any) Line {
	return Line{Kind: Note, Text: fmt.Sprintf(format, args...)}
}

// Redact passes each of the page's strings through a function. That must come before any cut or quote, which could
// leave a secret in a form that is no longer recognised.
func (l *Line) Redact(redact func(string) string) {
	l.Text, l.Name = redact(l.Text), redact(l.Name)
	for _, list := range [][]string{l.Cells, l.Options} {
		for i := range list {
			list[i] = redact(list[i])
		}
	}
	for i := range l.Details {
		l.Details[i][1] = redact(l.Details[i][1])
	}
}

// Words returns all that the line says, without its role and states.
func (l Line) Words() string {
	words := append([]string{l.Text, l.Name}, l.Cells...)
	for _, detail := range l.Details {
		if detail[0] != "near" {
			words = append(words, detail[1])
		}
	}
	return text.Line(strings.Join(append(words, l.Options...), " "))
}

func (l Line) opens() bool {
	return l.Kind == Frame || l.Kind == Panel || l.Kind == Node && l.Role == "dialog"
}

// String returns the line as a model reads it. It never holds a line break.
func (l Line) String() string {
	switch l.Kind {
	case Text:
		return plain(text.Clip(l.Text, longestText), "text ")
	case Row:
		cells := make([]string, len(l.Cells))
		for i, cell := range l.Cells {
			cells[i] = strings.ReplaceAll(plain(cell, ""), "|", `\|`)
			if i < len(l.Refs) && l.Refs[i] != "" {
				cells[i] += " " + l.Refs[i]
			}
		}
		return text.Clip("| "+strings.Join(cells, " | ")+" |", longestText)
	case Frame:
		return l.frame()
	case Panel:
		return fmt.Sprintf("panel %s %s scrolls: %s", Quote(l.Name, longestName), l.Ref, l.Scroll)
	case End:
		return "[end of " + l.Role + "]"
	case Gap:
		return l.gap()
	case Note:
		return "[" + l.Text + "]"
	default:
		return l.node()
	}
}

func (l Line) node() string {
	parts := []string{l.Role, Quote(l.Name, longestName)}
	if l.Ref != "" {
		parts = append(parts, l.Ref)
	}
	details := l.Details
	if len(details) > 0 && details[0][0] == "value" {
		parts, details = append(parts, "value="+Quote(details[0][1], longestValue)), details[1:]
	}
	parts = append(parts, l.States...)
	if len(l.Options) > 0 {
		options := make([]string, len(l.Options))
		for i, option := range l.Options {
			options[i] = Quote(option, longestDetail)
		}
		if more := l.Count - len(options); more > 0 {
			options = append(options, fmt.Sprintf("and %d more", more))
		}
		parts = append(parts, "options=["+strings.Join(options, ", ")+"]")
	}
	for _, detail := range details {
		parts = append(parts, detail[0]+"="+Quote(detail[1], longestDetail))
	}
	return strings.Join(parts, " ")
}

func (l Line) frame() string {
	line := "[frame"
	if l.Name != "" {
		line += " " + Quote(l.Name, longestDetail)
	}
	if l.Text != "" {
		line += " from " + Quote(l.Text, longestDetail)
	}
	if scroll := l.Scroll.String(); scroll != "" {
		line += ", scrolls as " + l.Ref + ": " + scroll
	}
	return line + "]"
}

func (l Line) gap() string {
	what := "more"
	if unit := map[string]string{"row": "rows", "listitem": "items"}[l.Role]; unit != "" && l.Count > 1 {
		what = fmt.Sprintf("%d more %s", l.Count, unit)
	}
	where := map[int]string{-1: " above", 1: " below"}[cmp.Compare(l.Far, 0)]
	return "[… " + what + where + ", not shown]"
}

var (
	// reference matches what a reader could take for one, and not the like in an e-mail address.
	reference = regexp.MustCompile(`@(e\d+(?:[^\w.-]|[.-]\W|[.-]?$))`)
	// lookalike matches the start of a control's line, a heading, a note or a row.
	lookalike = regexp.MustCompile(`^[\pZ\p{Cf}\p{Mn}]*(?:[\[［⟦【|]|(?:[-*+>] *)?[a-z]+\pZ*["“”＂])`)
	escapes   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r\n", `\n`, "\n", `\n`, "\t", `\t`)
)

// Quote returns a page's text as a JSON string on one line, cut to a limit, in which nothing reads as a reference.
func Quote(s string, limit int) string {
	return `"` + Defuse(strings.Map(printable, escapes.Replace(text.Clip(s, limit)))) + `"`
}

// Defuse returns a page's text with the at sign of whatever reads as a reference written as an escape.
func Defuse(s string) string {
	for strings.Contains(s, "@e") && reference.MatchString(s) { // matches may overlap
		s = reference.ReplaceAllString(s, `\u0040$1`)
	}
	return s
}

// plain returns a page's text as it is, unless it could pass for a line of ours; then it is quoted, after the label.
func plain(s, label string) string {
	s = strings.Map(printable, s)
	if lookalike.MatchString(s) || strings.Contains(s, "@e") && reference.MatchString(s) {
		return label + Quote(s, len(s))
	}
	return s
}

// printable turns what could break a line into a space, and drops the tag characters, which hide text from people.
func printable(r rune) rune {
	switch {
	case unicode.IsControl(r) || r == '\u2028' || r == '\u2029':
		return ' '
	case r >= 0xE0000 && r <= 0xE007F:
		return -1
	}
	return r
}

// Render returns lines as text.
func Render(lines []Line) string { return strings.Join(rendered(lines), "\n") }

func rendered(lines []Line) []string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.String()
	}
	return texts
}
