package catalogue

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"golang.org/x/net/publicsuffix"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/sandbox"
	"porthole/sandbox/secret"
)

const (
	maxRedirects = 20
	// longestReply bounds the bytes of a reply that are read.
	longestReply = 16 << 20
)

type requestArgs struct {
	URL     string        `json:"url" jsonschema:"whole, or a path on the page's site"`
	Method  string        `json:"method,omitzero" enum:"GET,HEAD,POST,PUT,PATCH,DELETE,OPTIONS" jsonschema:"POST if there is a body, else GET"`
	Headers headerArgs    `json:"headers,omitzero"`
	Body    loose.Text    `json:"body,omitzero" alias:"data,json,postData"`
	Follow  bool          `json:"followRedirects,omitzero" alias:"follow" default:"true"`
	SaveAs  string        `json:"save_as,omitzero" alias:"file,filename" max:"200" jsonschema:"write the reply's body to this file"`
	Timeout loose.Seconds `json:"timeout,omitzero" min:"0.1" max:"120" default:"30" jsonschema:"seconds"`
}

func (a requestArgs) Destination(ctx context.Context, c *tools.Call) (string, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return "", err
	}
	address, err := url.Parse(sandbox.WithScheme(a.URL))
	if page, notURL := url.Parse(tab.Frame().URL()); notURL == nil && strings.IndexAny(a.URL, "/.?") == 0 {
		address, err = page.Parse(a.URL)
	}
	if err != nil || address.Host == "" {
		return "", tools.BadArguments("give url a whole http or https address, or a path while a page is open")
	}
	return address.String(), nil
}

func sendRequest(ctx context.Context, c *tools.Call, a requestArgs) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	if a.URL, err = a.Destination(ctx, c); err != nil {
		return tools.Result{}, err
	}
	if err := a.Headers.check(true); err != nil {
		return tools.Result{}, err
	}
	if a.Method == "" && a.Body != "" {
		a.Method = http.MethodPost
	}
	a.Method = cmp.Or(a.Method, http.MethodGet)
	for redirects := 0; ; redirects++ {
		response, body, err := a.exchange(ctx, c, tab) //nolint:bodyclose // exchange has read and closed it
		if err != nil {
			return tools.Result{}, fmt.Errorf("%s %s: %w", a.Method, a.URL, err)
		}
		next, err := response.Location()
		if err != nil || !a.Follow || response.StatusCode/100 != 3 {
			return a.present(ctx, c, response, body)
		}
		if redirects == maxRedirects {
			return tools.Result{}, fmt.Errorf("gave up after %d redirects, at %s", maxRedirects, a.URL)
		}
		if a.redirect(response, next) {
			if err := c.PermitAt(ctx, a.URL); err != nil {
				return tools.Result{}, err
			}
		}
	}
}

// redirect turns the request into the next one, as a browser would. It reports whether that is a write to another host.
func (a *requestArgs) redirect(response *http.Response, next *url.URL) bool {
	repeated := response.StatusCode == http.StatusTemporaryRedirect || response.StatusCode == http.StatusPermanentRedirect
	if a.Method != http.MethodHead && (response.StatusCode == http.StatusSeeOther || a.Method == http.MethodPost && !repeated) {
		a.Method, a.Body = http.MethodGet, ""
	}
	from := response.Request.URL
	if next.Host != from.Host || next.Scheme != from.Scheme {
		a.Headers = nil // any of them may be a credential
	}
	a.URL = next.String()
	return next.Hostname() != from.Hostname() && a.Method != http.MethodGet && a.Method != http.MethodHead
}

// exchange makes one request, and takes the reply's cookies into the browser. The body may be one byte over the limit.
func (a requestArgs) exchange(ctx context.Context, c *tools.Call, tab *sandbox.Tab) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, a.Timeout.Duration(), fmt.Errorf("no whole reply within %s", a.Timeout.Duration()))
	defer cancel()
	request, err := a.build(ctx, c, tab)
	if err != nil {
		return nil, nil, err
	}
	response, err := tab.Browser().Send(request, bool(*tools.State[certificatesIgnored](c.Session, tab.Browser())))
	if err != nil {
		return nil, nil, cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	for _, cookie := range response.Cookies() {
		takeCookie(ctx, tab, request.URL, cookie)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, longestReply+1))
	return response, body, err
}

