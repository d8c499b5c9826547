package catalogue

import (
	"context"
	"fmt"

	"github.com/chromedp/cdproto/network"

	"porthole/agent/tools"
	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

// socketEvent is the opening or closing of a WebSocket, or a frame on it.
type socketEvent struct {
	tab             int
	url, what, data string
}

type socketArgs struct {
	Action  string `json:"action,omitzero" enum:"list,get,clear" default:"list"`
	Pattern string `json:"pattern,omitzero" alias:"url,urlPattern,filter,text" max:"1000" jsonschema:"in the URL or the frame: a part, a glob or a regular expression"`
	pagingArgs
}

func readSockets(ctx context.Context, c *tools.Call, a socketArgs) (tools.Result, error) {
	_, log, err := tools.BrowserState[journal[socketEvent]](ctx, c)
	if err != nil {
		return tools.Result{}, err
	}
	pattern := textPattern(a.Pattern)
	r := reading[socketEvent]{
		one: "WebSocket event", many: "WebSocket events",
		matches: func(e socketEvent) bool {
			return pattern.MatchString(c.Secrets.Redact(e.url)) || pattern.MatchString(c.Secrets.Redact(e.data))
		},
		show: func(e socketEvent) string {
			if a.Action == "list" {
				e.data = c.Line(e.data, longestListed)
			}
			return fmt.Sprintf("%s (tab %d) %s%s", e.url, e.tab, e.what, e.data)
		},
	}
	if a.Action == "clear" {
		return log.clear(r), nil
	}
	return log.list(r, a.pagingArgs), nil
}

func collectSockets(s *tools.Session, browser *sandbox.Browser) sandbox.SetUp {
	log := tools.State[journal[socketEvent]](s, browser)
	return func(target sandbox.Target) []*devtools.Reply {
		open := map[network.RequestID]string{}
		note := func(id network.RequestID, what, data string) {
			log.Lock()
			defer log.Unlock()
			data = s.Clip(data, longestEntry)
			log.add(target.Tab, socketEvent{target.Tab.Number(), open[id], what, data}, len(data))
		}
		target.Session.Listen(func(event devtools.Event) {
			if e, ok := devtools.As(event, network.WebSocketCreated); ok {
				open[e.RequestID] = s.Clip(e.URL, longestListed)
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
