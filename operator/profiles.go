package operator

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"porthole/operator/store"
)

type profileList struct {
	Profiles []store.Item `json:"profiles"`
}

func init() {
	register(route{
		method: http.MethodGet, path: "/operator/profiles", handle: (*Server).listProfiles,
		name: "listProfiles", summary: "List the saved login states, without what they hold",
		replies: []reply{{http.StatusOK, "The profiles", echo.MIMEApplicationJSON, gives[profileList]("")}},
	}, route{
		method: http.MethodDelete, path: "/operator/profiles/{name}", handle: (*Server).deleteProfile,
		name: "deleteProfile", summary: "Erase a login state", replies: noContent,
	})
}

func (s *Server) listProfiles(c *call) error {
	profiles, err := s.profiles.List(c.ctx(), c.tenant)
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, profileList{profiles})
}

func (s *Server) deleteProfile(c *call) error {
	return c.acknowledge(s.profiles.Delete(c.ctx(), c.tenant, c.param("name")))
}
