package tools

import (
	"fmt"
	"slices"

	"porthole/internal/loose"
	"porthole/internal/text"
)

// Selection is a set of tools, in the order of their names.
type Selection []*Tool

// Find returns the tool of that name, whatever its letter case, "_" or "-".
func (s Selection) Find(name string) (*Tool, error) {
	if i := slices.IndexFunc(s, func(tool *Tool) bool { return tool.AnswersTo(name) }); i >= 0 {
		return s[i], nil
	}
	if len(s) == 0 {
		return nil, fmt.Errorf("there is no tool %.80q here", name)
	}
	return nil, fmt.Errorf("there is no tool %.80q here; the nearest is %q", name, text.Nearest(name, s.Names(), 1)[0])
}

// Has reports whether the named tool is selected.
func (s Selection) Has(name string) bool { return slices.Contains(s.Names(), name) }

// Names lists the tools' names.
func (s Selection) Names() []string {
	names := make([]string, len(s))
	for i, tool := range s {
		names[i] = tool.Name
	}
	return names
}

// AnswersTo reports whether a name is the tool's, whatever its letter case, "_" or "-".
func (t *Tool) AnswersTo(name string) bool { return loose.Fold(name) == loose.Fold(t.Name) }

// WithRefs returns the selection with sessionRef in the schema of browser-tabs, by which a guest reaches a shared tab.
func (s Selection) WithRefs() Selection {
	s = slices.Clone(s)
	for i, tool := range s {
		if tool.Name == "browser-tabs" && tool.Schema.Properties["sessionRef"] == nil {
			s[i] = tool.WithRefs()
		}
	}
	return s
}
