package operator

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"porthole/operator/request"
)

type health struct {
	Status string `json:"status"`
}

func healthRoutes() []route {
	well := []reply{{http.StatusOK, "It is", echo.MIMEApplicationJSON, gives[health]("")}}
	return []route{{
		method: http.MethodGet, path: "/healthz", access: byAnyone, handle: (*Server).alive,
		name: "isAlive", summary: "Whether the process is alive", replies: well,
	}, {
		method: http.MethodGet, path: "/readyz", access: byAnyone, handle: (*Server).ready,
		name: "isReady", summary: "Whether it can take a run; if not, 503 and how to mend it", replies: well,
	}}
}

func (*Server) alive(c *call) error { return sendJSON(c, http.StatusOK, health{"ok"}) }

// Ready says why the service cannot take a run, and how to mend that.
func (s *Server) Ready(ctx context.Context) error { return s.runs.Ready(ctx) }

func (s *Server) ready(c *call) error {
	if err := s.Ready(c.ctx()); err != nil {
		return request.Unavailable("%v", err)
	}
	return s.alive(c)
}
