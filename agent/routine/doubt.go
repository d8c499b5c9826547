package routine

import (
	"regexp"
	"slices"
	"strings"

	"porthole/sandbox/outline"
)

// find returns the reference of the one control in a sight that a target describes today.
func (c comparison) find(target Target, now Sight) (ref string, ok bool) {
	describe := func(t Target, inputs map[string]string) string {
		if target.Twins == 1 {
			t.Near = ""
		}
		return blank(t.Name+"\n"+t.Near, inputs)
	}
	wanted := describe(target, c.was)
	inputs := slices.DeleteFunc(Placeholders(wanted), func(input string) bool { return c.was[input] == "" })
	byChance := slices.ContainsFunc(inputs, func(input string) bool { return isShort(c.was[input]) && amount.MatchString(c.was[input]) })
	if byChance && len(target.Rivals) > 0 || c.ambiguous(wanted) {
		return "", false
	}
	// Amounts and noise in a name may differ where they are not what tells it from its rivals.
	forms := []func(string) string{strings.Clone}
	if len(target.Rivals) == 0 || len(inputs) > 0 {
		forms = append(forms, shape)
	}
	for _, form := range forms {
		matches := slices.DeleteFunc(slices.Clone(now.controls), func(found control) bool {
			return found.Role != target.Role || found.Frame != target.Frame || form(describe(found.Target, c.is)) != form(wanted)
		})
		if len(matches) > 0 {
			return matches[0].ref, len(matches) == 1
		}
	}
	return "", false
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
	task, others := words(c.then.own()), words(strings.Join(rivals, " "))
	return slices.ContainsFunc(words(choice), func(word string) bool {
		return telling(word, words(choice)) && slices.Contains(task, word) && !slices.Contains(others, word)
	})
}

// picks reports whether a call chose among alternatives on grounds that the task does not spell out.
// A link is such a choice only where the order of things is in question: most are just the way on.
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

// grounds is what has changed around a known turn, though its page is the same.
type grounds struct {
	// shifted says that this page's lines stand in another order, or that noise which may be data differs.
	// shiftedBefore says so of any page of the run.
	shifted, shiftedBefore bool
	earlier                difference
	// weighed says that a condition in the task may turn on the day, or on an input that has been used.
	weighed bool
	// commits says that the turn is the one that makes the job final.
	commits bool
}

// grounds gathers them for a known turn, whose page differs from today's as page says.
func (p *Pilot) grounds(at int, now Sight, page difference) grounds {
	// A plain errand may follow a link past telling noise, but not make a pick.
	noisy := noiseTells(p.then.own(), p.known.Turns[at].Seen.Lines, now.Lines)
	p.shifted = p.shifted || page.reordered || noisy
	g := grounds{
		shifted: page.reordered || noisy && !p.plain, shiftedBefore: p.shifted,
		earlier: p.earlier(at), weighed: p.otherDay, commits: at == p.known.commit(),
	}
	for _, use := range p.uses {
		g.weighed = g.weighed || use.weighed && use.turn <= at
	}
	return g
}

// doubts reports whether the model might now choose otherwise.
func (c comparison) doubts(call Call, g grounds) bool {
	pick, link := c.picks(call)
	switch {
	case call.Reads:
		return false
	case pick && (len(c.was) > 0 || c.otherDay || g.shiftedBefore || !g.earlier.none()):
		return true
	case g.shifted && (link || !c.plain):
		return true
	case !c.plain && (g.commits || call.sends()) && (g.weighed || g.shiftedBefore):
		return true
	default:
		return call.Wrote && c.heeds(call, g)
	}
}

// heeds reports whether a write may rest on something that an earlier page said, or no longer says.
func (c comparison) heeds(call Call, g grounds) bool {
	news := slices.DeleteFunc(slices.Concat(g.earlier.gone, g.earlier.added), func(line string) bool { return slices.Contains(movable, outline.Read(line).Role) })
	if len(news) == 0 {
		return false
	}
	if typed, _ := call.Arguments["value"].(string); slices.Contains(typing, call.action()) && typed != "" {
		given := len(Placeholders(blankTyped(typed, c.then.Inputs))) > 0
		return !given && !c.plain || (!given || isShort(typed)) && mentions(g.earlier.gone, typed)
	}
	name := words(call.Targets["target"].Name)
	return !c.plain ||
		g.commits && slices.ContainsFunc(news, func(line string) bool { return outline.Read(line).Role != "link" }) ||
		slices.ContainsFunc(name, func(word string) bool { return telling(word, name) && mentions(news, word) })
}

// telling reports whether a word of a name is more than a "the" or a "to".
func telling(word string, name []string) bool { return len(word) > 3 || len(name) == 1 }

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
