package routine

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"porthole/internal/loose"
)

var (
	// keys matches the values of press, scroll and the like, which are not text for a page.
	keys = regexp.MustCompile(`^((\pL{2,}\+)+\w+|\pL{2,})( (\pL{2,}))*$`)
	// typing are the actions whose value goes into the page as text.
	typing = []string{"fill", "type", "selectoption", "accept"}
)

func (c Call) action() string {
	action, _ := c.Arguments["action"].(string)
	return loose.Fold(action)
}

// arguments returns a call's arguments for today's inputs, if the task gives them all. find gives a target's reference.
func (c comparison) arguments(call Call, find func(Target) (string, bool)) (map[string]any, bool) {
	if call.Opaque {
		return nil, false
	}
	arguments := map[string]any{}
	maps.Copy(arguments, call.Arguments)
	for name, value := range call.Arguments {
		written, isText := value.(string)
		target, isTarget := call.Targets[name]
		ok := true
		switch {
		case isTarget:
			arguments[name], ok = find(target)
		case name == "action", name == "target", value == nil:
		case name == "url":
			arguments[name], ok = c.address(written)
		case call.Reads && isText:
			arguments[name] = Fill(blank(written, c.was), c.is)
		case call.Tool == "browser-interact" && !slices.Contains(typing, call.action()):
			ok = !isText || written == "" || keys.MatchString(written)
		case isText:
			arguments[name], ok = c.text(written)
			// An option that the task does not name is a pick, which is judged as one.
			if !ok && call.action() == "selectoption" {
				arguments[name], ok = written, true
			}
		case name == "files":
			ok = len(c.was) == 0
		}
		if !ok {
			return nil, false
		}
	}
	return arguments, true
}

// text returns what to type today in place of what was typed. That is known only if it was the task's own words,
// inputs and secrets: anything else the model read from a page or worked out.
func (c comparison) text(typed string) (string, bool) {
	template := blankTyped(typed, c.then.Inputs)
	onlyPlaceholders := len(words(placeholder.ReplaceAllString(template, ""))) == 0
	inTask := mentions([]string{c.then.wording()}, template)
	return Fill(template, c.now.Inputs), (onlyPlaceholders || inTask) && !c.ambiguous(template)
}

// ambiguous reports whether a changed input in a template could as well have been another input, or the task's own words.
func (c comparison) ambiguous(template string) bool {
	for _, name := range Placeholders(template) {
		was, isInput := c.then.Inputs[name]
		if _, changed := c.was[name]; changed && mentions([]string{anyOrigin.ReplaceAllString(c.then.own(), " ")}, was) {
			return true
		}
		for other, value := range c.then.Inputs {
			if isInput && strings.EqualFold(value, was) && c.now.Inputs[other] != c.now.Inputs[name] {
				return true
			}
		}
	}
	return false
}

var anyOrigin = regexp.MustCompile(`https?://[^/?#\s]+`)

// splitOrigin parts an address after its host, if the task itself gives that: a short input may be in it by chance.
func (c comparison) splitOrigin(address string) (origin, rest string) {
	if origin = anyOrigin.FindString(address); strings.Contains(c.then.Template, origin) {
		return origin, strings.TrimPrefix(address, origin)
	}
	return "", address
}

func unescape(address string) string {
	if plain, err := url.QueryUnescape(address); err == nil {
		return plain
	}
	return address
}

// address is text for a URL, in which an input may have been escaped.
func (c comparison) address(typed string) (string, bool) {
	escape := func(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }
	if strings.TrimSuffix(typed, "/") == strings.TrimSuffix(c.then.Start, "/") {
		return c.now.Start, true
	}
	origin, rest := c.splitOrigin(typed)
	for _, spelling := range []string{rest, unescape(rest)} {
		filled := blankTyped(spelling, c.then.Inputs)
		switch template := origin + filled; {
		case template == "" || !strings.Contains(c.then.wording(), strings.TrimSuffix(template, "/")):
		case c.ambiguous(filled):
		case len(Placeholders(template)) == 0:
			return typed, true
		case strings.HasPrefix(template, "{{"): // the input is the address, or its beginning
			return Fill(template, c.now.Inputs), true
		default:
			return fillWith(template, c.now.Inputs, escape), true
		}
	}
	return "", false
}

// use is how a routine used an input that has changed.
type use struct {
	// turn is the first that used it: -1 for the start URL.
	turn int
	// weighed says that a condition in the task may turn on it: it is an amount, or it names a control.
	weighed bool
}

var (
	amount = regexp.MustCompile(`^\PL*\d\PL*\pL{0,3}$`)
	// label matches the names of inputs whose digits are not an amount.
	label = regexp.MustCompile(`(?i)zip|post|phone|tel|mobile|code|pin`)
)

// usesIn returns the changed inputs that a routine used as they stood. One that it did not, such as "yes" for a
// box to tick, was read by the model, and any step may rest on it.
func (c comparison) usesIn(r *Routine) map[string]use {
	uses := map[string]use{}
	note := func(at int, written string, names bool) {
		for _, input := range Placeholders(blank(written, c.was)) {
			if _, changed := c.was[input]; !changed {
				continue
			}
			first, known := uses[input]
			if !known {
				first = use{at, amount.MatchString(c.was[input]) && !label.MatchString(input)}
			}
			uses[input] = use{first.turn, first.weighed || names}
		}
	}
	for input, was := range c.was {
		if c.then.Start != c.now.Start && mentions([]string{unescape(c.then.Start)}, was) && mentions([]string{unescape(c.now.Start)}, c.is[input]) {
			note(-1, was, false)
		}
	}
	for at, turn := range r.Turns {
		for _, call := range turn.Calls {
			for name, value := range call.Arguments {
				written, _ := value.(string)
				switch target, aimed := call.Targets[name]; {
				case aimed:
					note(at, target.Name+" "+target.Near, true)
				case name == "url":
					_, rest := c.splitOrigin(written)
					note(at, unescape(rest), false)
				case name != "action" && name != "target":
					note(at, written, false)
				}
			}
		}
	}
	return uses
}
