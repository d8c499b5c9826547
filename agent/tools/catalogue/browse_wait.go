package catalogue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/sandbox"
)

const defaultWait = loose.Seconds(10 * time.Second)

type waitArgs struct {
	Text     string        `json:"text,omitzero" jsonschema:"to appear"`
	Selector string        `json:"selector,omitzero"`
	Gone     bool          `json:"gone,omitzero" jsonschema:"to disappear instead"`
	URL      string        `json:"url,omitzero" jsonschema:"part of it"`
	State    string        `json:"state,omitzero" enum:"domcontentloaded,load,networkidle|idle,navigation,download"`
	Script   string        `json:"script,omitzero" jsonschema:"needs browser-evaluate"`
	Seconds  loose.Seconds `json:"seconds,omitzero" alias:"delay,time,duration" min:"0" max:"120" jsonschema:"plain delay"`
	Timeout  loose.Seconds `json:"timeout,omitzero" min:"0" max:"120" jsonschema:"seconds"`
}

// Writes holds for a script, which can do anything that the page can.
func (a waitArgs) Writes() bool { return a.Script != "" }

// Reach is beyond the tab for a script, which can get at the tabs that its page has opened.
func (a waitArgs) Reach() tools.Traits {
	if a.Script != "" {
		return 0
	}
	return tools.OneTab
}

// condition is one thing to wait for, with the words for its having come true.
type condition struct {
	met  string
	wait func(context.Context) error
}

func wait(ctx context.Context, c *tools.Call, a waitArgs) (tools.Result, error) {
	if a.Script != "" && !c.Config().Selected.Has("browser-evaluate") {
		return tools.Result{}, tools.BadArguments("script needs the tool browser-evaluate, which is not selected; wait for a text or a selector")
	}
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	conditions, limit := a.conditions(tab), cmp.Or(a.Timeout, a.Seconds, defaultWait).Duration()
	if len(conditions) == 0 {
		conditions, limit = []condition{a.pause(tab)}, max(limit, a.Seconds.Duration()+time.Second)
	}
	errTimeout := errors.New("timeout")
	patient, cancel := context.WithTimeoutCause(ctx, limit, errTimeout)
	defer cancel()
	var met []string
	for _, condition := range conditions {
		if err := condition.wait(patient); errors.Is(err, errTimeout) {
			return tools.Result{}, fmt.Errorf("waited %s in vain until %s", limit, condition.met)
		} else if err != nil {
			return tools.Result{}, err
		}
		met = append(met, condition.met)
	}
	effects, err := tab.Settle(ctx, func(context.Context) error { return nil })
	return tools.Tell("Waited until "+strings.Join(met, " and ")+".", effects), err
}

func (a waitArgs) conditions(tab *sandbox.Tab) (all []condition) {
	add := func(given string, wait func(context.Context) error, format string, args ...any) {
		if given != "" {
			all = append(all, condition{fmt.Sprintf(format, args...), wait})
		}
	}
	shown := func(shows func(context.Context, string) (bool, error), subject string) func(context.Context) error {
		return func(ctx context.Context) error {
			return tab.WaitFor(ctx, func(ctx context.Context) (bool, error) {
				there, err := shows(ctx, subject)
				return err == nil && there != a.Gone, err
			})
		}
	}
	verb := "appeared"
	if a.Gone {
		verb = "was gone"
	}
	pattern := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(a.URL, "")), `\*`, ".*"))
	add(a.URL, func(ctx context.Context) error {
		return tab.WaitAddress(ctx, func(address, _ string) bool { return pattern.MatchString(address) != a.Gone })
	}, "%q %s in the address", a.URL, verb)
	if a.State != "" { // after the address, or the page before it would do
		all = append(all, stateCondition(tab, a.State))
	}
	add(a.Selector, shown(tab.ShowsElement, a.Selector), "%s %s", a.Selector, verb)
	add(a.Text, shown(tab.ShowsText, a.Text), "%q %s", a.Text, verb)
	add(a.Script, func(ctx context.Context) error {
		return tab.WaitFor(ctx, func(ctx context.Context) (bool, error) { return truthy(ctx, tab.Frame(), a.Script) })
	}, "the script gave true")
	return all
}

func stateCondition(tab *sandbox.Tab, state string) condition {
	address, document := tab.URL(), tab.Document()
	return map[string]condition{
		"domcontentloaded": {"the page was parsed", tab.WaitParsed},
		"load":             {"the page had loaded", tab.WaitLoaded},
		"networkidle":      {"the network was idle", tab.WaitIdle},
		"download":         {"a download had ended", tab.Browser().WaitDownloads},
		"navigation": {"the tab went to another page", func(ctx context.Context) error {
			return tab.WaitAddress(ctx, func(nowAt, now string) bool { return nowAt != address || now != document })
		}},
	}[state]
}

// pause is the wait of a call that names no condition: a delay, or else an idle network.
func (a waitArgs) pause(tab *sandbox.Tab) condition {
	if a.Seconds == 0 {
		return stateCondition(tab, "networkidle")
	}
	return condition{a.Seconds.Duration().String() + " had passed", func(ctx context.Context) error {
		select {
		case <-time.After(a.Seconds.Duration()):
			return nil
		case <-tab.Browser().Done():
			return tab.Browser().Err()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}}
}

// truthy evaluates an expression in the page's own world. One that throws is false for now, unless it does not parse.
func truthy(ctx context.Context, frame *sandbox.Frame, expression string) (bool, error) {
	evaluated, err := frame.Evaluate(ctx, runtime.EvaluateParams{
		Expression:   fmt.Sprintf("(async (value) => !!(await (typeof value === 'function' ? value() : value)))((%s\n))", strings.TrimRight(expression, "; \n")),
		AwaitPromise: new(true),
	})
	if err != nil {
		return false, err
	}
	if details := evaluated.ExceptionDetails; details != nil && details.Exception != nil && details.Exception.ClassName == "SyntaxError" {
		return false, errors.New("the script is not an expression: " + details.Exception.Description)
	}
	return string(evaluated.Result.Value) == "true", nil
}
