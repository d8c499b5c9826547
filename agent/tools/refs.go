package tools

import (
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

// withRefs returns the tool with a schema that shows refArgs.
func (t *Tool) withRefs() *Tool {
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
	return refs, rest, DecodeArguments(t.Name, t.withRefs().Schema, written, &refs)
}

var numberedRef = regexp.MustCompile(`(?i)^@?(?:session|browser|tab|[sbt])?[ _#-]*(\d+)$`)

// refNumber reads 2, "tab 2" or "session-2". It is 0 for anything else.
func refNumber(ref string) int {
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
	active, err := c.front(ctx)
	if err != nil {
		return err
	}
	open := c.openTabs(active.Browser())
	i := slices.IndexFunc(open, func(tab *sandbox.Tab) bool { return tab.Number() == refNumber(refs.Tab) })
	switch {
	case i < 0:
		return &Error{Code: CodeArguments, Message: "give tabRef the number of an open tab:\n" + listTabs(c, active)}
	case open[i] == active:
		return nil
	}
	return open[i].Activate(ctx)
}

// choose makes the browser with a number or a name the current one.
func (s *Session) choose(ctx context.Context, ref string) error {
	if s.Current() == nil && refNumber(ref) == 1 {
		_, err := s.Browser(ctx)
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.held, func(h *holding) bool { return h.number == refNumber(ref) || strings.EqualFold(h.name, ref) })
	if i < 0 {
		return &Error{Code: CodeArguments, Message: fmt.Sprintf("there is no browser with sessionRef %.80q; those open are %v", ref, s.held)}
	}
	chosen := s.held[i]
	s.held = append(slices.Delete(s.held, i, i+1), chosen)
	return nil
}
