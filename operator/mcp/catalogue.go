package mcp

import (
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"porthole/agent/tools"
	"porthole/agent/tools/catalogue"
	"porthole/internal/loose"
)

var (
	// forDevelopers are offered besides the agent's default tools.
	forDevelopers = []string{"browser-screenshot", "browser-console", "browser-exceptions", "browser-network", "browser-audit", "browser-component"}
	// scripting are the tools that run a caller's script, which can do whatever the page can.
	scripting = []string{"browser-evaluate", "browser-inject", "browser-pipe", "extension-background"}
	// looking are the tools that leave both page and browser as they are. Any other is hinted as making changes.
	looking = []string{
		"browser-snapshot", "browser-find", "browser-element", "browser-extract", "browser-wait", "browser-screenshot", "browser-pdf",
		"browser-source", "browser-styles", "browser-image", "browser-console", "browser-exceptions", "browser-network",
		"browser-websocket", "browser-notifications", "browser-metrics", "browser-memory", "browser-heap", "browser-audit",
		"browser-component", "canvas-diff", "canvas-inspect",
	}
	// closing are the tools that can lose what a page holds, though they write nothing to its site.
	closing = []string{"browser-close", "browser-tabs"}
)

// Select returns the tools that clients get: the usual ones, those named in more, where "all" is every one that needs no
// other flag than those given, and browser-evaluate if scripts are allowed. Operator tools must be in allowed as well.
func Select(more []string, scripts bool, allowed []string) (tools.Selection, error) {
	names, offer := []string{"default"}, catalogue.Offer{Allowed: allowed}
	everything := func(name string) bool { return loose.Fold(name) == "all" }
	for _, tool := range catalogue.All() {
		_, refused := catalogue.Select([]string{tool.Name}, offer)
		permitted := refused == nil && (scripts || !slices.Contains(scripting, tool.Name))
		if permitted && (slices.ContainsFunc(more, everything) || slices.Contains(forDevelopers, tool.Name) || tool.Name == "browser-evaluate") {
			names = append(names, tool.Name)
		}
	}
	selected, err := catalogue.Select(append(names, slices.DeleteFunc(slices.Clone(more), everything)...), offer)
	if err != nil {
		return nil, err
	}
	for _, name := range scripting {
		if !scripts && selected.Has(name) {
			return nil, fmt.Errorf("%s runs scripts in pages, so it needs --mcp-evaluate", name)
		}
	}
	return selected.WithRefs(), nil
}

// describe returns what tools/list answers.
func describe(selected tools.Selection) (listed []*sdk.Tool) {
	for _, tool := range selected {
		readOnly := slices.Contains(looking, tool.Name)
		listed = append(listed, &sdk.Tool{
			Name: tool.Name, InputSchema: tool.Schema,
			Description: tool.Description,
			Annotations: &sdk.ToolAnnotations{
				ReadOnlyHint: readOnly, DestructiveHint: new(tool.Is(tools.Writes) || slices.Contains(closing, tool.Name)),
			},
		})
	}
	return append(listed, taskTool)
}

// offered finds a tool. For one that is in the catalogue but not offered, its error names the flag.
func (s *Service) offered(name string) (*tools.Tool, error) {
	tool, err := s.config.Tools.Find(name)
	if err == nil {
		return tool, nil
	}
	if known, missing := catalogue.All().Find(name); missing == nil {
		var flags []string
		if slices.Contains(scripting, known.Name) {
			flags = append(flags, "--mcp-evaluate")
		}
		if known.Name != "browser-evaluate" {
			flags = append(flags, "--mcp-tools "+known.Name)
		}
		err = fmt.Errorf("%s is not offered unless Porthole is started with %s", known.Name, strings.Join(flags, " "))
	}
	return nil, err
}
