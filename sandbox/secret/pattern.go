package secret

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// shortValue is the length under which a value is hidden only as a whole word: it is part of too many others.
	shortValue = 4
	// shortBase64 is the length under which a piece of base64 would be met by chance.
	shortBase64 = 5
)

var (
	namedEscapes = map[rune][]string{
		'&': {"&amp;"}, '<': {"&lt;"}, '>': {"&gt;"}, '"': {"&quot;"}, '\'': {"&apos;", "&#039;"},
		' ': {"+", "%2B", "&nbsp;", "\u00a0"}, '\n': {`\n`, "\r\n", `\r\n`, "%0D%0A"}, '\r': {`\r`}, '\t': {`\t`}, '\b': {`\b`}, '\f': {`\f`},
	}
	urlAlphabet = strings.NewReplacer("+", "-", "/", "_")
)

// A pattern matches one text, each of whose characters may be written in any of its spellings.
// Encoders differ in which characters they escape, so whole encoded forms could not be listed.
type pattern struct {
	chars     [][]string
	mark      string
	wholeWord bool
}

// patternsFor returns the patterns of a value: itself, and its base64 wherever it may begin in the encoded bytes.
func patternsFor(mark, value string) []*pattern {
	plain := []string{value, strings.TrimSpace(value), strings.Join(strings.Fields(value), " ")}
	whole := base64.StdEncoding.EncodeToString([]byte(value))
	encoded := []string{whole, strings.TrimRight(whole, "=")}
	for offset := range 3 {
		// Characters at either end that share bits with the neighbouring bytes are left out.
		shifted := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
		encoded = append(encoded, shifted[(offset*8+5)/6:(offset+len(value))*8/6])
	}
	forms := slices.DeleteFunc(plain, func(form string) bool { return form == "" })
	for _, form := range encoded {
		if len(form) >= shortBase64 || form == whole {
			forms = append(forms, form, urlAlphabet.Replace(form))
		}
	}
	slices.Sort(forms)
	var patterns []*pattern
	for _, form := range slices.Compact(forms) {
		p := &pattern{mark: mark, wholeWord: len(value) < shortValue && isWord(form)}
		for _, r := range form {
			p.chars = append(p.chars, spellings(r))
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// spellings lists how r is written plainly, in a URL (once and twice encoded), in HTML, in JSON and in Markdown.
func spellings(r rune) []string {
	if r < utf8.RuneSelf {
		return asciiSpellings[r]
	}
	return spell(r)
}

var asciiSpellings = func() (all [utf8.RuneSelf][]string) {
	for r := range all {
		all[r] = spell(rune(r))
	}
	return all
}()

func spell(r rune) []string {
	all := append([]string{string(r), fmt.Sprintf("&#%d;", r)}, namedEscapes[r]...)
	for _, hex := range []string{"x", "X"} {
		var percent, escaped string
		for _, b := range []byte(string(r)) {
			percent += fmt.Sprintf("%%%02"+hex, b)
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped += fmt.Sprintf(`\u%04`+hex, unit)
		}
		all = append(all, percent, strings.ReplaceAll(percent, "%", "%25"), escaped, fmt.Sprintf("&#x%"+hex+";", r))
	}
	if unicode.IsPunct(r) || unicode.IsSymbol(r) {
		all = append(all, `\`+string(r))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// match returns the length of the longest match at the start of s, or 0, and whether more text could give a longer one.
func (p *pattern) match(s string) (length int, open bool) {
	var a, b [4]int
	ends, next := append(a[:0], 0), b[:0]
	for _, spellings := range p.chars {
		for _, end := range ends {
			rest := s[end:]
			for _, spelling := range spellings {
				if !strings.HasPrefix(rest, spelling) {
					open = open || strings.HasPrefix(spelling, rest)
				} else if !slices.Contains(next, end+len(spelling)) {
					next = append(next, end+len(spelling))
				}
			}
		}
		if len(next) == 0 {
			return 0, open
		}
		ends, next = next, ends[:0]
	}
	return slices.Max(ends), open
}

func isWord(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf || !isWordByte(byte(r)) })
}
