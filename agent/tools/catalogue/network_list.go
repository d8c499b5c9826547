package catalogue

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"porthole/agent/tools"
	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

type networkArgs struct {
	Action  string `json:"action,omitzero" enum:"list,get,clear" default:"list"`
	ID      int    `json:"id,omitzero" alias:"requestId,index" jsonschema:"for get; else the newest that matches"`
	Pattern string `json:"pattern,omitzero" alias:"url,urlPattern,filter" max:"1000" jsonschema:"part of the URL, a glob or a regular expression"`
	Method  string `json:"method,omitzero"`
	Type    string `json:"type,omitzero" alias:"resourceType" jsonschema:"such as document, fetch, xhr, script, image"`
	Failed  bool   `json:"failed,omitzero" jsonschema:"only those that failed or got 400 and above"`
	Part    int    `json:"part,omitzero" min:"0" jsonschema:"of a long get"`
	pagingArgs
}

func collectTraffic(s *tools.Session, browser *sandbox.Browser) sandbox.SetUp {
	log := tools.State[traffic](s, browser)
	return func(target sandbox.Target) []*devtools.Reply {
		target.Session.Listen(log.follow(s, target))
		return nil
	}
}

func readNetwork(ctx context.Context, c *tools.Call, a networkArgs) (tools.Result, error) {
	_, log, err := tools.BrowserState[traffic](ctx, c)
	if err != nil {
		return tools.Result{}, err
	}
	pattern := urlPattern(a.Pattern)
	r := reading[*exchange]{
		one: "request", many: "requests",
		matches: func(e *exchange) bool {
			return pattern.MatchString(c.Secrets.Redact(e.url)) && (a.Method == "" || strings.EqualFold(a.Method, e.method)) &&
				(a.Type == "" || strings.EqualFold(a.Type, string(e.kind))) &&
				(!a.Failed || e.failure != "" || e.response != nil && e.response.Status >= 400)
		},
		show: func(e *exchange) string { return e.summary(c.Line(e.url, longestListed)) },
	}
	switch {
	case a.Action == "clear":
		return log.clear(r), nil
	case a.Action == "list" && a.ID == 0:
		return log.list(r, a.pagingArgs), nil
	}
	found, err := log.find(r, a.ID)
	if err != nil {
		return tools.Result{}, err
	}
	log.Lock()
	e := *found.value
	asked, answered := e.headers()
	redirected := e.hop < len(e.chain.hops)-1
	log.Unlock()

	whole := fmt.Sprintf("%s\n\nRequest headers:\n%s", e.summary(e.url), asked)
	if e.posted != "" {
		whole += "\nRequest body:\n" + bodyText([]byte(e.posted)) + "\n"
	}
	if e.response != nil {
		whole += fmt.Sprintf("\nResponse headers:\n%s", answered)
	}
	if e.response != nil && !redirected {
		whole += "\nResponse body:\n" + e.fetchBody(ctx)
	}
	return inParts(c, fmt.Sprintf("Request #%d", found.id), whole, a.Part)
}

func (e *exchange) summary(url string) string {
	var outcome []string
	if e.response != nil {
		outcome = append(outcome, strings.TrimSpace(fmt.Sprintf("%d %s", e.response.Status, e.response.MimeType)))
	}
	switch {
	case e.failure != "":
		outcome = append(outcome, "failed: "+e.failure)
	case e.end == 0:
		outcome = append(outcome, "pending")
	default:
		outcome = append(outcome, fmt.Sprintf("%d bytes, %.0f ms", e.size, e.milliseconds()))
	}
	return fmt.Sprintf("%s %s → %s (%s, tab %d)", e.method, url, strings.Join(outcome, ", "), strings.ToLower(string(e.kind)), e.tab)
}

// fetchBody asks the browser for the body, or says why there is none.
func (e *exchange) fetchBody(ctx context.Context) string {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	got, err := cdp.Call(ctx, e.session, network.GetResponseBody, network.GetResponseBodyParams{RequestID: e.id})
	switch {
	case err == nil:
		return bodyText(got.Body)
	case e.end == 0:
		return "(not there yet: it is still arriving, or the page has not read it)"
	}
	return "(not kept: the browser drops a body when its page is left, and the largest at once)"
}

func bodyText(body []byte) string {
	if !tools.IsText(body) {
		return fmt.Sprintf("(%d bytes that are not UTF-8 text)", len(body))
	}
	return string(body)
}
