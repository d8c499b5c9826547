package operator

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"porthole/operator/saved"
	"porthole/sandbox/secret"
)

type secretList struct {
	Secrets []saved.Secret `json:"secrets"`
}

func init() {
	register(route{
		method: http.MethodGet, path: "/operator/secrets", handle: (*Server).listSecrets,
		name: "listSecrets", summary: "List the secrets that the server keeps, without their values",
		replies: []reply{{http.StatusOK, "The secrets", echo.MIMEApplicationJSON, gives[secretList]("")}},
	}, route{
		method: http.MethodPut, path: "/operator/secrets/{name}", handle: (*Server).putSecret,
		name: "putSecret", summary: "Keep a secret for requests to name by ref. It is never read back",
		body: pick(takes[secret.Secret](""), func(name string) bool { return name != "ref" }), replies: noContent,
	}, route{
		method: http.MethodDelete, path: "/operator/secrets/{name}", handle: (*Server).deleteSecret,
		name: "deleteSecret", summary: "Erase a secret", replies: noContent,
	})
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
