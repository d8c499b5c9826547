package routine

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	// judging words make the way through a site depend on what its pages say, and calendar words on the day.
	judging = regexp.MustCompile(`(?i)\b(if|unless|when|whenever|whether|whichever|whatever|only|provided|otherwise|else|or|except|until|long as|` +
		`in case|should|assuming|suppos\w+|avoid|skip|prefer\w*|costs|hvis|dersom|ifall|wenn|falls|sofern|indien|` +
		`according|depending|based|says|asks|right|correct|appropriate|suitable|matching|relevant|enough|` +
		`than|under|over|above|below|before|after|between|within|up to|more|less|fewer|lower|higher|earlier|later|` +
		`max|maximum|min|minimum|budget|limit|afford\w*|cheap\w*|exceed\w*|\w{3,}est|best|worst|most|least|` +
		`first|last|top|next|recent|available|stock|sale|each|every|all|any)\b|[<>≤≥]|[$€£]\s?\d`)
	calendar = regexp.MustCompile(`(?i)\b(tonight|tomorrow|\w*days?|week\w*|month\w*|due|overdue|expired|upcoming|current)\b`)
	// idioms hold such words, and ask for no judgement.
	idioms = regexp.MustCompile(`(?i)\b((first|last)( and last)?[ -]names?|request|interest|suggest|after (that|\w+ing)|when (done|finished)|(click|press) \W?next|best regards)\b`)
)

// says reports whether the task or an input may hold one of some English words. A task in another language may hold any.
// Placeholders are left out, so that a name such as {{first}} means nothing.
func (j Job) says(some *regexp.Regexp) bool {
	texts := append(slices.Collect(maps.Values(j.Inputs)), j.own())
	return !isEnglish(j.own()) || some.MatchString(idioms.ReplaceAllString(strings.Join(texts, "\n"), " "))
}

// dated reports whether the date may bear on the task.
func (j Job) dated() bool { return j.says(calendar) }

// plain reports whether the task is an errand that asks for no judgement.
func (j Job) plain() bool { return !j.says(judging) && !j.dated() }

var (
	// names matches what is in no language: an address, a quotation, a word with a digit, a capital within a sentence.
	names        = regexp.MustCompile(`\S*(://|@|\w\.\w|\d)\S*\b|"[^"]*"|“[^”]*”|([^\s.!?;:] +)(\p{Lu}\pL* *)+`)
	sentenceEnds = regexp.MustCompile(`[.!?;\n]`)
	// commonWords are those of which an errand in English is largely made.
	commonWords = strings.Fields(`a about add address an and are as at back be book button buy by cart check checkout choose click code confirm
		confirmation create do email enter fill find for form from get give go has have how in into is it its log make me my name new not number of
		on open order our out page pay place please put read register report reply save search see select send set ship shop sign site submit tell
		that the their them then there this to type up us use using we what which with write you your`)
)

// isEnglish reports whether a third of the words of each sentence are common English ones. One or two prove nothing,
// since "for", "to" and "of" are words of other languages too.
func isEnglish(task string) bool {
	const telling = 3 // the fewest words by which a sentence can be judged
	task = names.ReplaceAllString(task, "$2 ")
	if strings.ContainsFunc(task, func(r rune) bool { return unicode.IsLetter(r) && !unicode.Is(unicode.Latin, r) }) {
		return false
	}
	anyCommon := false
	for _, sentence := range sentenceEnds.Split(task, -1) {
		all := words(sentence)
		common := len(slices.DeleteFunc(slices.Clone(all), func(word string) bool { return !slices.Contains(commonWords, word) }))
		if len(all) >= telling && common*3 < len(all) {
			return false
		}
		anyCommon = anyCommon || common > 0
	}
	return anyCommon
}
