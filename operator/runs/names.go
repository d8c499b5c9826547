package runs

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"porthole/internal/text"
	"porthole/sandbox"
)

// The names that the service gives, and the kinds of file beside the sandbox's.
const (
	nameOutput       = "OUTPUT"
	nameTrace        = "TRACE"
	nameRecording    = "RECORDING"
	screenshotPrefix = "SCREENSHOT-"
	questionPrefix   = "QUESTION-"

	kindOutput     = "output"
	kindTrace      = "trace"
	kindScreenshot = "screenshot"
	kindFile       = "file"
	kindUpload     = "upload" // given to the run, and so none of its artifacts
)

var reservedName = regexp.MustCompile(`(?i)^(OUTPUT|TRACE|RECORDING(-\d+)?|(SCREENSHOT|QUESTION)-\d+)$`)

// names are those that a run's files have taken. Letter case tells none apart, as on many disks.
type names map[string]bool

func (n names) claim(name string) bool {
	taken := n[strings.ToLower(name)]
	n[strings.ToLower(name)] = true
	return !taken
}

// choose returns a name that is safe as one part of a path or URL, and that no other file of the run has.
func (n names) choose(wanted, kind string) string {
	first := SafeName(wanted)
	switch kind {
	case sandbox.KindRecording:
		first = nameRecording
	case kindUpload: // a page must get it under the caller's name, which package request has checked
		first = wanted
	}
	extension := path.Ext(first)
	for name, i := first, 2; ; i++ {
		if kind != sandbox.KindRecording && reservedName.MatchString(name) {
			name = "file-" + name
		}
		if n.claim(name) {
			return name
		}
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(first, extension), i, extension)
	}
}

// SafeName makes a name that a page or a model chose safe as one part of a path or URL.
func SafeName(wanted string) string {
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

// screenshotNumber is zero for any other name.
func screenshotNumber(name string) int {
	digits, ok := strings.CutPrefix(name, screenshotPrefix)
	if number, err := strconv.Atoi(digits); ok && err == nil {
		return number
	}
	return 0
}

// compareFiles puts screenshots last and in their order, which is not always the one in which they were stored.
func compareFiles(a, b file) int {
	return cmp.Compare(screenshotNumber(a.Name), screenshotNumber(b.Name))
}

func findFile(files []file, name string) (file, bool) {
	if i := slices.IndexFunc(files, func(f file) bool { return f.Name == name }); i >= 0 {
		return files[i], true
	}
	return file{}, false
}
