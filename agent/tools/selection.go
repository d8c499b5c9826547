package tools

import (
	"fmt"
	"slices"

	"porthole/internal/loose"
	"porthole/internal/text"
)

// Selection is a set of tools, in the catalogue's order.
type Selection []*Tool

// Offer is what bears on a selection besides its names.
type Offer struct {
	Vision bool // the model sees pictures
	Files  bool // there are files to upload
	// Allowed names the Operator tools that the server permits.
	Allowed []string
}

// Select returns the named tools and those that come with them.
// No names, or "default" among them, stands for the default set.
func Select(names []string, offer Offer) (Selection, error) {
	if len(names) == 0 {
		names = []string{"default"}
	}
	wanted := map[string]bool{"browser-screenshot": offer.Vision, "browser-attach": offer.Files}
	withDefaults := false
	for _, name := range names {
		switch loose.Fold(name) {
		case "default":
			withDefaults = true
			continue
		case "finish", "ask": // the agent offers these itself
			continue
		}
		tool, err := Selection(catalogue).Find(name)
		if err != nil {
			return nil, err
		}
		if tool.Is(Operator) && !slices.ContainsFunc(offer.Allowed, tool.answersTo) {
			return nil, fmt.Errorf("%s reaches outside the sandbox: start the server with --allow-tools %[1]s", tool.Name)
		}
		wanted[tool.Name] = true
	}
	if withDefaults || wanted["browser-interact"] {
		wanted["browser-dialog"] = true
	}
	selected := slices.DeleteFunc(All(), func(tool *Tool) bool {
		return !wanted[tool.Name] && (!withDefaults || !tool.Is(Default))
	})
	// Every tool takes sessionRef and tabRef, but they are worth their tokens only where there can be several browsers.
	if slices.ContainsFunc(selected, func(tool *Tool) bool { return tool.opens }) {
		for i, tool := range selected {
			selected[i] = tool.withRefs()
		}
	}
	return selected, nil
}

// Find returns the tool of that name, whatever its letter case, "_" or "-".
func (s Selection) Find(name string) (*Tool, error) {
	if i := slices.IndexFunc(s, func(tool *Tool) bool { return tool.answersTo(name) }); i >= 0 {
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

func (t *Tool) answersTo(name string) bool { return loose.Fold(name) == loose.Fold(t.Name) }
