package catalogue

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/internal/text"
	"porthole/sandbox"
	"porthole/sandbox/secret"
)

const maxRoutes = 100

type routeArgs struct {
	Pattern     string     `json:"pattern,omitzero" alias:"url,urlPattern,glob,match" max:"1000" jsonschema:"part of the URL, a glob such as **/api/*, or a regular expression"`
	Action      string     `json:"action,omitzero" alias:"handler,mode" enum:"list,abort,continue,fulfill|fulfil,fallback" jsonschema:"fulfill if there is a body or a status; list if there is no pattern"`
	Headers     headerArgs `json:"headers,omitzero" jsonschema:"to set on the request, or for fulfill on the answer"`
	Status      int        `json:"status,omitzero" alias:"statusCode" min:"200" max:"599"`
	Body        loose.Text `json:"body,omitzero" alias:"json,text,value,response" max:"2000000"`
	ContentType string     `json:"contentType,omitzero" alias:"mimeType"`
	Method      string     `json:"method,omitzero" jsonschema:"only requests with this method"`
	Times       int        `json:"times,omitzero" min:"0" jsonschema:"how many requests; else all"`
}

func (a routeArgs) listing() bool { return a.Action == "list" || a.Action == "" && a.Pattern == "" }
func (a routeArgs) Writes() bool  { return !a.listing() }

var literalHost = regexp.MustCompile(`^https?://[\w.-]+(:\d+)?/`)

// Destination is the host that the pattern names, or else the page's.
func (a routeArgs) Destination(ctx context.Context, c *tools.Call) (string, error) {
	if origin := literalHost.FindString(a.Pattern); origin != "" {
		return origin, nil
	}
	return standingDestination(ctx, c)
}

// everyHost is the host of a standing write that is made with no page open, and so holds wherever the tabs go.
const everyHost = "*"

// standingDestination is the address for whose host a write that outlasts its page is approved.
func standingDestination(ctx context.Context, c *tools.Call) (string, error) {
	tab, err := c.Tab(ctx)
	if err != nil || tools.HostOf(tab.URL()) == "" {
		return everyHost, err
	}
	return tab.URL(), nil
}

// confinementOf returns the host to which such a write is held where writes need approval, and a sentence that says so.
func confinementOf(c *tools.Call) (host, sentence string) {
	if c.Config().Approve == nil || c.Intended().Host == everyHost {
		return "", ""
	}
	return c.Intended().Host, " It holds only for " + c.Intended().Host + ", for which it was approved."
}

type route struct {
	routeArgs
	id, used int
	pattern  *regexp.Regexp
	host     string // if set, the request or its page must be there
	scripts  bool   // its answers may run as script
	secrets  *secret.Vault
}

type routeTable struct {
	sync.Mutex
	routes []*route
	last   int
}

func addRoute(ctx context.Context, c *tools.Call, a routeArgs) (tools.Result, error) {
	browser, table, err := tools.BrowserState[routeTable](ctx, c)
	switch {
	case err != nil:
		return tools.Result{}, err
	case a.listing():
		return tools.Result{Text: table.String()}, nil
	case a.Action == "" && (a.Body != "" || a.Status != 0):
		a.Action = "fulfill"
	}
	switch {
	case a.Action == "" || a.Pattern == "":
		return tools.Result{}, tools.BadArguments(`give a pattern and an action, as in {"pattern": "**/*.png", "action": "abort"}`)
	case len(table.routes) >= maxRoutes:
		return tools.Result{}, fmt.Errorf("a browser holds at most %d routes: remove one first", maxRoutes)
	}
	if err := a.Headers.check(a.Action != "fulfill"); err != nil {
		return tools.Result{}, err
	}
	if err := (headerArgs{"Content-Type": a.ContentType}).check(false); err != nil {
		return tools.Result{}, err
	}
	host, confined := confinementOf(c)
	r := &route{routeArgs: a, pattern: urlPattern(a.Pattern), host: host, secrets: c.Secrets}
	r.scripts = slices.ContainsFunc([]string{"browser-evaluate", "browser-inject", "browser-pipe"}, c.Config().Selected.Has)
	table.Lock()
	table.last++
	r.id, table.routes = table.last, append(table.routes, r)
	table.Unlock()

	result := tools.Say("Route %d will %s later requests that match %q.%s", r.id, a.Action, a.Pattern, confined)
	if a.Action == "fulfill" && !r.scripts {
		result.Text += " Its answer will not run as script, since browser-evaluate is not selected."
	}
	return result, browser.Route(ctx, table.answer)
}

