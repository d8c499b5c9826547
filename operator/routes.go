package operator

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
)

// A route is one row of the table from which the router, the OpenAPI document and the test of access are made.
type route struct {
	method, path string // the path as OpenAPI writes it: /operator/runs/{id}
	access       access
	handle       func(*Server, *call) error

	// The rest describes the route. One with no name is a page, and is left out of the OpenAPI document.
	name, summary string
	query, body   schema // objects; one with a title is described once, under that name
	headers       []header
	replies       []reply
}

// A header is one that a route reads.
type header struct{ name, meaning string }

// A reply is one way in which a route succeeds.
type reply struct {
	status      int
	meaning     string
	contentType string // empty if there is no body
	schema      schema // of the body, or of each message of a stream
}

// routes returns the table. Each file has the rows that it serves.
func routes() []route {
	return slices.Concat(
		streamRoutes(), runRoutes(), artifactRoutes(), aguiRoutes(), savedRoutes(), liveRoutes(), mcpRoutes(),
		healthRoutes(), metricsRoutes(), openAPIRoutes(), smallOpenAPIRoutes(), pageRoutes(), signInRoutes(), offerRoutes(),
	)
}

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
	for _, row := range routes() {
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
