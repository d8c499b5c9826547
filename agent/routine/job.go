package routine

import (
	"cmp"
	"maps"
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
	// Site is the host of the start URL, if there is one.
	Site string    `json:"site,omitzero"`
	Day  time.Time `json:"day"`
}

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

var (
	english = regexp.MustCompile(`(?i)\b(the|and|for|to|with|then|from|of|at)\b`)
	// judging words make the way through a site depend on what its pages say, or on the day.
	judging = regexp.MustCompile(`(?i)\b(if|unless|when|whenever|whether|whichever|only|provided|otherwise|else|except|until|long as|than|under|over|` +
		`above|below|between|within|up to|at most|max\w*|min|minimum|budget|limit|afford\w*|cheap\w*|exceed\w*|\w+(?:[ghrlidwpt]|as)est|best|worst|most|least|` +
		`first|last|top|next|recent|available|stock|sale|each|every|all|any|today|tonight|tomorrow|yesterday|week\w*|month\w*|\w+day)\b|[<>≤≥]|[$€£]\s?\d`)
)

// plain reports whether the task is an errand that asks for no judgement. One that is not in English may ask for any.
func (j Job) plain() bool {
	// Inputs are left out of the template and judged by themselves, so that a name such as {{first}} means nothing.
	task := placeholder.ReplaceAllString(j.Template, " ")
	return english.MatchString(task) && !judging.MatchString(task) &&
		!slices.ContainsFunc(slices.Collect(maps.Values(j.Inputs)), judging.MatchString)
}
