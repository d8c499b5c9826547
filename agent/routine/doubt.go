package routine

import (
	"regexp"
	"slices"
	"strings"
)

// find returns the reference of the one control in a sight that a target describes today.
func (c comparison) find(target Target, then, now Sight) (ref string, ok bool) {
	name, near := blank(target.Name, c.was), blank(target.Near, c.was)
	if slices.ContainsFunc(Placeholders(name+near), func(input string) bool { return isShort(c.was[input]) }) || c.ambiguous(name+near) {
		return "", false
	}
	matches := slices.DeleteFunc(slices.Clone(now.controls), func(found control) bool {
		return found.Role != target.Role || found.Frame != target.Frame || blank(found.Name, c.is) != name ||
			target.Twins > 1 && blank(found.Near, c.is) != near
	})
	if len(matches) != 1 {
		return "", false
	}
	// A code or a time that is noise elsewhere is not where it points at the target.
	pointed := name == target.Name && quiet(c.then.Day)(name) != name
	return matches[0].ref, !pointed || then.mentions(name) == now.mentions(name)
}

// sameContext reports whether an element stands among the same words as before, in any order.
func (c comparison) sameContext(call Call, context string, now Sight) bool {
	sorted := func(s string) []string { return []string{strings.Join(slices.Sorted(strings.FieldsSeq(s)), " ")} }
	amounts := c.amountsMayDiffer(now)
	return c.differ([]string{call.Context}, []string{context}, amounts).none() ||
		c.differ(sorted(call.Context), sorted(context), amounts).none()
}

// consent matches the boxes that a form wants ticked whatever else it holds.
var consent = regexp.MustCompile(`(?i)\b(agree|accept|terms|consent)\b`)

// named reports whether the task says which of its rivals a choice is, by an input or by a word that none of them has.
func (c comparison) named(choice string, rivals []string) bool {
	if blank(choice, c.then.Inputs) != choice {
		return !slices.ContainsFunc(rivals, func(rival string) bool {
			return slices.Equal(Placeholders(blank(rival, c.then.Inputs)), Placeholders(blank(choice, c.then.Inputs)))
		})
	}
	task, others := words(placeholder.ReplaceAllString(c.then.Template, " ")), words(strings.Join(rivals, " "))
	return slices.ContainsFunc(words(choice), func(word string) bool {
		const shortestWord = 4
		return (len(word) >= shortestWord || len(words(choice)) == 1) && slices.Contains(task, word) && !slices.Contains(others, word)
	})
}

// picks reports whether a call chose among alternatives on grounds that the task does not spell out.
// A link is such a choice only where the order of things, or the day, is in question: most are just the way on.
func (c comparison) picks(call Call) (pick, link bool) {
	if option, _ := call.Arguments["value"].(string); call.action() == "selectoption" {
		_, given := c.text(option)
		return !given, false
	}
	target, ok := call.Targets["target"]
	if !ok || call.Reads || c.named(target.Name+" "+target.Near, target.Rivals) {
		return false, false
	}
	if target.Role == "checkbox" && consent.MatchString(target.Name) {
		return false, false
	}
	return len(target.Rivals) > 0 || slices.Contains(choices, target.Role), target.Role == "link"
}

// doubts reports whether the model might now choose otherwise, though the page is the same.
// earlier is how the pages before this one differed: a choice can rest on what was read long ago.
func (c comparison) doubts(call Call, reordered bool, earlier difference) bool {
	pick, link := c.picks(call)
	target := call.Targets["target"]
	told := slices.DeleteFunc(slices.Concat(earlier.gone, earlier.added), func(line string) bool { return movable.MatchString(line) })
	_, enters := call.Arguments["value"]
	switch {
	case reordered && (pick || link || !c.plain):
		return true
	case pick && (len(c.was) > 0 || c.otherDay() || !earlier.none()):
		return true
	case link && c.otherDay() && strings.ContainsAny(target.Name, "0123456789"):
		return true
	case len(told) == 0 || !call.Wrote || enters && call.action() != "press":
		return false
	default:
		news := words(strings.Join(told, " "))
		return !c.plain || slices.ContainsFunc(words(target.Name), func(word string) bool { return len(word) > 3 && slices.Contains(news, word) })
	}
}

// repeats reports whether a write would be one more of its kind than the routine had made by then.
// learnt are the routine's writes before it, and done today's.
func (c comparison) repeats(call Call, learnt, done []Call) bool {
	count := func(calls []Call, alike func(Call) bool) (n int) {
		for _, other := range calls {
			if alike(other) {
				n++
			}
		}
		return n
	}
	deed := func(call Call, inputs map[string]string) string {
		return call.Tool + " " + call.action() + " " + blank(call.Targets["target"].String(), inputs)
	}
	for _, request := range call.Sent {
		sends := func(inputs map[string]string) func(Call) bool {
			return func(other Call) bool {
				return slices.ContainsFunc(other.Sent, func(sent string) bool { return blank(sent, inputs) == blank(request, c.was) })
			}
		}
		if count(done, sends(c.is)) > count(learnt, sends(c.was)) {
			return true
		}
	}
	does := func(inputs map[string]string) func(Call) bool {
		return func(other Call) bool { return deed(other, inputs) == deed(call, c.was) }
	}
	return call.Wrote && count(done, does(c.is)) > count(learnt, does(c.was))
}
