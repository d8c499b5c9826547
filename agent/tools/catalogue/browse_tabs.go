package catalogue

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"porthole/agent/tools"
	"porthole/sandbox"
)

type tabsArgs struct {
	Action string `json:"action,omitzero" enum:"list,create|new|open,switch|select,activate,close" default:"list"`
	Tab    int    `json:"tab,omitzero" alias:"tabRef" jsonschema:"its number"`
	URL    string `json:"url,omitzero"`
}

func tabs(ctx context.Context, c *tools.Call, a tabsArgs) (tools.Result, error) {
	active, err := c.Front(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	browser := active.Browser()
	switch a.Action {
	case "list":
		return tools.Result{Content: c.ListTabs(active)}, nil
	case "create":
		if held := c.Held(browser); held != nil && held.Borrowed {
			if err := c.GoHome(ctx); err != nil {
				return tools.Result{}, err
			}
			return tabs(ctx, c, a)
		}
		return createTab(ctx, active, a.URL)
	}
	open := c.OpenTabs(browser)
	i := slices.IndexFunc(open, func(tab *sandbox.Tab) bool {
		if a.Tab == 0 && a.URL != "" {
			return strings.Contains(tab.URL(), a.URL)
		}
		return tab.Number() == a.Tab || a.Tab == 0 && a.Action == "close" && tab == active
	})
	if i < 0 {
		return tools.Result{}, tools.BadArguments("give tab the number of an open tab:\n%s", c.ListTabs(active))
	}
	if a.Action != "close" {
		return tools.Say("Tab %d is now active.", open[i].Number()), open[i].Activate(ctx)
	}
	if err := open[i].Close(ctx); err != nil {
		return tools.Result{}, err
	}
	if active, err = browser.Tab(ctx); err != nil {
		return tools.Result{}, err
	}
	return tools.Say("Closed tab %d. Tab %d is active.", open[i].Number(), active.Number()), nil
}

// createTab leaves no blank tab in front if the page cannot be opened.
func createTab(ctx context.Context, before *sandbox.Tab, address string) (tools.Result, error) {
	tab, err := before.Browser().NewTab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	var effects sandbox.Effects
	if address != "" {
		if effects, err = tab.Navigate(ctx, address); err != nil {
			_, _ = before.Activate(ctx), tab.Close(ctx) // the navigation's failure is the one to tell
			return tools.Result{}, err
		}
	}
	return tools.Tell(fmt.Sprintf("Tab %d is new and active.", tab.Number()), effects), nil
}
