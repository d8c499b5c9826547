package request

import (
	"net/url"
	"regexp"
	"strings"
)

// address matches from the start of a web address to the first character that cannot belong to it. Scripts that are
// written without spaces end a host, but may be part of a path.
var address = regexp.MustCompile(`(?i)(?:\bhttps?://|@?\bwww\.)` +
	`[^/?#\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai},;!'*` + neverInAddress + `]+` +
	`(?:[/?#][^` + neverInAddress + `]*)?`)

const neverInAddress = `\s\p{Z}\p{Pi}\p{Pf}<>|"\x60…—\x{3001}-\x{3003}\x{3008}-\x{3011}\x{FF01}-\x{FF0F}\x{FF1A}-\x{FF1F}`

// nextAddress matches a separator that stands between two addresses with no space.
var nextAddress = regexp.MustCompile(`(?i)([,;(])(https?://)`)

// onlyURL returns the web address that a task names, or "" if it names none, several, or one with a placeholder.
func onlyURL(task string) string {
	var only string
	for _, match := range address.FindAllString(nextAddress.ReplaceAllString(task, "$1 $2"), -1) {
		if strings.HasPrefix(match, "@") {
			continue // the end of an e-mail address
		}
		found := unpunctuated(match)
		if strings.HasPrefix(strings.ToLower(found), "www.") {
			found = "https://" + found
		}
		if only != "" && strings.TrimSuffix(found, "/") != strings.TrimSuffix(only, "/") {
			return ""
		}
		only = found
	}
	if parsed, err := url.Parse(only); err != nil || parsed.Hostname() == "" || strings.Contains(only, "{") {
		return ""
	}
	return only
}

// unpunctuated takes off what belongs to the sentence: from a bracket that the address did not open, and marks at its end.
func unpunctuated(match string) string {
	depth := 0
	end := strings.IndexFunc(match, func(r rune) bool {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		return depth < 0
	})
	if end >= 0 {
		match = match[:end]
	}
	return strings.TrimRight(match, ".,;:!?'*(")
}
