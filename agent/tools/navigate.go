package tools

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"porthole/sandbox"
)

func init() {
	register(Tool{Name: "browser-open", Description: "Make sure a browser is open, optionally at a URL.", Traits: Default | Acts}, openBrowser)
	register(Tool{Name: "browser-close", Description: "Close the browser, losing its tabs and logins. Not needed before finish.", Traits: Default}, closeBrowser)
	register(Tool{Name: "browser-navigate", Description: "Go to a URL, or back, forward or reload.", Traits: Default | Acts}, navigate)
}

type openArgs struct {
	URL string `json:"url,omitzero"`
}

func openBrowser(ctx context.Context, c *Call, a openArgs) (Result, error) {
	if a.URL != "" {
		return navigate(ctx, c, navigateArgs{URL: a.URL})
	}
	_, err := c.Tab(ctx)
	return Say("The browser is open."), err
}

type closeArgs struct {
	All bool `json:"all,omitzero"`
}

func closeBrowser(ctx context.Context, c *Call, a closeArgs) (Result, error) {
	browsers := c.Browsers()
	if len(browsers) == 0 {
		return Say("No browser is open."), nil
	}
	if !a.All {
		browsers = browsers[len(browsers)-1:]
	}
	if len(browsers) > 1 {
		return Say("Closed %d browsers.", len(browsers)), c.CloseBrowsers(ctx, browsers...)
	}
	return Say("Closed the browser."), c.CloseBrowsers(ctx, browsers...)
}

type navigateArgs struct {
	URL       string `json:"url,omitzero"`
	Action    string `json:"action,omitzero" enum:"goto,back,forward,reload"`
	WaitUntil string `json:"waitUntil,omitzero" enum:"domcontentloaded,load,networkidle" jsonschema:"rarely needed"`
}

func navigate(ctx context.Context, c *Call, a navigateArgs) (Result, error) {
	action := cmp.Or(a.Action, "goto")
	if (action == "goto") == (strings.TrimSpace(a.URL) == "") {
		return Result{}, &Error{Code: CodeArguments, Message: `give either a url, or an action: "back", "forward" or "reload"`}
	}
	tab, err := c.Tab(ctx)
	if err != nil {
		return Result{}, err
	}
	effects, err := map[string]func(context.Context) (sandbox.Effects, error){
		"goto":    func(ctx context.Context) (sandbox.Effects, error) { return tab.Navigate(ctx, a.URL) },
		"back":    tab.Back,
		"forward": tab.Forward,
		"reload":  tab.Reload,
	}[action](ctx)
	if err != nil {
		return Result{}, errors.Join(append([]error{err}, notesOf(effects)...)...)
	}
	if a.WaitUntil == "" || effects.Dialog != nil {
		return accounted(sandbox.Account{Effects: effects}), nil
	}
	waited, err := wait(ctx, c, waitArgs{State: a.WaitUntil, Timeout: tab.Browser().Settings().NavigationTimeout})
	if err != nil { // the page is there all the same
		waited, err = Say("But %s.", err), context.Cause(ctx)
	}
	return Result{Text: effects.String() + " " + waited.Text, Effects: &effects}, err
}

// notesOf keeps what else happened during an action that failed.
func notesOf(effects sandbox.Effects) (notes []error) {
	for _, note := range effects.Notes {
		notes = append(notes, errors.New(note))
	}
	return notes
}

// tell returns a tool's own sentence followed by the effects, unless there were none.
func tell(sentence string, effects sandbox.Effects) Result {
	if effects.Quiet() {
		return Result{Text: sentence}
	}
	return accounted(sandbox.Account{Did: sentence, Effects: effects})
}

// accounted returns an act's account as a result.
func accounted(account sandbox.Account) Result {
	return Result{Text: account.String(), Effects: &account.Effects}
}
