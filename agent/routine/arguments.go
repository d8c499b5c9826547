package routine

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// keys matches the values of press, scroll and the like, which are not text for a page.
	keys = regexp.MustCompile(`^((\pL{2,}\+)+\w+|\pL{2,})( (\pL{2,}))*$`)
	// typing are the actions whose value goes into the page as text.
	typing = []string{"fill", "type", "selectoption", "accept"}
)

func (c Call) action() string {
	action, _ := c.Arguments["action"].(string)
	return strings.ToLower(action)
}

// arguments returns a call's arguments for today's inputs, if the task gives them all. find gives a target's reference.
func (c comparison) arguments(call Call, find func(Target) (string, bool)) (map[string]any, bool) {
	if call.Opaque {
		return nil, false
	}
	arguments := maps.Clone(call.Arguments)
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
			arguments[name] = c.today(written)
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

// today returns a text from the learnt run with today's inputs in it.
func (c comparison) today(s string) string { return Fill(blank(s, c.was), c.is) }

// text returns what to type today in place of what was typed. That is known only if it was the task's own words,
// inputs and secrets: anything else the model read from a page or worked out.
func (c comparison) text(typed string) (string, bool) {
	template := substitute(typed, c.then.Inputs, func(a, b string) bool { return a == b })
	task := placeholder.ReplaceAllString(c.then.Template, "{{$1$2}}")
	onlyPlaceholders := len(words(placeholder.ReplaceAllString(template, ""))) == 0
	inTask := substitute(task, map[string]string{"": template}, func(a, b string) bool { return a == b }) != task
	return Fill(template, c.now.Inputs), (onlyPlaceholders || inTask) && !c.ambiguous(template)
}

// ambiguous reports whether a changed input in a template could as well have been another input, or the task's own words.
func (c comparison) ambiguous(template string) bool {
	own := placeholder.ReplaceAllString(c.then.Template, " ")
	for _, name := range Placeholders(template) {
		was, isInput := c.then.Inputs[name]
		if _, changed := c.was[name]; changed && blank(own, map[string]string{name: was}) != own {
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

// address is text for a URL, in which an input may have been escaped.
func (c comparison) address(typed string) (string, bool) {
	escape := func(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }
	task := placeholder.ReplaceAllString(c.then.Template, "{{$1$2}}")
	unescaped, _ := url.QueryUnescape(typed)
	for _, spelling := range []string{typed, unescaped} {
		template := substitute(spelling, c.then.Inputs, func(a, b string) bool { return a == b })
		switch {
		case template == "" || !strings.Contains(task, strings.TrimSuffix(template, "/")) || c.ambiguous(template):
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

// inputsAreUsed reports whether each changed input was used as it stood. One that was not, such as "yes" for a
// box to tick, was read by the model, and any step may rest on it.
func (c comparison) inputsAreUsed(r *Routine) bool {
	var used []string
	for _, turn := range r.Turns {
		for _, call := range turn.Calls {
			for name, value := range call.Arguments {
				written, _ := value.(string)
				if target, ok := call.Targets[name]; ok {
					written = target.Name + " " + target.Near
				} else if unescaped, err := url.QueryUnescape(written); err == nil && name == "url" {
					written = unescaped
				}
				if name != "action" {
					used = append(used, Placeholders(blank(written, c.was))...)
				}
			}
		}
	}
	for name := range c.was {
		if !slices.Contains(used, name) {
			return false
		}
	}
	return true
}
