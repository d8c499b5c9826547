package tools

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

func init() {
	register(Tool{
		Name:        "browser-websocket",
		Description: "WebSocket connections of all tabs, with the frames that they sent and received. get shows frames whole.",
		Traits:      Sensitive,
		collect:     collectSockets,
	}, readSockets)
	register(Tool{
		Name:        "browser-notifications",
		Description: "The desktop notifications that pages have shown. While this tool is selected, they are allowed to.",
		collect:     collectNotifications,
	}, readNotifications)
}

// socketEvent is the opening or closing of a WebSocket, or a frame on it.
type socketEvent struct {
	tab             int
	url, what, data string
}

type socketArgs struct {
	Action  string `json:"action,omitzero" enum:"list,get,clear" default:"list"`
	Pattern string `json:"pattern,omitzero" alias:"url,urlPattern,filter,text" max:"1000" jsonschema:"in the URL or the frame: a part, a glob or a regular expression"`
	Paging
}

func readSockets(ctx context.Context, c *Call, a socketArgs) (Result, error) {
	_, log, err := browserState[journal[socketEvent]](ctx, c)
	if err != nil {
		return Result{}, err
	}
	pattern := textPattern(a.Pattern)
	r := reading[socketEvent]{
		one: "WebSocket event", many: "WebSocket events",
		matches: func(e socketEvent) bool {
			return pattern.MatchString(c.Secrets.Redact(e.url)) || pattern.MatchString(c.Secrets.Redact(e.data))
		},
		show: func(e socketEvent) string {
			if a.Action == "list" {
				e.data = c.line(e.data, longestListed)
			}
			return fmt.Sprintf("%s (tab %d) %s%s", e.url, e.tab, e.what, e.data)
		},
	}
	if a.Action == "clear" {
		return log.clear(r), nil
	}
	return log.list(r, a.Paging), nil
}

func collectSockets(s *Session, browser *sandbox.Browser) sandbox.SetUp {
	log := stateOf[journal[socketEvent]](s, browser)
	return func(target sandbox.Target) []*devtools.Reply {
		open := map[network.RequestID]string{}
		note := func(id network.RequestID, what, data string) {
			log.Lock()
			defer log.Unlock()
			data = s.clip(data, longestEntry)
			log.add(target.Tab, socketEvent{target.Tab.Number(), open[id], what, data}, len(data))
		}
		target.Session.Listen(func(event devtools.Event) {
			if e, ok := devtools.As(event, network.WebSocketCreated); ok {
				open[e.RequestID] = s.clip(e.URL, longestListed)
				note(e.RequestID, "opened", "")
			} else if e, ok := devtools.As(event, network.WebSocketFrameSent); ok {
				note(e.RequestID, "sent: ", bodyText(e.Response.PayloadData))
			} else if e, ok := devtools.As(event, network.WebSocketFrameReceived); ok {
				note(e.RequestID, "received: ", bodyText(e.Response.PayloadData))
			} else if e, ok := devtools.As(event, network.WebSocketFrameError); ok {
				note(e.RequestID, "failed: ", e.ErrorMessage)
			} else if e, ok := devtools.As(event, network.WebSocketClosed); ok {
				note(e.RequestID, "closed", "")
				delete(open, e.RequestID)
			}
		})
		return nil
	}
}

// notificationBinding is the function that the snippet reports to, and takes out of the page's sight.
const notificationBinding = "portholeNotified"

type notification struct{ Title, Body, Tag, Origin string }

type notificationArgs struct {
	Action string `json:"action,omitzero" enum:"list,get,clear" default:"list"`
	Clear  bool   `json:"clear,omitzero" jsonschema:"forget them once listed"`
	Paging
}

func readNotifications(ctx context.Context, c *Call, a notificationArgs) (Result, error) {
	_, log, err := browserState[journal[notification]](ctx, c)
	if err != nil {
		return Result{}, err
	}
	r := reading[notification]{
		one: "notification", many: "notifications",
		matches: func(notification) bool { return true },
		show: func(n notification) string {
			line := fmt.Sprintf("%q %q from %s", c.Secrets.Redact(n.Title), c.Secrets.Redact(n.Body), n.Origin)
			if n.Tag != "" {
				line += ", tag " + c.line(n.Tag, longestListed)
			}
			return line
		},
	}
	if a.Action == "clear" {
		return log.clear(r), nil
	}
	result := log.list(r, a.Paging)
	if a.Clear {
		result.Text += " " + log.clear(r).Text
	}
	return result, nil
}

func collectNotifications(s *Session, browser *sandbox.Browser) sandbox.SetUp {
	log := stateOf[journal[notification]](s, browser)
	source, _ := snippetCall("notifications", notificationBinding) // a text always encodes
	return func(target sandbox.Target) []*devtools.Reply {
		if target.Worker {
			return nil
		}
		target.Session.Listen(func(event devtools.Event) {
			var n notification
			if e, ok := devtools.As(event, runtime.BindingCalled); ok && e.Name == notificationBinding && json.Unmarshal([]byte(e.Payload), &n) == nil {
				n = notification{s.clip(n.Title, longestListed), s.clip(n.Body, longestEntry), s.clip(n.Tag, longestListed), s.line(n.Origin, longestListed)}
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
