package operator

import (
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"porthole/operator/artifact"
)

func artifactRoutes() []route {
	get := route{
		method: http.MethodGet, path: "/operator/runs/{id}/artifacts/{name}", access: byLink, handle: (*Server).artifact,
		name: "getArtifact", summary: "Fetch one of a run's files, or a range of it",
		headers: []header{{"Range", "Such as bytes=0-1023"}},
		replies: []reply{{http.StatusOK, "The file", "*/*", nil}, {http.StatusPartialContent, "The range", "*/*", nil}},
	}
	head := get
	head.method, head.name = http.MethodHead, ""
	return []route{get, head}
}

// harmless holds the types that a browser may show, since none can carry script, with the ending of a saved copy.
var harmless = map[string]string{
	"image/jpeg": ".jpg", "image/png": ".png", "image/gif": ".gif", "image/webp": ".webp",
	"video/mp4": ".mp4", "video/webm": ".webm", "application/json": ".json", "text/plain": ".txt",
}

func (s *Server) artifact(c *call) error {
	file, err := s.runs.Artifact(c.ctx(), c.tenant, c.param("id"), c.param("name"))
	if err == nil {
		c.sendFile(file)
	}
	return err
}

// sendFile serves a file whose name, type and bytes may all be a stranger's page's.
func (c *call) sendFile(file artifact.File) {
	contentType, name := file.ContentType, file.Name
	kind, _, err := mime.ParseMediaType(contentType)
	if err != nil || strings.Contains(kind, "script") {
		contentType = echo.MIMEOctetStream // or a page of this origin could load it as its own script
	}
	// A sandbox gives a document an origin of its own, from which a browser's player could not fetch its video.
	disposition, policy := "attachment", "sandbox; default-src 'none'"
	if ending, ok := harmless[kind]; ok {
		disposition, policy = "inline", "default-src 'none'; img-src 'self'; media-src 'self'; style-src 'unsafe-inline'"
		if path.Ext(name) == "" {
			name += ending
		}
	}
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, contentType)
	header.Set(echo.HeaderContentDisposition, mime.FormatMediaType(disposition, map[string]string{"filename": name}))
	header.Set(echo.HeaderContentSecurityPolicy, policy)
	header.Set(echo.HeaderCacheControl, "private, no-cache")
	header.Set("ETag", strconv.Quote(file.SHA256))
	http.ServeContent(c.Response(), c.Request(), "", time.Time{}, file.Body)
}
