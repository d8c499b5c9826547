package catalogue

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
)

const maxScenes = 50

type historyArgs struct {
	Action string `json:"action,omitzero" enum:"list|get,clear" default:"list"`
}

func tabHistory(ctx context.Context, c *tools.Call, a historyArgs) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	if a.Action == "clear" {
		_, err := cdp.Call(ctx, tab, page.ResetNavigationHistory, cdp.Empty{})
		return tools.Say("Cleared the tab's history."), err
	}
	history, err := cdp.Call(ctx, tab, page.GetNavigationHistory, cdp.Empty{})
	var lines []string
	for i, entry := range history.Entries {
		if entry.URL == "about:blank" {
			continue
		}
		line := fmt.Sprintf("%d. %q %s", len(lines)+1, c.Line(entry.Title, longestListed), c.Line(entry.URL, longestListed))
		if i == int(history.CurrentIndex) {
			line += " (current)"
		}
		lines = append(lines, line)
	}
	return tools.Result{Text: text.Count(len(lines), "page", "pages") + ", oldest first.", Content: strings.Join(lines, "\n")}, err
}

type sceneArgs struct {
	Action string `json:"action,omitzero" enum:"list,capture|save,restore,delete" default:"list"`
	Name   string `json:"name,omitzero" alias:"id,label,scene,sceneRef" max:"100" jsonschema:"restore takes the newest without one"`
}

type savedScene struct {
	name, url string
	X         float64 `json:"x"`
	Y         float64 `json:"y"`
	Title     string  `json:"title"`
}

type sceneList struct {
	saved    []savedScene
	captured int
}

func scenes(ctx context.Context, c *tools.Call, a sceneArgs) (tools.Result, error) {
	list := tools.State[sceneList](c.Session, nil)
	i := slices.IndexFunc(list.saved, func(s savedScene) bool { return s.name == a.Name })
	if a.Name == "" && a.Action == "restore" {
		i = len(list.saved) - 1
	}
	switch {
	case a.Action == "list":
		return tools.Result{Text: text.Count(len(list.saved), "scene", "scenes") + ".", Content: listScenes(c, list.saved...)}, nil
	case a.Action == "capture":
		return list.capture(ctx, c, a.Name)
	case i < 0:
		return tools.Result{}, fmt.Errorf("there is no scene %q; there are %s\n%s", a.Name, text.Count(len(list.saved), "scene", "scenes"), listScenes(c, list.saved...))
	case a.Action == "delete":
		list.saved = slices.Delete(list.saved, i, i+1)
		return tools.Say("Deleted scene %q.", a.Name), nil
	}
	return list.saved[i].restore(ctx, c)
}

func (l *sceneList) capture(ctx context.Context, c *tools.Call, name string) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	l.captured++
	s := savedScene{name: cmp.Or(name, fmt.Sprintf("scene-%d", l.captured)), url: tab.URL()}
	if err := runSnippet(ctx, tab.Main(), "scroll", &s, nil); err != nil {
		return tools.Result{}, err
	}
	if l.saved = slices.DeleteFunc(l.saved, func(old savedScene) bool { return old.name == s.name }); len(l.saved) >= maxScenes {
		return tools.Result{}, fmt.Errorf("at most %d scenes are kept: delete one first", maxScenes)
	}
	l.saved = append(l.saved, s)
	return tools.Result{Text: fmt.Sprintf("Captured scene %q.", s.name), Content: listScenes(c, s)}, nil
}

func (s savedScene) restore(ctx context.Context, c *tools.Call) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	var effects sandbox.Effects
	if tab.URL() != s.url {
		if effects, err = tab.Navigate(ctx, s.url); err != nil {
			return tools.Result{}, err
		}
	}
	var now savedScene
	_, err = tab.Settle(ctx, func(ctx context.Context) error { return runSnippet(ctx, tab.Main(), "scroll", &now, s) })
	return tools.Tell(fmt.Sprintf("Restored scene %q, scrolled to %.0f,%.0f.", s.name, now.X, now.Y), effects), err
}

func listScenes(c *tools.Call, saved ...savedScene) string {
	var lines []string
	for _, s := range saved {
		lines = append(lines, fmt.Sprintf("%q: %q %s, scrolled to %.0f,%.0f", s.name, c.Line(s.Title, longestListed), c.Line(s.url, longestListed), s.X, s.Y))
	}
	return strings.Join(lines, "\n")
}