func (a requestArgs) build(ctx context.Context, c *tools.Call, tab *sandbox.Tab) (*http.Request, error) {
	body, err := a.expandedBody(c.Secrets)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, a.Method, a.URL, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	found, err := cookiesFor(ctx, tab, a.URL)
	if err != nil {
		return nil, err
	}
	var pairs []string // AddCookie would alter values that the browser sends as they are
	for _, cookie := range found {
		pairs = append(pairs, strings.TrimPrefix(cookie.Name+"="+cookie.Value, "="))
	}
	if len(pairs) > 0 {
		request.Header.Set("Cookie", strings.Join(pairs, "; "))
	}
	request.Header.Set("User-Agent", cmp.Or(tools.State[personaArgs](c.Session, tab.Browser()).UserAgent, tab.Browser().UserAgent()))
	if body != "" {
		request.Header.Set("Content-Type", contentTypeOf(body, ""))
	}
	for name, value := range a.Headers {
		if value, err = c.Secrets.Expand(value, a.URL); err != nil {
			return nil, err
		}
		request.Header.Set(name, value)
	}
	return request, nil
}

var placeholder = regexp.MustCompile(`\{\{[^{}]*\}\}`)

// expandedBody returns the body with its secrets, each escaped so that it stays one value of JSON or of a form.
func (a requestArgs) expandedBody(secrets *secret.Vault) (body string, failure error) {
	escape := strings.Clone
	if json.Valid([]byte(a.Body)) {
		escape = func(value string) string {
			quoted, _ := json.Marshal(value) // a string always encodes
			return string(quoted[1 : len(quoted)-1])
		}
	}
	for name, value := range a.Headers {
		if strings.EqualFold(name, "Content-Type") && strings.Contains(strings.ToLower(value), "x-www-form-urlencoded") {
			escape = url.QueryEscape
		}
	}
	body = placeholder.ReplaceAllStringFunc(string(a.Body), func(written string) string {
		value, err := secrets.Expand(written, a.URL)
		if failure = cmp.Or(failure, err); value == written {
			return written
		}
		return escape(value)
	})
	return body, failure
}

// takeCookie stores a reply's cookie by the rules of RFC 6265, section 5.3, which DevTools leaves to its caller.
// One that breaks them is dropped, as in a browser.
func takeCookie(ctx context.Context, tab *sandbox.Tab, from *url.URL, cookie *http.Cookie) {
	params := network.SetCookieParams{
		Name: cookie.Name, Value: cookie.Value, URL: from.String(), Path: cookie.Path, Secure: &cookie.Secure, HTTPOnly: &cookie.HttpOnly,
		SameSite: map[http.SameSite]network.CookieSameSite{http.SameSiteLaxMode: "Lax", http.SameSiteStrictMode: "Strict", http.SameSiteNoneMode: "None"}[cookie.SameSite],
	}
	if domain := strings.ToLower(strings.TrimPrefix(cookie.Domain, ".")); domain != "" {
		_, public := publicsuffix.EffectiveTLDPlusOne(domain)
		switch {
		case public == nil && withinDomain(from.Hostname(), domain):
			params.Domain = "." + domain
		case domain != from.Hostname():
			return
		}
	}
	if cookie.Quoted {
		params.Value = `"` + cookie.Value + `"`
	}
	if !strings.HasPrefix(params.Path, "/") {
		params.Path = path.Dir(cmp.Or(from.Path, "/"))
	}
	if cookie.MaxAge != 0 {
		cookie.Expires = time.Now().Add(time.Duration(min(cookie.MaxAge, 1<<31)) * time.Second)
	}
	if !cookie.Expires.IsZero() {
		params.Expires = cdp.TimeSinceEpoch(max(cookie.Expires.Unix(), 1))
	}
	_, _ = cdp.Call(ctx, tab.Session(), network.SetCookie, params)
}

func (a requestArgs) present(ctx context.Context, c *tools.Call, response *http.Response, body []byte) (tools.Result, error) {
	var head strings.Builder
	_ = response.Header.Write(&head) // a Builder takes everything
	result := tools.Result{
		Text:    fmt.Sprintf("%s %s: %d %s.", a.Method, c.Line(a.URL, longestListed), response.StatusCode, http.StatusText(response.StatusCode)),
		Content: c.Clip(strings.ReplaceAll(head.String(), "\r", ""), longestEntry),
	}
	tooLong := len(body) > longestReply
	switch shown := bodyText(body); {
	case a.SaveAs != "" && tooLong:
		result.Text += fmt.Sprintf(" The body is over %d MiB and was not written: navigate to it to download it.", longestReply>>20)
	case a.SaveAs != "":
		if json.Valid(body) {
			body = c.Secrets.RedactData(body)
		}
		name, err := c.KeepFile(ctx, a.SaveAs, cmp.Or(response.Header.Get("Content-Type"), "application/octet-stream"), body)
		result.Text += fmt.Sprintf(" Wrote the body to %q (%d bytes).", name, len(body))
		return result, err
	case len(shown) > partSize || !tools.IsText(body):
		result.Text += " The body is not shown whole: save_as writes it to a file."
		fallthrough
	default:
		result.Content += "\n" + c.Clip(shown, partSize)
	}
	return result, nil
}
