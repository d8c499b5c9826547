package operator

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"
)

func init() {
	register(route{
		method: http.MethodGet, path: "/openapi-small.json", access: byAnyone,
		handle: func(_ *Server, c *call) error { return sendJSON(c, http.StatusOK, openAPI(c.base, smallRoutes())) },
		name:   "getSmallOpenAPI", summary: "Three calls (run and wait, get, cancel) with plain fields, to import as a tool in Dify",
		replies: []reply{{http.StatusOK, "The document", echo.MIMEApplicationJSON, nil}},
	})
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
	for _, row := range routes {
		if !slices.Contains([]string{"startRun", "getRun", "cancelRun"}, row.name) {
			continue
		}
		row.headers = nil
		if row.query != nil {
			row.query = pick(row.query, func(name string) bool { return name == "wait" })
			row.query.Properties["wait"].Default = json.RawMessage("50")
		}
		if row.body != nil {
			row.body = pick(row.body, func(name string) bool { return slices.Contains(smallFields, name) })
			for _, property := range row.body.Properties {
				if property.Type == "array" || property.Type == "object" {
					property.Description += map[string]string{"array": ". With commas between", "object": ". As JSON text"}[property.Type]
					property.Type, property.Items = "string", nil
				}
			}
		}
		rows = append(rows, row)
	}
	return rows
}
