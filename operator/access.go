package operator

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"porthole/operator/request"
)

// access says who may call a route. On a service with no tokens, whoever reaches it is the default tenant.
type access int

const (
	byToken access = iota // a tenant, by its bearer token
	byLink                // a tenant, or whoever holds a link that was signed for this very path
	byAnyone
)

// DefaultTenant owns the runs of a token that has no name, and of a service that has no tokens.
const DefaultTenant = "default"

// A token lets its bearer in as a tenant.
type token struct {
	tenant, secret string
	digest         [sha256.Size]byte
}

type tokens []token

var (
	tenantName  = regexp.MustCompile(`^[\pL\pN_.@-]+$`) // a count here would cost megabytes
	tokenSecret = regexp.MustCompile(`^[!-~]+$`)
)

// parseTokens reads values of --token. Its errors never quote one.
func parseTokens(values []string) (tokens, error) {
	var parsed tokens
	for i, value := range values {
		tenant, secret, named := strings.Cut(strings.TrimSpace(value), ":")
		if !named {
			tenant, secret = DefaultTenant, tenant
		}
		if !tenantName.MatchString(tenant) || utf8.RuneCountInString(tenant) > 64 || !tokenSecret.MatchString(secret) {
			return nil, fmt.Errorf("--token number %d is not SECRET or NAME:SECRET, where NAME is letters, digits and _.@-, and SECRET is ASCII with no spaces", i+1)
		}
		if other, taken := parsed.tenantOf(secret); taken && other != tenant {
			return nil, errors.New("--token gives two tenants the same secret")
		}
		parsed = append(parsed, token{tenant, secret, sha256.Sum256([]byte(secret))})
	}
	return parsed, nil
}

// tenantOf finds whose secret this is. It compares digests, and all of them, so its time tells nothing about any secret.
func (all tokens) tenantOf(secret string) (tenant string, found bool) {
	digest := sha256.Sum256([]byte(secret))
	for _, t := range all {
		if subtle.ConstantTimeCompare(digest[:], t.digest[:]) == 1 {
			tenant, found = t.tenant, true
		}
	}
	return tenant, found
}

// admit decides whether a request may have a route, and as which tenant.
func (s *Server) admit(c echo.Context, need access) (*call, error) {
	req := c.Request()
	admitted := &call{Context: c, tenant: DefaultTenant, base: cmp.Or(s.publicURL, c.Scheme()+"://"+req.Host)}
	scheme, secret, _ := strings.Cut(req.Header.Get(echo.HeaderAuthorization), " ")
	tenant, known := s.tokens.tenantOf(strings.TrimSpace(secret))
	known = known && strings.EqualFold(scheme, "bearer")
	if scheme == "" {
		tenant, known = s.signedIn(req)
	}

	if need == byLink && c.QueryParams().Has(linkParameter) {
		opened, err := s.signer.open(req.URL.Path, c.QueryParam(linkParameter))
		if err == nil {
			admitted.tenant, admitted.linkExpires = opened.tenant, opened.expires
			return admitted, nil
		}
		if !known { // with a token, a link that has expired still says what is wanted
			return nil, err
		}
	}
	if err := s.checkSource(req, need); err != nil {
		return nil, err
	}
	switch {
	case known:
		admitted.tenant = tenant
	case need == byAnyone, len(s.tokens) == 0:
	case scheme == "":
		return nil, request.Refuse(http.StatusUnauthorized, "unauthorized", "send the header Authorization: Bearer TOKEN")
	default:
		return nil, request.Refuse(http.StatusUnauthorized, "unauthorized",
			"the Authorization header must be Bearer and one of this service's tokens, without the tenant's name")
	}
	return admitted, nil
}
