package artifact

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"porthole/internal/text"
	"porthole/sandbox"
)

var reservedName = regexp.MustCompile(`(?i)^(OUTPUT|TRACE|RECORDING(-\d+)?|(SCREENSHOT|QUESTION)-\d+)$`)

// Names are those that a run's files have taken. Letter case tells none apart, as on many disks.
type Names map[string]bool

// Claim takes a name, and reports whether it was free.
func (n Names) Claim(name string) bool {
	taken := n[strings.ToLower(name)]
	n[strings.ToLower(name)] = true
	return !taken
}

// Choose returns a name that is safe as one part of a path or URL, and that no other file of the run has.
func (n Names) Choose(wanted, kind string) string {
	first := safeName(wanted)
	switch kind {
	case sandbox.KindRecording:
		first = Recording
	case KindUpload: // a page must get it under the caller's name, which package request has checked
		first = wanted
	}
	extension := path.Ext(first)
	for name, i := first, 2; ; i++ {
		if kind != sandbox.KindRecording && reservedName.MatchString(name) {
			name = "file-" + name
		}
		if n.Claim(name) {
			return name
		}
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(first, extension), i, extension)
	}
}

// safeName makes a name that a page or a model chose safe as one part of a path or URL.
func safeName(wanted string) string {
	const longestStem, longestExtension = 150, 20
	name := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) || r == unicode.ReplacementChar || strings.ContainsRune(`<>:"|?*%#`, r) {
			return '_'
		}
		return r
	}, wanted[strings.LastIndexAny(wanted, `/\`)+1:])
	name = cmp.Or(strings.Trim(name, ". "), "file")
	extension := path.Ext(name)
	return text.Head(strings.TrimSuffix(name, extension), longestStem) + text.Head(extension, longestExtension)
}

// ScreenshotNumber returns the number in a step's screenshot's name, and zero for any other name.
func ScreenshotNumber(name string) int {
	digits, ok := strings.CutPrefix(name, ScreenshotPrefix)
	if number, err := strconv.Atoi(digits); ok && err == nil {
		return number
	}
	return 0
}
