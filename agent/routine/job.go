package routine

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Job is one run's task: a template, and the inputs that fill it.
type Job struct {
	// Template is the task with its placeholders, after any restrictions.
	Template string            `json:"template"`
	Inputs   map[string]string `json:"inputs,omitzero"`
	// Start is the start URL, if there is one.
	Start string    `json:"start,omitzero"`
	Day   time.Time `json:"day"`
}

// Site returns the host of the start URL, or "".
func (j Job) Site() string { return hostOf(j.Start) }

func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Host
	}
	return ""
}

// wording returns the template with each placeholder in one spelling, and own returns it with none.
func (j Job) wording() string { return placeholder.ReplaceAllString(j.Template, "{{$1$2}}") }
func (j Job) own() string     { return placeholder.ReplaceAllString(j.Template, " ") }

var placeholder = regexp.MustCompile(`\{\{\s*([\pL_][\pL\pN_.-]*)\s*\}\}|\$\{\s*([\pL_][\pL\pN_.-]*)\s*\}`)

// Placeholders returns the names that a template holds as {{name}} or ${name}.
func Placeholders(template string) (names []string) {
	for _, match := range placeholder.FindAllStringSubmatch(template, -1) {
		names = append(names, match[1]+match[2])
	}
	return names
}

// Fill puts inputs in the place of their placeholders, once: a value is never looked into. Other placeholders stay.
func Fill(template string, inputs map[string]string) string {
	return fillWith(template, inputs, func(value string) string { return value })
}

func fillWith(template string, inputs map[string]string, spell func(string) string) string {
	return placeholder.ReplaceAllStringFunc(template, func(match string) string {
		if value, ok := inputs[Placeholders(match)[0]]; ok {
			return spell(value)
		}
		return match
	})
}

// blank is the reverse of Fill, for a page's text: it writes {{name}} for each value that stands there as
// whole words, in any letter case.
func blank(s string, inputs map[string]string) string {
	return substitute(s, inputs, strings.EqualFold)
}

// blankTyped is blank for what the model typed, where another letter case is another text.
func blankTyped(s string, inputs map[string]string) string {
	return substitute(s, inputs, func(a, b string) bool { return a == b })
}

func substitute(s string, inputs map[string]string, equal func(a, b string) bool) string {
	names := slices.SortedFunc(maps.Keys(inputs), func(a, b string) int {
		return cmp.Or(len(inputs[b])-len(inputs[a]), strings.Compare(a, b))
	})
	var blanked strings.Builder
	for at := 0; at < len(s); {
		i := slices.IndexFunc(names, func(name string) bool {
			end := at + len(inputs[name])
			return end > at && end <= len(s) && equal(s[at:end], inputs[name]) && isEdge(s, at) && isEdge(s, end)
		})
		if i < 0 {
			blanked.WriteByte(s[at])
			at++
			continue
		}
		blanked.WriteString("{{" + names[i] + "}}")
		at += len(inputs[names[i]])
	}
	return blanked.String()
}

// isEdge reports whether a word can begin or end at a position. In scripts without spaces, one can anywhere.
func isEdge(s string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:at])
	after, _ := utf8.DecodeRuneInString(s[at:])
	joins := func(r rune) bool {
		return isWordRune(r) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	}
	return !joins(before) || !joins(after)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !isWordRune(r) })
}
