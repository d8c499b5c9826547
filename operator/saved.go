package operator

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"porthole/operator/saved"
	"porthole/operator/store"
	"porthole/sandbox/secret"
)

type (
	secretList struct {
		Secrets []saved.Secret `json:"secrets"`
	}
	profileList struct {
		Profiles []store.Item `json:"profiles"`
	}
	routineList struct {
		Routines []saved.Routine `json:"routines"`
	}
)

func savedRoutes() []route {
	return []route{{
		method: http.MethodGet, path: "/operator/secrets", handle: (*Server).listSecrets,
		name: "listSecrets", summary: "List the secrets that the server keeps, without their values",
		replies: []reply{{http.StatusOK, "The secrets", echo.MIMEApplicationJSON, gives[secretList]("")}},
	}, {
		method: http.MethodPut, path: "/operator/secrets/{name}", handle: (*Server).putSecret,
		name: "putSecret", summary: "Keep a secret for requests to name by ref. It is never read back",
		body: takes[secret.Secret]("").only(func(name string) bool { return name != "ref" }), replies: noContent,
	}, {
		method: http.MethodDelete, path: "/operator/secrets/{name}", handle: (*Server).deleteSecret,
		name: "deleteSecret", summary: "Erase a secret", replies: noContent,
	}, {
		method: http.MethodGet, path: "/operator/profiles", handle: (*Server).listProfiles,
		name: "listProfiles", summary: "List the saved login states, without what they hold",
		replies: []reply{{http.StatusOK, "The profiles", echo.MIMEApplicationJSON, gives[profileList]("")}},
	}, {
		method: http.MethodDelete, path: "/operator/profiles/{name}", handle: (*Server).deleteProfile,
		name: "deleteProfile", summary: "Erase a login state", replies: noContent,
	}, {
		method: http.MethodGet, path: "/operator/routines", handle: (*Server).listRoutines,
		name: "listRoutines", summary: "List the routines, with the model calls and tokens that each has saved",
		replies: []reply{{http.StatusOK, "The routines", echo.MIMEApplicationJSON, gives[routineList]("")}},
	}, {
		method: http.MethodGet, path: "/operator/routines/{name}", handle: (*Server).getRoutine,
		name: "getRoutine", summary: "Read a routine's steps",
		replies: []reply{{http.StatusOK, "The routine", echo.MIMEApplicationJSON, gives[saved.Routine]("")}},
	}, {
		method: http.MethodDelete, path: "/operator/routines/{name}", handle: (*Server).deleteRoutine,
		name: "deleteRoutine", summary: "Forget a routine, so that its next run learns anew", replies: noContent,
	}}
}

func (s *Server) listSecrets(c *call) error {
	kept, err := s.secrets.List(c.ctx(), c.tenant)
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, secretList{kept})
}

func (s *Server) putSecret(c *call) error {
	var kept secret.Secret
	if err := c.decodeBody(&kept); err != nil {
		return err
	}
	return c.acknowledge(s.secrets.Put(c.ctx(), c.tenant, c.param("name"), kept))
}

func (s *Server) deleteSecret(c *call) error {
	return c.acknowledge(s.secrets.Delete(c.ctx(), c.tenant, c.param("name")))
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
