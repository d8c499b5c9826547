package operator

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"porthole/operator/request"
	"porthole/operator/store"
)

// A route is one row of the table from which the router, the OpenAPI document and the test of access are made.
type route struct {
	method, path string // the path as OpenAPI writes it: /operator/runs/{id}
	access       access
	handle       func(*Server, *call) error

	// The rest describes the route. One with no name is a page, and is left out of the OpenAPI document.
	name, summary string
	query, body   *jsonschema.Schema // objects; one with a title is described once, under that name
	headers       []header
	replies       []reply
}

// A header is one that a route reads.
type header struct{ name, meaning string }

// A reply is one way in which a route succeeds.
type reply struct {
	status      int
	meaning     string
	contentType string             // empty if there is no body
	schema      *jsonschema.Schema // of the body, or of each message of a stream
}

// routes is filled as the program starts: each file registers the rows that it serves.
var routes []route

func register(rows ...route) { routes = append(routes, rows...) }

// A call is a request that was let in.
type call struct {
	echo.Context
	tenant string
	// base is where the caller reaches the service, with no slash at its end.
	base string
	// linkExpires is set if the call came by a signed link.
	linkExpires time.Time

	intake *intake
	turn   chan struct{} // held while the call has a large body in hand
}

// ctx ends when the caller leaves.
func (c *call) ctx() context.Context { return c.Request().Context() }

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

func (s *Server) router() http.Handler {
	router := echo.New()
	router.HTTPErrorHandler = s.refuse
	router.Pre(oneLeadingSlash, middleware.RemoveTrailingSlash(), s.cors)
	router.Use(middleware.RecoverWithConfig(middleware.RecoverConfig{
		DisableStackAll: true,
		LogErrorFunc: func(_ echo.Context, err error, stack []byte) error {
			s.log.Error().Err(err).Bytes("stack", stack).Msg("a handler panicked")
			return err
		},
	}))
	for _, row := range routes {
		methods := []string{row.method}
		if row.method == http.MethodGet && row.access == byAnyone {
			methods = append(methods, http.MethodHead) // which monitors send
		}
		router.Match(methods, pathParameter.ReplaceAllString(row.path, ":$1"), func(c echo.Context) error {
			c.Response().Header().Set(echo.HeaderXContentTypeOptions, "nosniff")
			c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
			admitted, err := s.admit(c, row.access)
			if err != nil {
				return err
			}
			admitted.intake = &s.intake
			defer admitted.endTurn()
			return row.handle(s, admitted)
		})
	}
	return router
}

// oneLeadingSlash mends the path of a caller who joined it to a base that ends in a slash.
func oneLeadingSlash(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if u := c.Request().URL; strings.HasPrefix(u.EscapedPath(), "//") {
			u.Path, u.RawPath = u.Path[1:], strings.TrimPrefix(u.RawPath, "/")
		}
		return next(c)
	}
}

// unreadBody is the most of a body that net/http discards by itself.
const unreadBody = 256 << 10

// refusalBody is how every error is sent.
type refusalBody struct {
	Error *request.Refusal `json:"error"`
}

// refuse answers a handler's error. Only a refusal's own words reach the caller; any other cause is logged.
func (s *Server) refuse(err error, c echo.Context) {
	req, header := c.Request(), c.Response().Header()
	refusal, known := errors.AsType[*request.Refusal](err)
	switch {
	case known:
	case req.Context().Err() != nil:
		return // the caller has left
	case errors.Is(err, store.ErrUnavailable):
		refusal = request.Unavailable("%v", err)
	case errors.Is(err, echo.ErrNotFound):
		refusal = request.NotFound("nothing is served at %.200q; /openapi.json lists the calls", req.URL.Path)
	case errors.Is(err, echo.ErrMethodNotAllowed):
		refusal = request.Refuse(http.StatusMethodNotAllowed, "method_not_allowed",
			"%.200q takes %s, not %.20s", req.URL.Path, header.Get(echo.HeaderAllow), req.Method)
	default:
		s.log.Error().Err(err).Str("method", req.Method).Str("path", req.URL.Path).Msg("a call failed")
		refusal = request.Refuse(http.StatusInternalServerError, "internal", "the service failed; its log has the cause")
	}
	if c.Response().Committed {
		return
	}
	if refusal.RetryAfter > 0 {
		header.Set(echo.HeaderRetryAfter, strconv.Itoa(int(max(refusal.RetryAfter, time.Second).Seconds())))
	}
	if refusal.Status == http.StatusUnauthorized {
		header.Set(echo.HeaderWWWAuthenticate, `Bearer realm="porthole"`)
	}
	if req.ContentLength < 0 || req.ContentLength > unreadBody {
		header.Set(echo.HeaderConnection, "close")
		defer discardBody(c)
	}
	_ = sendJSON(c, refusal.Status, refusalBody{refusal}) // nobody is left to tell
}
