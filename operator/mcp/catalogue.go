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

// Select returns the tools that clients get: the usual ones, those named in more, where "all" is every one that needs no
// other flag than those given, and browser-evaluate if scripts are allowed. Operator tools must be in allowed as well.
func Select(more []string, scripts bool, allowed []string) (tools.Selection, error) {
	names, offer := []string{"default"}, catalogue.Offer{Allowed: allowed}
	everything := func(name string) bool { return loose.Fold(name) == "all" }
	for _, tool := range catalogue.All() {
		_, refused := catalogue.Select([]string{tool.Name}, offer)
		permitted := refused == nil && (scripts || !tool.Is(tools.Scripts))
		if permitted && (slices.ContainsFunc(more, everything) || tool.Is(tools.Developer)) {
			names = append(names, tool.Name)
		}
	}
	selected, err := catalogue.Select(append(names, slices.DeleteFunc(slices.Clone(more), everything)...), offer)
	if err != nil {
		return nil, err
	}
	for _, tool := range selected {
		if !scripts && tool.Is(tools.Scripts) {
			return nil, fmt.Errorf("%s runs scripts in pages, so it needs --mcp-evaluate", tool.Name)
		}
	}
	return selected.WithRefs(), nil
}

// describe returns what tools/list answers.
func describe(selected tools.Selection) (listed []*sdk.Tool) {
	for _, tool := range selected {
		listed = append(listed, &sdk.Tool{
			Name: tool.Name, InputSchema: tool.Schema,
			Description: tool.Description,
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: tool.Is(tools.Looks), DestructiveHint: new(tool.Is(tools.Writes | tools.Discards))},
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
		if known.Is(tools.Scripts) {
			flags = append(flags, "--mcp-evaluate")
		}
		if !known.Is(tools.Developer) {
			flags = append(flags, "--mcp-tools "+known.Name)
		}
		err = fmt.Errorf("%s is not offered unless Porthole is started with %s", known.Name, strings.Join(flags, " "))
	}
	return nil, err
}
