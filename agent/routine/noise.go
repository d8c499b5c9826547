package routine

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

var dateLayouts = []string{
	"Monday, 2 January 2006", "Monday, January 2, 2006", "Monday 2 January 2006", "Mon, 02 Jan 2006", "Mon Jan 02 2006", "2 January 2006",
	"January 2, 2006", "2 Jan 2006", "Jan 2, 2006", time.DateOnly, "2006/01/02", "02.01.2006", "02/01/2006", "01/02/2006", "1/2/2006",
}

const identifier = "‹id›"

// noises are what changes on a page by itself. A pattern's group, if it has one, is a label that makes a kind of its own.
var noises = []struct {
	mark    string
	pattern *regexp.Regexp
}{
	{"‹clock›", regexp.MustCompile(`(?i)(?:\b|T)\d{1,2}:\d\d:\d\d(?:\.\d+)?(?:Z|\pZ?[ap]m)?\b`)},
	{"‹time›", regexp.MustCompile(`(?i)(?:\b|T)\d{1,2}:\d\d(?:Z|\pZ?[ap]m)?\b`)},
	{"‹age›", regexp.MustCompile(`(?i)\b\d+ ?(?:s|sec|second|min|minute|hour)s? ago\b`)},
	{"‹speed›", regexp.MustCompile(`(?i)\b\d[\d.]* ?ms\b|\b\d\.\d+ ?(?:s|seconds)\b`)},
	{"‹count›", regexp.MustCompile(`(?i)\b(?:visitor|visit|view|hit)s?(?: (?:number|no|count|counter|today|online|so far))*\W{1,3}\d[\d,]*\b|` +
		`\b\d[\d,]* (?:visitors?|visits?|views?|hits|(?:people|users|others|shoppers) (?:are )?(?:online|viewing|looking))\b`)},
	{"‹labelled›", regexp.MustCompile(`(?i)\b(session|sid|request|trace|token|csrf|nonce|visitor|build)(?:[ _-]?(?:id|token))?\W{1,3}(?:[\w+/-]*\d[\w+/=-]{3,}|[\w+/-]{3,}\d[\w+/=-]*|[a-f]{6,}\b)`)},
	{identifier, regexp.MustCompile(`(?i)\b[0-9a-z][\w-]{7,}`)},
}

var dateLike = regexp.MustCompile(`^\d{1,4}-\d{1,2}-\d{1,4}`)

// isIdentifier reports whether a long word is neither a name, an amount nor a date.
func isIdentifier(word string) bool {
	const shortestNumber = 10
	return strings.ContainsAny(word, digits) && !dateLike.MatchString(word) && (len(word) >= shortestNumber || strings.Trim(word, digits) != "")
}

const digits = "0123456789"

// muffler takes the noise out of one day's lines, and keeps what it took, by kind.
type muffler struct {
	today *strings.Replacer
	taken map[string][]string
}

func newMuffler(day time.Time) *muffler {
	var dates []string
	for _, layout := range dateLayouts {
		dates = append(dates, day.Format(layout), "‹today›")
	}
	return &muffler{strings.NewReplacer(dates...), map[string][]string{}}
}

func (m *muffler) quiet(line string) string { return m.denoise(m.today.Replace(line)) }

func (m *muffler) denoise(line string) string {
	if !strings.ContainsAny(line, digits) {
		return line
	}
	for _, noise := range noises {
		line = noise.pattern.ReplaceAllStringFunc(line, func(match string) string {
			if noise.mark == identifier && !isIdentifier(match) {
				return match
			}
			kind := noise.mark + noise.pattern.ReplaceAllString(match, "$1")
			m.taken[kind] = append(m.taken[kind], match)
			return kind
		})
	}
	return line
}

// noiseTells reports whether what looks like noise has changed and may be data. Noise stands alone: several times
// make a timetable, and one beside a time in the task may be compared with it.
func noiseTells(task string, then, now []string) bool {
	taken := func(lines []string) map[string][]string {
		m := muffler{taken: map[string][]string{}}
		for _, line := range append([]string{task}, lines...) {
			m.denoise(line)
		}
		return m.taken
	}
	today := taken(now)
	for kind, values := range taken(then) {
		if !slices.Equal(values, today[kind]) && len(slices.Compact(values)) > 1 {
			return true
		}
	}
	return false
}

// number matches an amount with what it counts. It leaves out zero, since having none is not a matter of amount.
var number = regexp.MustCompile(`[#\d.,]*[#1-9][#\d.,]*(?:( \pL+?)s?\b)?`)

func withoutAmounts(line string) string { return number.ReplaceAllString(line, "#$1") }

// shape is what is left of a name without its noise and amounts: "Pay 12.00" and "Pay 41.90" have the same.
func shape(name string) string {
	m := muffler{taken: map[string][]string{}}
	return withoutAmounts(m.denoise(name))
}