func (t *routeTable) String() string {
	t.Lock()
	defer t.Unlock()
	lines := []string{text.Count(len(t.routes), "route", "routes") + "."}
	for _, r := range t.routes {
		lines = append(lines, fmt.Sprintf("route %d: %s %q, used %s", r.id, r.Action, r.Pattern, text.Count(r.used, "time", "times")))
	}
	return strings.Join(lines, "\n")
}

// answer is the browser's sandbox.Router.
func (t *routeTable) answer(paused fetch.EventRequestPaused, page string) (string, any) {
	t.Lock()
	defer t.Unlock()
	changes := http.Header{}
	for _, r := range slices.Backward(t.routes) {
		if !r.takes(paused.Request, page) {
			continue
		}
		r.used++
		switch {
		case r.Action == "abort", r.Action == "fulfill" && !r.scripts && runsAsScript(paused):
			return fetch.CommandFailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonBlockedByClient}
		case r.Action == "fulfill":
			return fetch.CommandFulfillRequest, r.fulfil(paused)
		}
		for name, value := range r.Headers {
			// A header whose secret is not for this address is left out.
			if value, err := r.secrets.Expand(value, paused.Request.URL); err == nil && changes.Values(name) == nil {
				changes.Set(name, value)
			}
		}
		if r.Action == "continue" {
			break
		}
	}
	if len(changes) == 0 {
		return "", nil
	}
	headers := headersOf(paused.Request)
	maps.Copy(headers, changes)
	return fetch.CommandContinueRequest, fetch.ContinueRequestParams{RequestID: paused.RequestID, Headers: headerEntries(headers)}
}

func (r *route) takes(request *network.Request, page string) bool {
	return (r.Times == 0 || r.used < r.Times) && (r.Method == "" || strings.EqualFold(r.Method, request.Method)) &&
		(r.host == "" || r.host == tools.HostOf(request.URL) || r.host == tools.HostOf(page)) && r.pattern.MatchString(r.secrets.Redact(request.URL))
}

// runsAsScript holds for "other" too, which is what the script of a worker is.
func runsAsScript(paused fetch.EventRequestPaused) bool {
	return paused.ResourceType == network.ResourceTypeScript || paused.ResourceType == network.ResourceTypeOther
}

func (r *route) fulfil(paused fetch.EventRequestPaused) fetch.FulfillRequestParams {
	headers, status := http.Header{"Content-Type": {cmp.Or(r.ContentType, contentTypeOf(string(r.Body), paused.ResourceType))}}, cmp.Or(r.Status, http.StatusOK)
	if origin := headersOf(paused.Request).Get("Origin"); origin != "" { // or a page could not read an answer from another origin
		headers.Set("Access-Control-Allow-Origin", origin)
		headers.Set("Access-Control-Allow-Credentials", "true")
	}
	if asked := headersOf(paused.Request); paused.Request.Method == http.MethodOptions && asked.Get("Access-Control-Request-Method") != "" {
		headers.Set("Access-Control-Allow-Methods", asked.Get("Access-Control-Request-Method"))
		headers.Set("Access-Control-Allow-Headers", asked.Get("Access-Control-Request-Headers"))
		status, r.used = http.StatusOK, r.used-1 // the request itself is still to come
	}
	for name, value := range r.Headers {
		headers.Set(name, value)
	}
	if !r.scripts {
		headers.Add("Content-Security-Policy", "script-src 'none'; object-src 'none'")
	}
	return fetch.FulfillRequestParams{
		RequestID: paused.RequestID, ResponseCode: int64(status), ResponsePhrase: cmp.Or(http.StatusText(status), "Unknown"),
		ResponseHeaders: headerEntries(headers), Body: []byte(r.Body),
	}
}

type unrouteArgs struct {
	Pattern string `json:"pattern,omitzero" alias:"url,urlPattern,glob,match" jsonschema:"as it was given"`
	ID      int    `json:"id,omitzero" alias:"route,routeId"`
	All     bool   `json:"all,omitzero"`
}

func removeRoutes(ctx context.Context, c *tools.Call, a unrouteArgs) (tools.Result, error) {
	browser, table, err := tools.BrowserState[routeTable](ctx, c)
	if err != nil {
		return tools.Result{}, err
	}
	all := a.All || a.Pattern == "" && a.ID == 0
	table.Lock()
	before := len(table.routes)
	table.routes = slices.DeleteFunc(table.routes, func(r *route) bool { return all || r.id == a.ID || r.Pattern == a.Pattern })
	table.Unlock()
	var router sandbox.Router
	switch left := len(table.routes); {
	case left == before && !all:
		return tools.Result{}, fmt.Errorf("no route has that pattern or id; there are %s", table)
	case left > 0:
		router = table.answer
	}
	return tools.Say("Removed %s.", text.Count(before-len(table.routes), "route", "routes")), browser.Route(ctx, router)
}
