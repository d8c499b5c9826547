package outline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// mostListed bounds the things that one note names.
const mostListed = 8

// Changes returns what is new in after, each run behind the unchanged line that comes before it, and notes of what
// has gone. It returns nothing if the two read the same.
func Changes(before, after []Line) []Line {
	was, is := rendered(before), rendered(after)
	hunks := lcs.DiffLines(was, is)
	if len(hunks) == 0 {
		return nil
	}
	remaining := map[string]int{}
	for i, line := range after {
		remaining[identity(line, is[i])]++
	}
	for i, line := range before {
		remaining[identity(line, was[i])]--
	}
	changes := []Line{Notef("only what changed since the last view, each part after the line that it follows")}
	next := 0 // the first line of after that has been neither shown nor passed over
	for _, hunk := range hunks {
		added := after[hunk.ReplStart:hunk.ReplEnd]
		var gone []string
		for i := hunk.Start; i < hunk.End; i++ {
			line := before[i]
			if remaining[identity(line, was[i])] < 0 && line.Words()+line.Ref != "" && line.Kind != Note && !renumbered(line, added) {
				gone = append(gone, mention(line))
			}
		}
		if len(added)+len(gone) == 0 {
			continue
		}
		from := max(next, hunk.ReplStart-1)
		if from > next {
			changes = append(changes, Notef("…"))
		}
		changes = append(changes, after[from:hunk.ReplEnd]...)
		if len(gone) > 0 {
			changes = append(changes, Notef("gone: %s", listed(gone)))
		}
		next = hunk.ReplEnd
	}
	return changes
}

// identity is the same for a control in any state.
func identity(line Line, rendered string) string {
	if line.Ref != "" {
		return line.Ref
	}
	return rendered
}

var numbers = regexp.MustCompile(`\d+`)

// renumbered reports whether one of the new lines is the old text with other numbers, and so plainly replaces it.
func renumbered(old Line, added []Line) bool {
	shape := numbers.ReplaceAllString(old.Words(), "0")
	return old.Kind == Text && len(added) <= mostListed &&
		slices.ContainsFunc(added, func(l Line) bool { return l.Kind == Text && numbers.ReplaceAllString(l.Words(), "0") == shape })
}

// mention names a line in a form that is not a live control's.
func mention(line Line) string {
	const longest = 60
	if line.Ref != "" {
		return line.Ref + " (" + Quote(line.Name, longest) + ")"
	}
	return Quote(line.Words(), longest)
}

func listed(items []string) string {
	if more := len(items) - mostListed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:mostListed], ", "), more)
	}
	return strings.Join(items, ", ")
}

// Vanished returns notes of the messages that came and went between two views, leaving out what either view shows
// and the earlier readings of a clock or a counter.
func Vanished(messages []string, before, after []Line) []Line {
	const mostNotes, longest = 3, 200
	if len(messages) == 0 {
		return nil
	}
	var shown, shapes strings.Builder
	for _, line := range before {
		shown.WriteString(line.Words() + "\n")
	}
	for _, line := range after {
		shapes.WriteString(numbers.ReplaceAllString(line.Words(), "0") + "\n")
	}
	var notes []Line
	for _, message := range slices.Backward(messages) {
		shape := numbers.ReplaceAllString(message, "0")
		if len(notes) < mostNotes && !strings.Contains(shown.String(), message) && !strings.Contains(shapes.String(), shape) {
			notes = append(notes, Notef("shown for a moment, now gone: %s", Quote(message, longest)))
			shapes.WriteString(shape + "\n")
		}
	}
	slices.Reverse(notes)
	return notes
}
