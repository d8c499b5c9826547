package catalogue

import (
	"regexp"
	"strings"
)

var (
	regexpSigns = regexp.MustCompile(`[\\^$|()\[\]+]|\.\*`)
	inSlashes   = regexp.MustCompile(`^/(.+)/[gimsu]*$`)
	globChoices = regexp.MustCompile(`\\\{[^{}]*,[^{}]*\\\}`)
)

// textPattern reads a pattern as people write one: a part of the text, a glob with * and {a,b}, or a regular
// expression. Letter case does not count, and an empty one matches everything.
func textPattern(written string) *regexp.Regexp { return compilePattern(written, "") }

// urlPattern is textPattern for addresses: a glob must reach the end of the path.
func urlPattern(written string) *regexp.Regexp { return compilePattern(written, `(?:[?#]|$)`) }

func compilePattern(written, globEnd string) *regexp.Regexp {
	written = strings.ToValidUTF8(strings.TrimSpace(written), "")
	literal := regexp.QuoteMeta(written)
	if regexpSigns.MatchString(written) {
		expression := inSlashes.ReplaceAllString(written, "$1")
		if _, err := regexp.Compile(expression); err == nil {
			if either, err := regexp.Compile("(?is)" + literal + "|(?:" + expression + ")"); err == nil {
				return either
			}
		}
	}
	glob := globChoices.ReplaceAllStringFunc(strings.ReplaceAll(literal, `\*`, ".*"), func(choices string) string {
		return "(?:" + strings.ReplaceAll(choices[2:len(choices)-2], ",", "|") + ")"
	})
	if compiled, err := regexp.Compile("(?is)" + glob + globEnd); err == nil && glob != literal {
		return compiled
	}
	return regexp.MustCompile("(?is)" + literal)
}
