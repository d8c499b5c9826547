package operator

import (
	"io/fs"
	"mime"
	"net/http"
	"path"

	"github.com/labstack/echo/v4"

	"porthole/web"
)

func pageRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "/", access: byAnyone, handle: (*Server).dashboard},
		{method: http.MethodGet, path: "/assets/{name}", access: byAnyone, handle: (*Server).asset},
		{method: http.MethodGet, path: "/third_party/lit-html.js", access: byAnyone, handle: (*Server).asset},
		{method: http.MethodGet, path: "/operator/runs/{id}/view", access: byLink, handle: (*Server).view},
	}
}

// pagePolicy lets a page load only its own files, and what the links in events open.
func (s *Server) pagePolicy() string {
	own := "'self' " + originOf(s.publicURL)
	return "default-src 'self'; img-src data: " + own + "; media-src " + own + "; connect-src " + own +
		"; object-src 'none'; base-uri 'none'; form-action 'none'"
}

func (s *Server) dashboard(c *call) error {
	c.Response().Header().Set(echo.HeaderContentSecurityPolicy, s.pagePolicy()+"; frame-ancestors 'none'")
	return sendEmbedded(c, "index.html")
}

func (*Server) asset(c *call) error { return sendEmbedded(c, c.Request().URL.Path[1:]) }

func sendEmbedded(c *call, name string) error {
	content, err := fs.ReadFile(web.Files, name)
	if err != nil {
		return echo.ErrNotFound
	}
	return c.Blob(http.StatusOK, mime.TypeByExtension(path.Ext(name)), content)
}

// view is the page behind view_url, which any site may put in a frame.
func (s *Server) view(c *call) error {
	run, err := s.runs.Get(c.ctx(), c.tenant, c.param("id"))
	if err != nil {
		return err
	}
	links, path := s.linksFor(c), runPath(run.ID)
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, echo.MIMETextHTMLCharsetUTF8)
	header.Set(echo.HeaderContentSecurityPolicy, s.pagePolicy())
	header.Set(echo.HeaderReferrerPolicy, "no-referrer")
	return web.View.Execute(c.Response(), web.ViewLinks{Events: links.to(path + "/events"), Live: links.to(path + "/live")})
}
