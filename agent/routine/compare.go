package routine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"porthole/sandbox/outline"
)

// comparison holds today's job against the one that a routine was learnt from.
type comparison struct {
	then, now Job
	// was and is hold the inputs whose values differ, and either holds both values of each.
	was, is, either map[string]string
	plain           bool
	// otherDay says that the date has changed, and may bear on the task.
	otherDay bool
	// thatDay and today are the lenses for each day's lines.
	thatDay, today []lens
}

func compare(then, now Job) comparison {
	c := comparison{
		then: then, now: now, was: map[string]string{}, is: map[string]string{}, either: map[string]string{},
		plain:    then.plain() && now.plain(),
		otherDay: now.dated() && then.Day.Format(time.DateOnly) != now.Day.Format(time.DateOnly),
	}
	for name, value := range now.Inputs {
		if was := then.Inputs[name]; was != value {
			c.was[name], c.is[name] = was, value
			c.either["was."+name], c.either["is."+name] = was, value
		}
	}
	c.thatDay, c.today = newLenses(then.Day, c.either), newLenses(now.Day, c.either)
	return c
}

// difference is what two sets of lines do not share.
type difference struct {
	gone, added []string
	// moved says that lines which both have stand in another order, and reordered that they are more than
	// fields and lone buttons, whose order means nothing.
	moved, reordered bool
}

func (d difference) none() bool { return len(d.gone)+len(d.added) == 0 }

var (
	// movable are the roles of fields and buttons, whose places mean nothing.
	movable = []string{"textbox", "searchbox", "combobox", "spinbutton", "slider", "checkbox", "switch", "button"}
	// chosen are those of the controls that seem to change places when another input picks another of them.
	chosen = []string{"radio", "option", "tab"}
)

// differ pairs each line with one that is the same, through the first lens that finds one.
func (c comparison) differ(then, now []string, amounts bool) (d difference) {
	partner, taken := slices.Repeat([]int{-1}, len(then)), make([]bool, len(now))
	for through := range lensCount(amounts) {
		free := map[string][]int{}
		for j, line := range now {
			if !taken[j] {
				key := c.today[through](line)
				free[key] = append(free[key], j)
			}
		}
		for i, line := range then {
			if partner[i] >= 0 {
				continue
			}
			if key := c.thatDay[through](line); len(free[key]) > 0 {
				partner[i], free[key] = free[key][0], free[key][1:]
				taken[partner[i]] = true
			}
		}
	}

	last, lastFixed := -1, -1
	for i, j := range partner {
		if j < 0 {
			d.gone = append(d.gone, then[i])
			continue
		}
		d.moved, last = d.moved || j < last, j
		line := outline.Read(then[i])
		free := slices.Contains(movable, line.Role) && line.Near == "" || slices.Contains(chosen, line.Role) && blank(then[i], c.either) != then[i]
		if !free {
			d.reordered, lastFixed = d.reordered || j < lastFixed, j
		}
	}
	for j, line := range now {
		if !taken[j] {
			d.added = append(d.added, line)
		}
	}
	return d
}

// isShort reports whether a value is one that a page may hold by chance.
func isShort(value string) bool { return len(value) < 3 }

// stale reports whether lines that showed an input's old value lack its new one.
func (c comparison) stale(input string, then, now []string) bool {
	return !isShort(c.was[input]) && mentions(then, c.was[input]) && !mentions(now, c.is[input])
}

func mentions(lines []string, value string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return blank(line, map[string]string{"": value}) != line })
}

// samePage returns how a known turn's page is not what it was, and otherwise how its lines have moved.
func (p *Pilot) samePage(at int, now Sight) (d difference, doubt error) {
	then := p.known.Turns[at].Seen
	if blank(then.Host, p.was) != blank(now.Host, p.is) && then.Host != now.Host {
		return d, fmt.Errorf("the page was on %q, and is on %q", then.Host, now.Host)
	}
	if d = p.differ(then.Lines, now.Lines, p.amountsMayDiffer(at)); !d.none() {
		return d, fmt.Errorf("the page has changed. Gone: %.300q. New: %.300q", strings.Join(d.gone, "; "), strings.Join(d.added, "; "))
	}
	for input, use := range p.uses {
		if use.turn >= at {
			continue
		}
		// What a page said before the input was used, it said by chance.
		echoes := slices.DeleteFunc(slices.Clone(then.Lines), func(line string) bool { return p.knownLines.has(0, line, use.turn) })
		if p.stale(input, echoes, now.Lines) {
			return d, fmt.Errorf("the page shows the old value of the input %s, and not the new", input)
		}
	}
	return d, nil
}

// amountsMayDiffer reports whether the numbers at a known turn may follow from other inputs without bearing on
// the choice: the task asks for no judgement, and an input that has changed was used before.
func (p *Pilot) amountsMayDiffer(at int) bool {
	for _, use := range p.uses {
		if use.turn < at {
			return p.plain
		}
	}
	return false
}

// sameContext reports whether an element stands among the same words as before, in any order.
func (c comparison) sameContext(then, now string, amounts bool) bool {
	for input := range c.was {
		if c.stale(input, []string{then}, []string{now}) {
			return false
		}
	}
	sorted := func(s string) []string { return []string{strings.Join(slices.Sorted(strings.FieldsSeq(s)), " ")} }
	return c.differ([]string{then}, []string{now}, amounts).none() || c.differ(sorted(then), sorted(now), amounts).none()
}

// earlier returns how the pages up to a known turn differ from today's: a choice can rest on what was read long ago.
// Each line may stand for any number of the other day's, since pages may have been seen more or less often.
func (p *Pilot) earlier(at int) difference {
	// No later question is about a turn before the next, so what is matched by then stays matched.
	lenses, final := lensCount(p.amountsMayDiffer(at)), at == p.next
	return difference{
		gone:  p.knownLines.unmatched(at, p.todaysLines, len(p.turns), lenses, final),
		added: p.todaysLines.unmatched(len(p.turns), p.knownLines, at, lenses, final),
	}
}
