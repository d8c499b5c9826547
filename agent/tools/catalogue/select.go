package catalogue

import (
	"fmt"
	"slices"

	"porthole/agent/tools"
	"porthole/internal/loose"
)

// Offer is what bears on a selection besides its names.
type Offer struct {
	Vision bool // the model sees pictures
	Files  bool // there are files to upload
	// Allowed names the Operator tools that the server permits.
	Allowed []string
}

// Select returns the named tools and those that come with them.
// No names, or "default" among them, stands for the default set.
func Select(names []string, offer Offer) (tools.Selection, error) {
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
		tool, err := all.Find(name)
		if err != nil {
			return nil, err
		}
		if tool.Is(tools.Operator) && !slices.ContainsFunc(offer.Allowed, tool.AnswersTo) {
			return nil, fmt.Errorf("%s reaches outside the sandbox: start the server with --allow-tools %[1]s", tool.Name)
		}
		wanted[tool.Name] = true
	}
	if withDefaults || wanted["browser-interact"] {
		wanted["browser-dialog"] = true
	}
	selected := slices.DeleteFunc(All(), func(tool *tools.Tool) bool {
		return !wanted[tool.Name] && (!withDefaults || !tool.Is(tools.Default))
	})
	// Every tool takes sessionRef and tabRef, but they are worth their tokens only where there can be several browsers.
	if slices.ContainsFunc(selected, func(tool *tools.Tool) bool { return tool.Is(tools.Opens) }) {
		for i, tool := range selected {
			selected[i] = tool.WithRefs()
		}
	}
	return selected, nil
}
