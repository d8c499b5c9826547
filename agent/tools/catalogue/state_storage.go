package catalogue

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/internal/text"
)

type storageArgs struct {
	Action string     `json:"action,omitzero" enum:"get|list,set,remove|delete,clear" default:"get"`
	Type   string     `json:"type,omitzero" alias:"storage,area,kind,storageType,store,scope" enum:"local|localStorage,session|sessionStorage" default:"local"`
	Key    string     `json:"key,omitzero" alias:"name" jsonschema:"get without one gives all"`
	Value  loose.Text `json:"value,omitzero" alias:"text"`
	Part   int        `json:"part,omitzero" min:"0" jsonschema:"of a long get"`
}

func (a storageArgs) Writes() bool { return a.Action != "get" }

func webStorage(ctx context.Context, c *tools.Call, a storageArgs) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	frame, area, action := tab.Frame(), a.Type, a.Action
	switch {
	case frame.URL() == "about:blank" && frame == tab.Main():
		return tools.Result{}, errors.New("storage belongs to a site, and no page is open: navigate first")
	case action == "clear":
		action, a.Key = "remove", ""
	case a.Writes() && a.Key == "":
		return tools.Result{}, tools.BadArguments("%s needs a key", action)
	}
	value, err := c.Secrets.Expand(string(a.Value), frame.URL())
	if err != nil {
		return tools.Result{}, err
	}
	var items [][2]string
	if err := runSnippet(ctx, frame, "storage", &items, area, action, a.Key, value); err != nil {
		return tools.Result{}, err
	}
	place, counted := area+" storage", text.Count(len(items), "item", "items")
	switch {
	case action == "set":
		return tools.Say("Set %q in %s.", a.Key, place), nil
	case len(items) == 0 && a.Key != "":
		return tools.Say("There is no such key in %s.", place), nil
	case action == "remove":
		return tools.Say("Removed %s from %s.", counted, place), nil
	}
	var lines []string
	for _, item := range items {
		lines = append(lines, item[0]+" = "+item[1])
	}
	if len(items) == 0 {
		return tools.Say("The %s is empty.", place), nil
	}
	return inParts(c, fmt.Sprintf("%s of %s", counted, place), strings.Join(lines, "\n"), a.Part)
}

type clipboardArgs struct {
	Action string  `json:"action,omitzero" enum:"read|get,write|set" jsonschema:"write if there is a text, else read"`
	Text   *string `json:"text,omitzero" alias:"value,content" max:"1000000"`
	Part   int     `json:"part,omitzero" min:"0" jsonschema:"of a long read"`
}

func (a clipboardArgs) Writes() bool {
	return a.Action == "write" || a.Action == "" && a.Text != nil
}

func clipboard(ctx context.Context, c *tools.Call, a clipboardArgs) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	switch {
	case err != nil:
		return tools.Result{}, err
	case !a.Writes():
		a.Text = nil
	case a.Text == nil:
		return tools.Result{}, tools.BadArguments("write needs a text")
	}
	// Just after a click, a write needs the other permission, which an ordinary browser gives every page.
	if err := errors.Join(grant(ctx, tab.Browser(), "clipboard-read", true), grant(ctx, tab.Browser(), "clipboard-write", true)); err != nil {
		return tools.Result{}, err
	}
	var held string
	err = runSnippet(ctx, tab.Main(), "clipboard", &held, a.Text)
	// Pages have the permission for no longer than this call does.
	if err := errors.Join(err, grant(context.WithoutCancel(ctx), tab.Browser(), "clipboard-read", false)); err != nil {
		return tools.Result{}, err
	}
	if a.Writes() {
		return tools.Say("The clipboard now holds %s.", text.Count(len([]rune(held)), "character", "characters")), nil
	}
	return inParts(c, "The clipboard", held, a.Part)
}
