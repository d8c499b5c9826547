package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/evanw/esbuild/pkg/api"

	"porthole/sandbox"
)

const (
	maxInjections = 50
	// styleWorld is the isolated world that holds the injected style sheets of a document.
	styleWorld = "porthole-styles"
)

func init() {
	register(Tool{
		Name:        "browser-inject",
		Description: "Put a script or CSS into this tab's page and into each page that it opens later, until removed. What a script has done stays.",
		Traits:      Sensitive | Writes | Acts,
	}, inject)
}

type injectArgs struct {
	Action  string `json:"action,omitzero" enum:"inject,status,list,remove" jsonschema:"inject if there is something to, else status"`
	Script  string `json:"script,omitzero" alias:"js,javascript,expression" max:"2000000"`
	CSS     string `json:"css,omitzero" alias:"style,styles,stylesheet" max:"2000000"`
	Content string `json:"content,omitzero" alias:"code,source,value,text" max:"2000000" jsonschema:"either of the two, by type"`
	Type    string `json:"type,omitzero" alias:"kind" enum:"script,js,css,style"`
	ID      string `json:"id,omitzero" alias:"name,key" max:"100" jsonschema:"remove without one takes all"`
}

func (a injectArgs) writes() bool {
	return a.Action == "inject" || a.Action == "" && a.Script+a.CSS+a.Content != ""
}

func (injectArgs) destination(ctx context.Context, c *Call) (string, error) {
	return c.standingDestination(ctx)
}

type injection struct {
	id, script, css string
	tab             *sandbox.Tab
	scripts         []page.ScriptIdentifier
}

type injections struct {
	all  []*injection
	made int
}

func inject(ctx context.Context, c *Call, a injectArgs) (Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return Result{}, err
	}
	list := stateOf[injections](c.Session, tab.Browser())
	list.all = slices.DeleteFunc(list.all, func(in *injection) bool { return !slices.Contains(tab.Browser().Tabs(), in.tab) })
	switch {
	case a.writes():
		return list.add(ctx, c, tab, a)
	case a.Action != "remove":
		return Result{Text: list.status(c)}, nil
	}
	removed, err := list.remove(ctx, a.ID)
	if removed == 0 && a.ID != "" && err == nil {
		err = fmt.Errorf("there is no injection %q; there are %s", a.ID, list.status(c))
	}
	return Say("Removed %s.", count(removed, "injection", "injections")), err
}

func (l *injections) add(ctx context.Context, c *Call, tab *sandbox.Tab, a injectArgs) (Result, error) {
	if a.Type == "css" || a.Type == "style" {
		a.CSS += a.Content
	} else {
		a.Script += a.Content
	}
	switch {
	case a.Script+a.CSS == "":
		return Result{}, &Error{Code: CodeArguments, Message: "inject needs a script or css"}
	case len(l.all) >= maxInjections:
		return Result{}, fmt.Errorf("a browser holds at most %d injections: remove one first", maxInjections)
	}
	l.made++
	in := &injection{id: cmp.Or(a.ID, fmt.Sprint(l.made)), script: a.Script, css: a.CSS, tab: tab}
	if _, err := l.remove(ctx, in.id); err != nil {
		return Result{}, err
	}
	l.all = append(l.all, in)
	host, confined := c.confinement()
	effects, err := tab.Settle(ctx, func(ctx context.Context) error { return in.install(ctx, c, host) })
	if err != nil {
		_, notRemoved := l.remove(ctx, in.id)
		return Result{}, errors.Join(err, notRemoved)
	}
	return tell(fmt.Sprintf("Injected it, with the id %q.%s", in.id, confined), effects), nil
}

func (in *injection) install(ctx context.Context, c *Call, host string) error {
	standing := func(params page.AddScriptToEvaluateOnNewDocumentParams) error {
		added, err := cdp.Call(ctx, in.tab, page.AddScriptToEvaluateOnNewDocument, params)
		if err == nil {
			in.scripts = append(in.scripts, added.Identifier)
		}
		return err
	}
	confine := func(source string) string {
		if host == "" {
			return source
		}
		return fmt.Sprintf("if (location.hostname === %q) {%s\n}", host, source)
	}
	if in.css != "" {
		call, _ := snippetCall("style", in.id, in.css) // texts always encode
		if err := standing(page.AddScriptToEvaluateOnNewDocumentParams{Source: confine("if (self === top) " + call), WorldName: styleWorld, RunImmediately: new(true)}); err != nil {
			return err
		}
	}
	if in.script == "" {
		return nil
	}
	// A text that is a script by itself cannot close the block that it is put in.
	if problems := api.Transform(in.script, api.TransformOptions{}).Errors; len(problems) > 0 {
		return errors.New("the script has a SyntaxError: " + problems[0].Text)
	}
	if err := standing(page.AddScriptToEvaluateOnNewDocumentParams{Source: confine(in.script)}); err != nil || in.tab.URL() == "about:blank" {
		return err
	}
	ran, err := in.tab.Main().Evaluate(ctx, runtime.EvaluateParams{Expression: in.script})
	if err == nil && ran.ExceptionDetails != nil {
		return errors.New("the script threw, and was not kept: " + c.describeThrown(ran.ExceptionDetails))
	}
	return err
}

// remove takes away the injection with an id, or all of them, and counts them.
func (l *injections) remove(ctx context.Context, id string) (removed int, err error) {
	for _, in := range slices.Clone(l.all) {
		if id != "" && id != in.id {
			continue
		}
		if err := in.uninstall(ctx); err != nil {
			return removed, err
		}
		l.all, removed = slices.DeleteFunc(l.all, func(other *injection) bool { return other == in }), removed+1
	}
	return removed, nil
}

func (in *injection) uninstall(ctx context.Context) error {
	for ; len(in.scripts) > 0; in.scripts = in.scripts[1:] {
		if _, err := cdp.Call(ctx, in.tab, page.RemoveScriptToEvaluateOnNewDocument, page.RemoveScriptToEvaluateOnNewDocumentParams{Identifier: in.scripts[0]}); err != nil {
			return err
		}
	}
	if in.css == "" {
		return nil
	}
	world, err := cdp.Call(ctx, in.tab, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: in.tab.Main().ID(), WorldName: styleWorld})
	if err != nil {
		return err
	}
	return runSnippetIn(ctx, in.tab, world.ExecutionContextID, "style", nil, in.id, "")
}

func (l *injections) status(c *Call) string {
	const shown = 100
	lines := []string{count(len(l.all), "injection", "injections") + "."}
	for _, in := range l.all {
		line := fmt.Sprintf("%q in tab %d", in.id, in.tab.Number())
		if in.script != "" {
			line += ", script: " + c.line(in.script, shown)
		}
		if in.css != "" {
			line += ", css: " + c.line(in.css, shown)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
