package routine

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// comparison holds today's job against the one that a routine was learnt from.
type comparison struct {
	then, now Job
	// was and is hold the inputs whose values differ.
	was, is map[string]string
	plain   bool
}

func compare(then, now Job) comparison {
	c := comparison{then: then, now: now, was: map[string]string{}, is: map[string]string{}, plain: then.plain() && now.plain()}
	for name, value := range now.Inputs {
		if then.Inputs[name] != value {
			c.was[name], c.is[name] = then.Inputs[name], value
		}
	}
	return c
}

// otherDay reports whether the date may bear on the task, and has changed.
func (c comparison) otherDay() bool {
	return !c.plain && c.then.Day.Format(time.DateOnly) != c.now.Day.Format(time.DateOnly)
}

var (
	clock = regexp.MustCompile(`(?i)(\b|T)\d{1,2}:\d\d(:\d\d(\.\d+)?)?(Z| ?[ap]m)?\b`)
	// token matches what may be an identifier: see isIdentifier.
	token = regexp.MustCompile(`(?i)\b((?:session|request|trace|token|nonce|visitor)(?: id)?\W{1,3})?([0-9a-z][0-9a-z_-]{3,})`)
	// number leaves out zero, since having none of something is not a matter of amount.
	number = regexp.MustCompile(`[\d.,]*[1-9][\d.,]*`)

	dateLayouts = []string{
		"Monday, 2 January 2006", "Monday, January 2, 2006", "Monday 2 January 2006", "Mon, 02 Jan 2006", "Mon Jan 02 2006", "2 January 2006",
		"January 2, 2006", "2 Jan 2006", "Jan 2, 2006", time.DateOnly, "2006/01/02", "02.01.2006", "02/01/2006", "01/02/2006", "1/2/2006",
	}
)

// quiet returns a function that takes the noise out of a line: the day's date, times of day and identifiers.
func quiet(day time.Time) func(string) string {
	var dates []string
	for _, layout := range dateLayouts {
		dates = append(dates, day.Format(layout), "‹today›")
	}
	today := strings.NewReplacer(dates...)
	return func(line string) string {
		if !strings.ContainsAny(line, "0123456789") {
			return line
		}
		line = clock.ReplaceAllString(today.Replace(line), "‹time›")
		return token.ReplaceAllStringFunc(line, func(match string) string {
			if parts := token.FindStringSubmatch(match); isIdentifier(parts[2], parts[1] != "") {
				return parts[1] + "‹id›"
			}
			return match
		})
	}
}

var dateLike = regexp.MustCompile(`^\d{1,4}-\d{1,2}-\d{1,4}`)

// isIdentifier reports whether a word is too long to be an amount or a name. One labelled as a session's may be short.
func isIdentifier(word string, labelled bool) bool {
	const shortest, shortestNumber = 8, 10
	hasDigit, allDigits := strings.ContainsAny(word, "0123456789"), strings.Trim(word, "0123456789") == ""
	return hasDigit && !dateLike.MatchString(word) && (labelled || len(word) >= shortestNumber || len(word) >= shortest && !allDigits)
}

// difference is what two sets of lines do not share.
type difference struct {
	gone, added []string
	// reordered says that lines which both have stand in another order. Fields and lone buttons may move freely.
	reordered bool
}

func (d difference) none() bool { return len(d.gone)+len(d.added) == 0 }

var movable = regexp.MustCompile(`^(textbox|searchbox|combobox|spinbutton|slider|checkbox|switch|button) "`)

// differ pairs each line with one that is the same but for noise, and then but for the inputs. With amounts,
// what is left is paired but for its numbers: other inputs bring other prices.
func (c comparison) differ(then, now []string, amounts bool) difference {
	type lens struct{ then, now func(string) string }
	quietThen, quietNow := quiet(c.then.Day), quiet(c.now.Day)
	blanked := lens{
		func(line string) string { return quietThen(blank(line, c.was)) },
		func(line string) string { return quietNow(blank(line, c.is)) },
	}
	lenses := []lens{{quietThen, quietNow}, blanked}
	if amounts {
		lenses = append(lenses, lens{
			func(line string) string { return number.ReplaceAllString(blanked.then(line), "#") },
			func(line string) string { return number.ReplaceAllString(blanked.now(line), "#") },
		})
	}

	partner := slices.Repeat([]int{-1}, len(then))
	taken := make([]bool, len(now))
	for _, through := range lenses {
		free := map[string][]int{}
		for j, line := range now {
			if !taken[j] {
				key := through.now(line)
				free[key] = append(free[key], j)
			}
		}
		for i, line := range then {
			if partner[i] >= 0 {
				continue
			}
			if key := through.then(line); len(free[key]) > 0 {
				partner[i], free[key] = free[key][0], free[key][1:]
				taken[partner[i]] = true
			}
		}
	}

	var d difference
	last := -1
	for i, j := range partner {
		switch {
		case j < 0:
			d.gone = append(d.gone, then[i])
		case !movable.MatchString(then[i]) || nearDetail.MatchString(then[i]):
			d.reordered, last = d.reordered || j < last, j
		}
	}
	for j, line := range now {
		if !taken[j] {
			d.added = append(d.added, line)
		}
	}
	return d
}

// amountsMayDiffer reports whether numbers on a page may follow from other inputs without bearing on the choice:
// the task asks for no judgement, and the page shows an input that has changed.
func (c comparison) amountsMayDiffer(now Sight) bool {
	return c.plain && slices.ContainsFunc(slices.Collect(maps.Values(c.is)), func(value string) bool {
		return !isShort(value) && now.mentions(value) > 0
	})
}

// isShort reports whether a value is one that a page may hold by chance.
func isShort(value string) bool {
	return len(value) < 3 || len(value) < 5 && strings.Trim(value, "0123456789.,") == ""
}

// samePage returns how a page is not what it was, and otherwise whether its lines have moved.
func (c comparison) samePage(then, now Sight) (reordered bool, doubt error) {
	if blank(then.Host, c.was) != blank(now.Host, c.is) {
		return false, fmt.Errorf("the page was on %q, and is on %q", then.Host, now.Host)
	}
	d := c.differ(then.Lines, now.Lines, c.amountsMayDiffer(now))
	if !d.none() {
		return false, fmt.Errorf("the page has changed. Gone: %.300q. New: %.300q", strings.Join(d.gone, "; "), strings.Join(d.added, "; "))
	}
	for name, was := range c.was {
		if !isShort(was) && then.mentions(was) > 0 && now.mentions(c.is[name]) == 0 {
			return false, fmt.Errorf("the page shows the old value of the input %s, and not the new", name)
		}
	}
	return d.reordered, nil
}
