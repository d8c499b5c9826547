package operator

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"porthole/operator/request"
)

const anyOrigin = "*"

// originOf returns an address's origin as a browser writes it, or "" if it is not a web address.
func originOf(address string) string {
	u, err := url.Parse(strings.ToLower(strings.TrimSpace(address)))
	if err != nil || u.Scheme == "" || u.Hostname() == "" {
		return ""
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, usualPort)
}

// parseOrigins reads values of --allow-origin.
func parseOrigins(values []string, hasTokens bool) ([]string, error) {
	origins := make([]string, len(values))
	for i, value := range values {
		switch origins[i] = originOf(value); {
		case value == anyOrigin && hasTokens:
			origins[i] = anyOrigin
		case value == anyOrigin:
			return nil, fmt.Errorf("--allow-origin %s needs --token, or every web page could start runs", anyOrigin)
		case origins[i] == "" || strings.Contains(value, "*"):
			return nil, fmt.Errorf("--allow-origin takes one origin such as https://app.example.com, not %q", value)
		}
	}
	return origins, nil
}

func (s *Server) allowsOrigin(origin string) bool {
	return slices.Contains(s.origins, anyOrigin) || slices.Contains(s.origins, originOf(origin))
}

// checkSource refuses what a page of another site makes a browser send: directly, or by pointing its own name at this
// machine. Programs send none of the headers that it reads, except Host.
func (s *Server) checkSource(req *http.Request, need access) error {
	if len(s.tokens) == 0 && !s.isOwnHost(req.Host) {
		return request.Refuse(http.StatusForbidden, "forbidden_host",
			"this service has no tokens, so it answers as localhost and not as %.100q; start it with --token, or name the host in --public-url", req.Host)
	}
	if len(s.tokens) == 0 && need != byAnyone && forwardedFromElsewhere(req.Header) {
		return request.Refuse(http.StatusForbidden, "forbidden_proxy",
			"this service has no tokens, so it answers only its own machine, and a proxy says that this call is from another; start it with --token")
	}
	origin, site := req.Header.Get(echo.HeaderOrigin), req.Header.Get(echo.HeaderSecFetchSite)
	if origin == "" && need == byAnyone {
		return nil // a link to the dashboard may be followed from anywhere
	}
	if origin == "" && site == "" {
		origin = req.Referer() // browsers send Sec-Fetch-Site only to https and localhost
	}
	switch from := originOf(origin); {
	case site == "same-origin", origin == "" && (site == "" || site == "none"), s.allowsOrigin(origin):
		return nil
	case s.isOwnOrigin(req, from):
		return nil
	}
	return request.Refuse(http.StatusForbidden, "forbidden_origin", "a page of another site may call this service only if --allow-origin names it")
}

var addressInHeader = regexp.MustCompile(`\d+(\.\d+){3}|[[:xdigit:]]*(:[[:xdigit:].]*){2,}`)

// forwardedFromElsewhere reports whether a proxy names an address off loopback on a call's way.
func forwardedFromElsewhere(header http.Header) bool {
	hops := slices.Concat(header.Values(echo.HeaderXForwardedFor), header.Values(echo.HeaderXRealIP), header.Values("Forwarded"))
	return slices.ContainsFunc(addressInHeader.FindAllString(strings.Join(hops, ","), -1), func(hop string) bool {
		address, err := netip.ParseAddr(hop)
		return err == nil && !address.Unmap().IsLoopback()
	})
}

func (s *Server) isOwnOrigin(req *http.Request, origin string) bool {
	return origin != "" && slices.Contains([]string{originOf("http://" + req.Host), originOf("https://" + req.Host), originOf(s.publicURL)}, origin)
}

func (s *Server) isOwnHost(host string) bool {
	name := (&url.URL{Host: strings.ToLower(host)}).Hostname()
	if address, err := netip.ParseAddr(name); err == nil && address.IsLoopback() {
		return true
	}
	public, _ := url.Parse(s.publicURL) // checked as the server opened
	return name == "localhost" || name != "" && strings.EqualFold(name, public.Hostname())
}

// cors lets the pages of allowed origins read replies, refusals included, and any page read what a link opens.
func (s *Server) cors(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		req, header := c.Request(), c.Response().Header()
		header.Add(echo.HeaderVary, echo.HeaderOrigin)
		origin, methods := req.Header.Get(echo.HeaderOrigin), "GET, HEAD"
		switch {
		case origin != "" && s.allowsOrigin(origin):
			methods += ", POST, PUT, DELETE"
		case c.QueryParams().Has(linkParameter) && s.signer.made(req.URL.Path, c.QueryParam(linkParameter)):
			origin = anyOrigin
		default:
			return next(c)
		}
		header.Set(echo.HeaderAccessControlAllowOrigin, origin)
		header.Set(echo.HeaderAccessControlExposeHeaders, "*")
		if req.Method != http.MethodOptions {
			return next(c)
		}
		header.Set(echo.HeaderAccessControlAllowMethods, methods)
		header.Set(echo.HeaderAccessControlAllowHeaders, req.Header.Get(echo.HeaderAccessControlRequestHeaders))
		header.Set(echo.HeaderAccessControlMaxAge, "600")
		return c.NoContent(http.StatusNoContent)
	}
}
