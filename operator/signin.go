package operator

import (
	"cmp"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
)

// signInLifetime is how long the dashboard goes on without being given the token again.
const signInLifetime = 12 * time.Hour

func signInRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "/operator/sign-in", access: byAnyone, handle: (*Server).signInNeeded},
		{method: http.MethodPost, path: "/operator/sign-in", handle: (*Server).signIn},
		{method: http.MethodPost, path: "/operator/sign-out", handle: (*Server).signOut},
	}
}

func (s *Server) signInNeeded(c *call) error {
	_, signedIn := s.signedIn(c.Request())
	return sendJSON(c, http.StatusOK, map[string]bool{"needed": len(s.tokens) > 0 && !signedIn})
}

// signIn trades a token for a cookie, so that a page need keep no token. The cookie does not hold the token, cannot
// renew itself, and is void once the token has been withdrawn.
func (s *Server) signIn(c *call) error {
	_, secret, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " ")
	for _, t := range s.tokens {
		if t.tenant == c.tenant && t.secret == strings.TrimSpace(secret) {
			s.setCookie(c, s.signer.sign(t.subject(), grant{t.tenant, time.Now().Add(signInLifetime)}), int(signInLifetime.Seconds()))
		}
	}
	return c.acknowledge(nil)
}

func (s *Server) signOut(c *call) error {
	s.setCookie(c, "", -1)
	return c.acknowledge(nil)
}

// setCookie leaves the path to the browser, which takes that of the API even behind a proxy's prefix.
func (s *Server) setCookie(c *call, value string, maxAge int) {
	c.SetCookie(&http.Cookie{ //nolint:gosec // Secure would lock out a service on plain http
		Name: s.cookieName(), Value: value, MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: c.Scheme() == "https",
	})
}

// cookieName tells apart the services of one host, whose ports share their cookies.
func (s *Server) cookieName() string {
	signature := s.signer.sign("cookie", grant{})
	return "porthole-" + signature[len(signature)-8:]
}

// subject is what a token's cookie is signed for, in the place of a link's path.
func (t token) subject() string { return "sign-in:" + hex.EncodeToString(t.digest[:]) }

// signedIn finds the tenant of a request's cookie. It counts only on calls from the service's own pages, whatever
// --allow-origin says.
func (s *Server) signedIn(req *http.Request) (tenant string, found bool) {
	cookie, err := req.Cookie(s.cookieName())
	if err != nil {
		return "", false
	}
	site, from := req.Header.Get(echo.HeaderSecFetchSite), originOf(cmp.Or(req.Header.Get(echo.HeaderOrigin), req.Referer()))
	if site != "same-origin" && (site != "" || !s.isOwnOrigin(req, from)) {
		return "", false
	}
	for _, t := range s.tokens {
		if _, err := s.signer.open(t.subject(), cookie.Value); err == nil {
			return t.tenant, true
		}
	}
	return "", false
}
