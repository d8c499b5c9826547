package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

func init() {
	register(Tool{Name: "browser-storage", Description: "Get, set, remove or clear the local or session storage of the current frame.", Traits: Sensitive | Writes}, webStorage)
	register(Tool{Name: "browser-clipboard", Description: "Read or write the text on the browser's clipboard.", Traits: Sensitive | Writes}, clipboard)
}

type storageArgs struct {
	Action string      `json:"action,omitzero" enum:"get,list,set,remove,delete,clear" default:"get"`
	Type   string      `json:"type,omitzero" alias:"storage,area,kind,storageType,store,scope" enum:"local,session,localStorage,sessionStorage" default:"local"`
	Key    string      `json:"key,omitzero" alias:"name" jsonschema:"get without one gives all"`
	Value  looseString `json:"value,omitzero" alias:"text"`
	Part   int         `json:"part,omitzero" min:"0" jsonschema:"of a long get"`
}

func (a storageArgs) writes() bool { return a.Action != "get" && a.Action != "list" }

func webStorage(ctx context.Context, c *Call, a storageArgs) (Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return Result{}, err
	}
	frame, area, action := tab.Frame(), strings.TrimSuffix(a.Type, "Storage"), a.Action
	switch {
	case frame.URL() == "about:blank" && frame == tab.Main():
		return Result{}, errors.New("storage belongs to a site, and no page is open: navigate first")
	case action == "clear":
		action, a.Key = "remove", ""
	case a.writes() && a.Key == "":
		return Result{}, &Error{Code: CodeArguments, Message: action + " needs a key"}
	case action == "delete":
		action = "remove"
	}
	value, err := c.Secrets.Expand(string(a.Value), frame.URL())
	if err != nil {
		return Result{}, err
	}
	var items [][2]string
	if err := runSnippet(ctx, frame, "storage", &items, area, action, a.Key, value); err != nil {
		return Result{}, err
	}
	place, counted := area+" storage", count(len(items), "item", "items")
	switch {
	case action == "set":
		return Say("Set %q in %s.", a.Key, place), nil
	case len(items) == 0 && a.Key != "":
		return Say("There is no such key in %s.", place), nil
	case action == "remove":
		return Say("Removed %s from %s.", counted, place), nil
	}
	var lines []string
	for _, item := range items {
		lines = append(lines, item[0]+" = "+item[1])
	}
	if len(items) == 0 {
		return Say("The %s is empty.", place), nil
	}
	return c.parts(fmt.Sprintf("%s of %s", counted, place), strings.Join(lines, "\n"), a.Part)
}

type clipboardArgs struct {
	Action string  `json:"action,omitzero" enum:"read,write,get,set" jsonschema:"write if there is a text, else read"`
	Text   *string `json:"text,omitzero" alias:"value,content" max:"1000000"`
	Part   int     `json:"part,omitzero" min:"0" jsonschema:"of a long read"`
}

func (a clipboardArgs) writes() bool {
	return a.Action == "write" || a.Action == "set" || a.Action == "" && a.Text != nil
}

func clipboard(ctx context.Context, c *Call, a clipboardArgs) (Result, error) {
	tab, err := c.Tab(ctx)
	switch {
	case err != nil:
		return Result{}, err
	case !a.writes():
		a.Text = nil
	case a.Text == nil:
		return Result{}, &Error{Code: CodeArguments, Message: "write needs a text"}
	}
	// Just after a click, a write needs the other permission, which an ordinary browser gives every page.
	if err := errors.Join(grant(ctx, tab.Browser(), "clipboard-read", true), grant(ctx, tab.Browser(), "clipboard-write", true)); err != nil {
		return Result{}, err
	}
	var held string
	err = runSnippet(ctx, tab.Main(), "clipboard", &held, a.Text)
	// Pages have the permission for no longer than this call does.
	if err := errors.Join(err, grant(context.WithoutCancel(ctx), tab.Browser(), "clipboard-read", false)); err != nil {
		return Result{}, err
	}
	if a.writes() {
		return Say("The clipboard now holds %s.", count(len([]rune(held)), "character", "characters")), nil
	}
	return c.parts("The clipboard", held, a.Part)
}
