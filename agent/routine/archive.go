package routine

import (
	"slices"
	"time"
)

// A lens shows a line without what may differ.
type lens func(string) string

// newLenses returns those for one day's lines. They leave out ever more: nothing, noise, the inputs, and amounts.
func newLenses(day time.Time, inputs map[string]string) []lens {
	m := newMuffler(day)
	blanked := remembering(func(line string) string { return m.quiet(placeholder.ReplaceAllString(blank(line, inputs), "#")) })
	return []lens{
		func(line string) string { return line }, remembering(m.quiet), blanked,
		remembering(func(line string) string { return withoutAmounts(blanked(line)) }),
	}
}

// lensCount is how many of them are used, by whether amounts may differ: other inputs bring other prices.
func lensCount(amounts bool) int {
	if amounts {
		return 4
	}
	return 3
}

// remembering returns a lens that works each line out once.
func remembering(through lens) lens {
	known := map[string]string{}
	return func(line string) string {
		shown, ok := known[line]
		if !ok {
			shown = through(line)
			known[line] = shown
		}
		return shown
	}
}

// An archive holds each line that a run's pages have had, so that a step costs the same however many came before it.
type archive struct {
	lenses []lens
	// lines are in the order of their turns, and open are those that the other run has yet to match.
	lines, open []archived
	// first gives, for each lens, the turn at which a line was first seen through it. It covers the first indexed lines.
	first   []map[string]int
	indexed []int
}

type archived struct {
	line string
	turn int
}

func newArchive(lenses []lens) *archive {
	a := &archive{lenses: lenses, indexed: make([]int, len(lenses))}
	for range lenses {
		a.first = append(a.first, map[string]int{})
	}
	return a
}

// add takes the lines of the latest turn.
func (a *archive) add(turn int, lines []string) {
	for _, line := range lines {
		if !a.has(0, line, turn) {
			a.lines, a.open = append(a.lines, archived{line, turn}), append(a.open, archived{line, turn})
		}
	}
}

// has reports whether some line up to a turn looks like this through a lens.
func (a *archive) has(through int, shown string, turn int) bool {
	first := a.first[through]
	for _, each := range a.lines[a.indexed[through]:] {
		key := a.lenses[through](each.line)
		if _, known := first[key]; !known {
			first[key] = each.turn
		}
	}
	a.indexed[through] = len(a.lines)
	seen, known := first[shown]
	return known && seen <= turn
}

// unmatched returns the lines up to a turn that another archive lacks up to its own, through each of so many lenses.
// If final, those that it has are not looked at again.
func (a *archive) unmatched(turn int, other *archive, otherTurn, lenses int, final bool) (lines []string) {
	due, _ := slices.BinarySearchFunc(a.open, turn+1, func(each archived, turn int) int { return each.turn - turn })
	left := slices.DeleteFunc(slices.Clone(a.open[:due]), func(each archived) bool {
		for through := range lenses {
			if other.has(through, a.lenses[through](each.line), otherTurn) {
				return true
			}
		}
		return false
	})
	if final {
		a.open = a.open[due-len(left):]
		copy(a.open, left)
	}
	for _, each := range left {
		lines = append(lines, each.line)
	}
	return lines
}
