package catalogue

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"porthole/agent/tools"
	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

// notificationBinding is the function that the snippet reports to, and takes out of the page's sight.
const notificationBinding = "portholeNotified"

type notification struct{ Title, Body, Tag, Origin string }

type notificationArgs struct {
	Action string `json:"action,omitzero" enum:"list|get,clear" default:"list"`
	Clear  bool   `json:"clear,omitzero" jsonschema:"forget them once listed"`
	pagingArgs
}

func readNotifications(ctx context.Context, c *tools.Call, a notificationArgs) (tools.Result, error) {
	_, log, err := tools.BrowserState[journal[notification]](ctx, c)
	if err != nil {
		return tools.Result{}, err
	}
	r := reading[notification]{
		one: "notification", many: "notifications",
		matches: func(notification) bool { return true },
		show: func(n notification) string {
			line := fmt.Sprintf("%q %q from %s", c.Secrets.Redact(n.Title), c.Secrets.Redact(n.Body), n.Origin)
			if n.Tag != "" {
				line += ", tag " + c.Line(n.Tag, longestListed)
			}
			return line
		},
	}
	if a.Action == "clear" {
		return log.clear(r), nil
	}
	result := log.list(r, a.pagingArgs)
	if a.Clear {
		result.Text += " " + log.clear(r).Text
	}
	return result, nil
}

func collectNotifications(s *tools.Session, browser *sandbox.Browser) sandbox.SetUp {
	log := tools.State[journal[notification]](s, browser)
	source, _ := snippetCall("notifications", notificationBinding) // a text always encodes
	return func(target sandbox.Target) []*devtools.Reply {
		if target.Worker {
			return nil
		}
		target.Session.Listen(func(event devtools.Event) {
			var n notification
			if e, ok := devtools.As(event, runtime.BindingCalled); ok && e.Name == notificationBinding && json.Unmarshal([]byte(e.Payload), &n) == nil {
				n = notification{s.Clip(n.Title, longestListed), s.Clip(n.Body, longestEntry), s.Clip(n.Tag, longestListed), s.Line(n.Origin, longestListed)}
				log.Lock()
				defer log.Unlock()
				log.add(target.Tab, n, len(n.Body))
			}
		})
		devtools.Send(target.Session, runtime.AddBinding, runtime.AddBindingParams{Name: notificationBinding})
		devtools.Send(target.Session, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: source, RunImmediately: new(true)})
		return nil
	}
}
