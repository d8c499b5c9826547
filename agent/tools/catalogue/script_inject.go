package catalogue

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

	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
)

const (
	maxInjections = 50
	// styleWorld is the isolated world that holds the injected style sheets of a document.
	styleWorld = "porthole-styles"
)

type injectArgs struct {
	Action  string `json:"action,omitzero" enum:"inject,status|list,remove" jsonschema:"inject if there is something to, else status"`
	Script  string `json:"script,omitzero" alias:"js,javascript,expression" max:"2000000"`
	CSS     string `json:"css,omitzero" alias:"style,styles,stylesheet" max:"2000000"`
	Content string `json:"content,omitzero" alias:"code,source,value,text" max:"2000000" jsonschema:"either of the two, by type"`
	Type    string `json:"type,omitzero" alias:"kind" enum:"script|js,css|style"`
	ID      string `json:"id,omitzero" alias:"name,key" max:"100" jsonschema:"remove without one takes all"`
}

func (a injectArgs) Writes() bool {
	return a.Action == "inject" || a.Action == "" && a.Script+a.CSS+a.Content != ""
}

func (injectArgs) Destination(ctx context.Context, c *tools.Call) (string, error) {
	return standingDestination(ctx, c)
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

func inject(ctx context.Context, c *tools.Call, a injectArgs) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	list := tools.State[injections](c.Session, tab.Browser())
	list.all = slices.DeleteFunc(list.all, func(in *injection) bool { return !slices.Contains(tab.Browser().Tabs(), in.tab) })
	switch {
	case a.Writes():
		return list.add(ctx, c, tab, a)
	case a.Action != "remove":
		return tools.Result{Text: list.status(c)}, nil
	}
	removed, err := list.remove(ctx, a.ID)
	if removed == 0 && a.ID != "" && err == nil {
		err = fmt.Errorf("there is no injection %q; there are %s", a.ID, list.status(c))
	}
	return tools.Say("Removed %s.", text.Count(removed, "injection", "injections")), err
}

func (l *injections) add(ctx context.Context, c *tools.Call, tab *sandbox.Tab, a injectArgs) (tools.Result, error) {
	if a.Type == "css" {
		a.CSS += a.Content
	} else {
		a.Script += a.Content
	}
	switch {
	case a.Script+a.CSS == "":
		return tools.Result{}, tools.BadArguments("inject needs a script or css")
	case len(l.all) >= maxInjections:
		return tools.Result{}, fmt.Errorf("a browser holds at most %d injections: remove one first", maxInjections)
	}
	l.made++
	in := &injection{id: cmp.Or(a.ID, fmt.Sprint(l.made)), script: a.Script, css: a.CSS, tab: tab}
	if _, err := l.remove(ctx, in.id); err != nil {
		return tools.Result{}, err
	}
	l.all = append(l.all, in)
	host, confined := confinementOf(c)
	effects, err := tab.Settle(ctx, func(ctx context.Context) error { return in.install(ctx, c, host) })
	if err != nil {
		_, notRemoved := l.remove(ctx, in.id)
		return tools.Result{}, errors.Join(err, notRemoved)
	}
	return tools.Tell(fmt.Sprintf("Injected it, with the id %q.%s", in.id, confined), effects), nil
}

func (in *injection) install(ctx context.Context, c *tools.Call, host string) error {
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
	if compiled, err := cdp.Call(ctx, in.tab, runtime.CompileScript, runtime.CompileScriptParams{Expression: in.script}); err != nil {
		return err
	} else if compiled.ExceptionDetails != nil {
		return errors.New("the script was not kept: " + strings.TrimPrefix(describeThrown(c.Session, compiled.ExceptionDetails), "Uncaught "))
	}
	if err := standing(page.AddScriptToEvaluateOnNewDocumentParams{Source: confine(in.script)}); err != nil || in.tab.URL() == "about:blank" {
		return err
	}
	ran, err := in.tab.Main().Evaluate(ctx, runtime.EvaluateParams{Expression: in.script})
	if err == nil && ran.ExceptionDetails != nil {
		return errors.New("the script threw, and was not kept: " + describeThrown(c.Session, ran.ExceptionDetails))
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

func (l *injections) status(c *tools.Call) string {
	const shown = 100
	lines := []string{text.Count(len(l.all), "injection", "injections") + "."}
	for _, in := range l.all {
		line := fmt.Sprintf("%q in tab %d", in.id, in.tab.Number())
		if in.script != "" {
			line += ", script: " + c.Line(in.script, shown)
		}
		if in.css != "" {
			line += ", css: " + c.Line(in.css, shown)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
