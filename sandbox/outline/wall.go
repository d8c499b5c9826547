package outline

import (
	"regexp"
	"slices"
	"strings"
)

var challenge = regexp.MustCompile(`(?i)` + strings.Join([]string{
	`(verify|verifying|confirm|prove|make sure|checking) (that |if )?you('re|’re| are) (a |an )?(human|real person|not a (ro)?bot)`,
	`(are you|i('m|’m| am) not) a (ro)?bot\b`, `are you (a )?human`, `i am human`, `human verification`,
	`unusual traffic from`, `automated (queries|requests)`, `bots use \w+ too`,
	`checking (your browser|if the site connection is secure)`, `press (&|and) hold to confirm`,
	`(complete|solve) the (following |security )?(captcha|challenge|check) (below )?to (continue|access|confirm|proceed)`,
	`(complete|solve) the captcha`, `(enter|type) the characters you see`, `select all (images|squares)`,
	`安全验证`, `вы не робот`,
}, "|"))

// IsWall reports whether a page is a human-verification challenge and little else. An article about such challenges
// is not one, and neither is a form that has one among its fields.
func IsWall(title string, lines []Line) bool {
	const mostLines, mostBytes, mostFields = 40, 1500, 1
	if len(lines) > mostLines {
		return false
	}
	words, fields := []string{title}, 0
	for _, line := range lines {
		words = append(words, line.Words())
		if slices.Contains([]string{"textbox", "searchbox", "combobox"}, line.Role) {
			fields++
		}
	}
	page := strings.ToLower(strings.Join(words, "\n"))
	return len(page) <= mostBytes && fields <= mostFields && mentionsChallenge(page) && challenge.MatchString(page)
}

// mentionsChallenge spares most pages the regular expression, which costs more than the rest of a small view.
func mentionsChallenge(page string) bool {
	return slices.ContainsFunc([]string{
		"human", "person", "bot", "traffic", "automated", "check", "hold", "captcha", "challenge", "characters", "select all", "验证", "робот",
	}, func(word string) bool { return strings.Contains(page, word) })
}
