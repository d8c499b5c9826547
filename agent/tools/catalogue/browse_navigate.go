package catalogue

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"porthole/agent/tools"
	"porthole/sandbox"
)

type openArgs struct {
	URL string `json:"url,omitzero"`
}

func openBrowser(ctx context.Context, c *tools.Call, a openArgs) (tools.Result, error) {
	if a.URL != "" {
		return navigate(ctx, c, navigateArgs{URL: a.URL})
	}
	_, err := c.Tab(ctx)
	return tools.Say("The browser is open."), err
}

type closeArgs struct {
	All bool `json:"all,omitzero"`
}

func (a closeArgs) Reach() tools.Traits {
	if a.All {
		return tools.EveryBrowser
	}
	return 0
}

func closeBrowser(ctx context.Context, c *tools.Call, a closeArgs) (tools.Result, error) {
	browsers := c.Browsers()
	if len(browsers) == 0 {
		return tools.Say("No browser is open."), nil
	}
	if !a.All {
		browsers = browsers[len(browsers)-1:]
	}
	if len(browsers) > 1 {
		return tools.Say("Closed %d browsers.", len(browsers)), c.CloseBrowsers(ctx, browsers...)
	}
	return tools.Say("Closed the browser."), c.CloseBrowsers(ctx, browsers...)
}

type navigateArgs struct {
	URL       string `json:"url,omitzero"`
	Action    string `json:"action,omitzero" enum:"goto|navigate|open|go,back|goBack,forward|goForward,reload|refresh"`
	WaitUntil string `json:"waitUntil,omitzero" enum:"domcontentloaded,load,networkidle|idle" jsonschema:"rarely needed"`
}

func navigate(ctx context.Context, c *tools.Call, a navigateArgs) (tools.Result, error) {
	action := cmp.Or(a.Action, "goto")
	if (action == "goto") == (strings.TrimSpace(a.URL) == "") {
		return tools.Result{}, tools.BadArguments(`give either a url, or an action: "back", "forward" or "reload"`)
	}
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	effects, err := map[string]func(context.Context) (sandbox.Effects, error){
		"goto":    func(ctx context.Context) (sandbox.Effects, error) { return tab.Navigate(ctx, a.URL) },
		"back":    tab.Back,
		"forward": tab.Forward,
		"reload":  tab.Reload,
	}[action](ctx)
	if err != nil {
		return tools.Result{}, errors.Join(append([]error{err}, notesOf(effects)...)...)
	}
	if a.WaitUntil == "" || effects.Dialog != nil {
		return tools.Accounted(sandbox.Account{Effects: effects}), nil
	}
	waited, err := wait(ctx, c, waitArgs{State: a.WaitUntil, Timeout: tab.Browser().Settings().NavigationTimeout})
	if err != nil { // the page is there all the same
		waited, err = tools.Say("But %s.", err), context.Cause(ctx)
	}
	return tools.Result{Text: effects.String() + " " + waited.Text, Effects: &effects}, err
}

// notesOf keeps what else happened during an action that failed.
func notesOf(effects sandbox.Effects) (notes []error) {
	for _, note := range effects.Notes {
		notes = append(notes, errors.New(note))
	}
	return notes
}
