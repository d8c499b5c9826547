package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"porthole/internal/loose"
	"porthole/sandbox"
)

// refArgs are what every tool takes besides its own arguments. They choose the browser and the tab that it acts on,
// which stay in front afterwards, since the view that follows and its references are theirs.
type refArgs struct {
	Session string `json:"sessionRef,omitzero" jsonschema:"a browser's number or name"`
	Tab     string `json:"tabRef,omitzero" jsonschema:"a tab's number"`
}

// addTo sets those that were given among a call's arguments.
func (r refArgs) addTo(arguments map[string]any) {
	for name, ref := range map[string]string{"sessionRef": r.Session, "tabRef": r.Tab} {
		if ref != "" {
			arguments[name] = ref
		}
	}
}

// WithRefs returns the tool with a schema that shows sessionRef and tabRef.
func (t *Tool) WithRefs() *Tool {
	refs, shown, schema := loose.Schema[refArgs](), *t, *t.Schema
	schema.Properties, schema.PropertyOrder = maps.Clone(schema.Properties), slices.Clone(schema.PropertyOrder)
	for _, name := range refs.PropertyOrder {
		if t.takesRef(name) {
			schema.Properties[name], schema.PropertyOrder = refs.Properties[name], append(schema.PropertyOrder, name)
		}
	}
	shown.Schema = &schema
	return &shown
}

// takesRef reports whether an argument is one of refArgs. A tool with a tab of its own reads tabRef as that.
func (t *Tool) takesRef(name string) bool {
	return loose.Fold(name) == "sessionref" || loose.Fold(name) == "tabref" && t.Schema.Properties["tab"] == nil
}

// splitRefs takes refArgs out of a call's arguments.
func (t *Tool) splitRefs(arguments []byte) (refs refArgs, rest []byte, err error) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(arguments, &members) // the tool's own decoding says what is wrong
	given := maps.Clone(members)
	maps.DeleteFunc(given, func(name string, _ json.RawMessage) bool { return !t.takesRef(name) })
	if len(given) == 0 {
		return refs, arguments, nil
	}
	maps.DeleteFunc(members, func(name string, _ json.RawMessage) bool { return t.takesRef(name) })
	rest, _ = json.Marshal(members) // both were just read from JSON
	written, _ := json.Marshal(given)
	return refs, rest, DecodeArguments(t.Name, t.WithRefs().Schema, written, &refs)
}

var numberedRef = regexp.MustCompile(`(?i)^@?(?:session|browser|tab|[sbt])?[ _#-]*(\d+)$`)

// RefNumber reads 2, "tab 2" or "session-2". It is 0 for anything else.
func RefNumber(ref string) int {
	number, _ := strconv.Atoi(numberedRef.ReplaceAllString(strings.TrimSpace(ref), "$1"))
	return number
}

// turnTo brings the browser and the tab that refs name to the front.
func (c *Call) turnTo(ctx context.Context, refs refArgs) error {
	if refs.Session != "" {
		if err := c.choose(ctx, refs.Session); err != nil {
			return err
		}
	}
	if refs.Tab == "" {
		return nil
	}
	active, err := c.Front(ctx)
	if err != nil {
		return err
	}
	open := c.OpenTabs(active.Browser())
	i := slices.IndexFunc(open, func(tab *sandbox.Tab) bool { return tab.Number() == RefNumber(refs.Tab) })
	switch {
	case i < 0:
		return BadArguments("give tabRef the number of an open tab:\n%s", c.ListTabs(active))
	case open[i] == active:
		return nil
	}
	return open[i].Activate(ctx)
}

// choose makes the browser with a number or a name the current one.
func (s *Session) choose(ctx context.Context, ref string) error {
	if s.Current() == nil && RefNumber(ref) == 1 {
		_, err := s.Browser(ctx)
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.held, func(h *Held) bool { return h.Number == RefNumber(ref) || strings.EqualFold(h.Name, ref) })
	if i < 0 {
		return BadArguments("there is no browser with sessionRef %.80q; those open are %v", ref, s.held)
	}
	s.bringForward(i)
	return nil
}

// Front returns the active tab even if it is switched off, for a call that only goes from there to another.
func (c *Call) Front(ctx context.Context) (*sandbox.Tab, error) {
	browser, err := c.Browser(ctx)
	if err != nil {
		return nil, err
	}
	return browser.Tab(ctx)
}

// ListTabs returns a line for each tab that the Session may know of.
func (c *Call) ListTabs(active *sandbox.Tab) string {
	const longest = 200
	var lines []string
	for _, browser := range slices.Backward(c.Browsers()) {
		for _, tab := range c.OpenTabs(browser) {
			line := fmt.Sprintf("tab %d %q %s", tab.Number(), c.Line(tab.Title(), longest), c.Line(tab.URL(), longest))
			if held := c.Held(browser); held != nil && browser != active.Browser() {
				line += fmt.Sprintf(" (with sessionRef %d)", held.Number)
			} else if tab == active {
				line += " (active)"
			}
			lines = append(lines, line)
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "No tab is open to you.")
}
