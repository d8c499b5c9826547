package catalogue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/internal/text"
	"porthole/sandbox"
)

// cookieSpec describes a cookie to set, or narrows down those to get or delete.
type cookieSpec struct {
	Name     string     `json:"name,omitzero" alias:"key"`
	Value    loose.Text `json:"value,omitzero"`
	URL      string     `json:"url,omitzero" jsonschema:"for set, the page's by default"`
	Domain   string     `json:"domain,omitzero"`
	Path     string     `json:"path,omitzero"`
	Expires  float64    `json:"expires,omitzero" jsonschema:"seconds since 1970; else it lasts for the session"`
	HTTPOnly bool       `json:"httpOnly,omitzero"`
	Secure   bool       `json:"secure,omitzero"`
	SameSite string     `json:"sameSite,omitzero" enum:"Strict,Lax,None"`
}

type cookiesArgs struct {
	Action string `json:"action,omitzero" enum:"get|list,set,delete|remove,clear" default:"get"`
	cookieSpec
	Cookies []cookieSpec `json:"cookies,omitzero" alias:"cookie" max:"100" jsonschema:"to set several"`
	Part    int          `json:"part,omitzero" min:"0" jsonschema:"of a long list"`
}

// Writes is false because each cookie's own host is what must be approved.
func (cookiesArgs) Writes() bool { return false }

func cookies(ctx context.Context, c *tools.Call, a cookiesArgs) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	if a.Action == "set" {
		if len(a.Cookies) == 0 {
			a.Cookies = []cookieSpec{a.cookieSpec}
		}
		return setCookies(ctx, c, tab, a.Cookies)
	}
	found, err := a.find(ctx, tab)
	switch {
	case err != nil:
		return tools.Result{}, err
	case a.Action == "get":
		return listCookies(c, found, a.Part)
	case a.Action != "clear" && a.Name == "":
		return tools.Result{}, tools.BadArguments("delete needs a name; clear removes all")
	case a.Action != "clear" && len(found) == 0:
		return tools.Result{}, fmt.Errorf("there is no cookie %.100q", a.Name)
	}
	var addresses []string
	for _, cookie := range found {
		addresses = append(addresses, domainAddress(cookie.Domain))
	}
	if err := c.PermitAt(ctx, addresses...); err != nil {
		return tools.Result{}, err
	}
	for _, cookie := range found {
		params := network.DeleteCookiesParams{Name: cookie.Name, Domain: cookie.Domain, Path: cookie.Path, PartitionKey: cookie.PartitionKey}
		if _, err := cdp.Call(ctx, tab.Session(), network.DeleteCookies, params); err != nil {
			return tools.Result{}, err
		}
	}
	return tools.Say("Deleted %s.", text.Count(len(found), "cookie", "cookies")), nil
}

func domainAddress(domain string) string { return "https://" + strings.TrimPrefix(domain, ".") + "/" }

// withinDomain reports whether a host is a cookie's domain or below it.
func withinDomain(host, domain string) bool {
	return strings.HasSuffix("."+strings.ToLower(host), "."+strings.ToLower(strings.TrimPrefix(domain, ".")))
}

func (a cookieSpec) find(ctx context.Context, tab *sandbox.Tab) (found []*network.Cookie, err error) {
	if a.URL != "" {
		found, err = cookiesFor(ctx, tab, sandbox.WithScheme(a.URL))
	} else {
		found, err = allCookies(ctx, tab.Browser())
	}
	return slices.DeleteFunc(found, func(cookie *network.Cookie) bool {
		return a.Name != "" && cookie.Name != a.Name || a.Path != "" && cookie.Path != a.Path || a.Domain != "" && !withinDomain(cookie.Domain, a.Domain)
	}), err
}

func allCookies(ctx context.Context, browser *sandbox.Browser) ([]*network.Cookie, error) {
	got, err := cdp.Call(ctx, browser, storage.GetCookies, storage.GetCookiesParams{})
	return got.Cookies, err
}

func cookiesFor(ctx context.Context, tab *sandbox.Tab, address string) ([]*network.Cookie, error) {
	got, err := cdp.Call(ctx, tab.Session(), network.GetCookies, network.GetCookiesParams{URLs: []string{address}})
	return got.Cookies, err
}

func listCookies(c *tools.Call, found []*network.Cookie, part int) (tools.Result, error) {
	if len(found) == 0 {
		return tools.Say("No cookies."), nil
	}
	var lines []string
	for _, cookie := range found {
		line := fmt.Sprintf("%s=%s; Domain=%s; Path=%s", cookie.Name, cookie.Value, cookie.Domain, cookie.Path)
		if !cookie.Session {
			line += "; Expires=" + time.Unix(int64(cookie.Expires), 0).UTC().Format(time.RFC3339)
		}
		if cookie.HTTPOnly {
			line += "; HttpOnly"
		}
		if cookie.Secure {
			line += "; Secure"
		}
		if cookie.SameSite != "" {
			line += "; SameSite=" + string(cookie.SameSite)
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return inParts(c, text.Count(len(found), "cookie", "cookies"), strings.Join(lines, "\n"), part)
}

func setCookies(ctx context.Context, c *tools.Call, tab *sandbox.Tab, given []cookieSpec) (tools.Result, error) {
	var params []network.SetCookieParams
	var addresses []string
	for _, a := range given {
		p := network.SetCookieParams{
			Name: a.Name, Domain: a.Domain, Path: cmp.Or(a.Path, "/"), Expires: cdp.TimeSinceEpoch(max(a.Expires, 0)),
			HTTPOnly: &a.HTTPOnly, Secure: &a.Secure, SameSite: network.CookieSameSite(a.SameSite),
		}
		address := domainAddress(a.Domain)
		if a.Domain == "" {
			p.URL = sandbox.WithScheme(cmp.Or(a.URL, tab.Frame().URL()))
			address = p.URL
		}
		if a.Name == "" || tools.HostOf(address) == "" {
			return tools.Result{}, tools.BadArguments("set needs a name and a value, and a url or a domain if no page is open")
		}
		var err error
		if p.Value, err = c.Secrets.Expand(string(a.Value), address); err != nil {
			return tools.Result{}, err
		}
		params, addresses = append(params, p), append(addresses, address)
	}
	if err := c.PermitAt(ctx, addresses...); err != nil {
		return tools.Result{}, err
	}
	for _, p := range params {
		var outcome struct {
			Success bool `json:"success"`
		}
		if err := tab.Session().Call(ctx, network.CommandSetCookie, p, &outcome); err != nil || !outcome.Success {
			return tools.Result{}, errors.Join(fmt.Errorf("the browser refused the cookie %.100q: a value holds no semicolon or line break and at most 4 KB, and SameSite=None needs secure", p.Name), err)
		}
	}
	return tools.Say("Set %s.", text.Count(len(params), "cookie", "cookies")), nil
}
