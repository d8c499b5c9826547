package operator

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/labstack/echo/v4"
)

func smallOpenAPIRoutes() []route {
	return []route{{
		method: http.MethodGet, path: "/openapi-small.json", access: byAnyone,
		handle: func(_ *Server, c *call) error { return sendJSON(c, http.StatusOK, openAPI(c.base, smallRoutes())) },
		name:   "getSmallOpenAPI", summary: "Three calls (run and wait, get, cancel) with plain fields, to import as a tool in Dify",
		replies: []reply{{http.StatusOK, "The document", echo.MIMEApplicationJSON, nil}},
	}}
}

// smallFields are those of a request that an agent may choose. Keys and addresses are not among them.
var smallFields = []string{
	"task", "restrictions", "start_url", "allowed_domains", "model", "max_steps", "timeout", "output_schema", "profile",
	"thread_id", "idempotency_key",
}

// smallRoutes returns the calls that an agent needs, in the shape that Dify's importer takes. It makes one input of
// each property, handles only texts and numbers well, sends a header even when it is empty, and gives up on a call
// after 60 seconds.
func smallRoutes() []route {
	var rows []route
	for _, row := range routes() {
		if !slices.Contains([]string{"startRun", "getRun", "cancelRun"}, row.name) {
			continue
		}
		row.headers = nil
		if row.query != nil {
			row.query = row.query.changed(func(s *jsonschema.Schema) { s.Properties["wait"].Default = json.RawMessage("50") })
		}
		if row.body != nil {
			row.body = row.body.only(func(name string) bool { return slices.Contains(smallFields, name) }).changed(asTexts)
		}
		rows = append(rows, row)
	}
	return rows
}

// asTexts describes an object's lists and objects as the texts that may stand for them.
func asTexts(s *jsonschema.Schema) {
	for _, property := range s.Properties {
		if how, ok := map[string]string{"array": ". With commas between", "object": ". As JSON text"}[property.Type]; ok {
			property.Type, property.Items, property.Description = "string", nil, property.Description+how
		}
	}
}
