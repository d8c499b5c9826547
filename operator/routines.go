package operator

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"porthole/operator/saved"
)

type routineList struct {
	Routines []saved.Routine `json:"routines"`
}

func init() {
	register(route{
		method: http.MethodGet, path: "/operator/routines", handle: (*Server).listRoutines,
		name: "listRoutines", summary: "List the routines, with the model calls and tokens that each has saved",
		replies: []reply{{http.StatusOK, "The routines", echo.MIMEApplicationJSON, gives[routineList]("")}},
	}, route{
		method: http.MethodGet, path: "/operator/routines/{name}", handle: (*Server).getRoutine,
		name: "getRoutine", summary: "Read a routine's steps",
		replies: []reply{{http.StatusOK, "The routine", echo.MIMEApplicationJSON, gives[saved.Routine]("")}},
	}, route{
		method: http.MethodDelete, path: "/operator/routines/{name}", handle: (*Server).deleteRoutine,
		name: "deleteRoutine", summary: "Forget a routine, so that its next run learns anew", replies: noContent,
	})
}

func (s *Server) listRoutines(c *call) error {
	routines, err := s.routines.List(c.ctx(), c.tenant)
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, routineList{routines})
}

func (s *Server) getRoutine(c *call) error {
	routine, err := s.routines.Get(c.ctx(), c.tenant, c.param("name"))
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, routine)
}

func (s *Server) deleteRoutine(c *call) error {
	return c.acknowledge(s.routines.Delete(c.ctx(), c.tenant, c.param("name")))
}
