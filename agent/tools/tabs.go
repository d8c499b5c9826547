package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"porthole/internal/text"
	"porthole/sandbox"
)

func init() {
	register(Tool{Name: "browser-tabs", Description: "List, create, switch to or close tabs.", Traits: Default | Acts}, tabs)
}

type tabsArgs struct {
	Action string `json:"action,omitzero" enum:"list,create,switch,activate,close" default:"list"`
	Tab    int    `json:"tab,omitzero" alias:"tabRef" jsonschema:"its number"`
	URL    string `json:"url,omitzero"`
}

func tabs(ctx context.Context, c *Call, a tabsArgs) (Result, error) {
	active, err := c.front(ctx)
	if err != nil {
		return Result{}, err
	}
	browser := active.Browser()
	switch a.Action {
	case "list":
		return Result{Content: listTabs(c, active)}, nil
	case "create":
		if held := c.holding(browser); held != nil && held.borrowed {
			if err := c.goHome(ctx); err != nil {
				return Result{}, err
			}
			return tabs(ctx, c, a)
		}
		return createTab(ctx, active, a.URL)
	}
	open := c.openTabs(browser)
	i := slices.IndexFunc(open, func(tab *sandbox.Tab) bool {
		if a.Tab == 0 && a.URL != "" {
			return strings.Contains(tab.URL(), a.URL)
		}
		return tab.Number() == a.Tab || a.Tab == 0 && a.Action == "close" && tab == active
	})
	if i < 0 {
		return Result{}, &Error{Code: CodeArguments, Message: "give tab the number of an open tab:\n" + listTabs(c, active)}
	}
	if a.Action != "close" {
		return Say("Tab %d is now active.", open[i].Number()), open[i].Activate(ctx)
	}
	if err := open[i].Close(ctx); err != nil {
		return Result{}, err
	}
	if active, err = browser.Tab(ctx); err != nil {
		return Result{}, err
	}
	return Say("Closed tab %d. Tab %d is active.", open[i].Number(), active.Number()), nil
}

// front returns the active tab even if it is switched off, for a call that only goes from there to another.
func (c *Call) front(ctx context.Context) (*sandbox.Tab, error) {
	browser, err := c.Browser(ctx)
	if err != nil {
		return nil, err
	}
	return browser.Tab(ctx)
}

// createTab leaves no blank tab in front if the page cannot be opened.
func createTab(ctx context.Context, before *sandbox.Tab, address string) (Result, error) {
	tab, err := before.Browser().NewTab(ctx)
	if err != nil {
		return Result{}, err
	}
	var effects sandbox.Effects
	if address != "" {
		if effects, err = tab.Navigate(ctx, address); err != nil {
			_, _ = before.Activate(ctx), tab.Close(ctx) // the navigation's failure is the one to tell
			return Result{}, err
		}
	}
	return tell(fmt.Sprintf("Tab %d is new and active.", tab.Number()), effects), nil
}

func listTabs(c *Call, active *sandbox.Tab) string {
	const longest = 200
	show := func(s string) string { return text.Clip(text.Line(c.Secrets.Redact(s)), longest) }
	var lines []string
	for _, browser := range slices.Backward(c.Browsers()) {
		for _, tab := range c.openTabs(browser) {
			line := fmt.Sprintf("tab %d %q %s", tab.Number(), show(tab.Title()), show(tab.URL()))
			if held := c.holding(browser); held != nil && browser != active.Browser() {
				line += fmt.Sprintf(" (with sessionRef %d)", held.number)
			} else if tab == active {
				line += " (active)"
			}
			lines = append(lines, line)
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "No tab is open to you.")
}
