package operator

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/labstack/echo/v4"
)

func openAPIRoutes() []route {
	return []route{{
		method: http.MethodGet, path: "/openapi.json", access: byAnyone,
		handle: func(_ *Server, c *call) error { return sendJSON(c, http.StatusOK, openAPI(c.base, routes())) },
		name:   "getOpenAPI", summary: "This API as OpenAPI 3.1",
		replies: []reply{{http.StatusOK, "The document", echo.MIMEApplicationJSON, nil}},
	}}
}

// object is a part of the OpenAPI document.
type object = map[string]any

// components holds the schemas that a document refers to by title.
type components map[string]*jsonschema.Schema

func (all components) content(contentType string, describe schema) object {
	if describe == nil {
		return object{contentType: object{}}
	}
	schema := describe()
	if schema.Title == "" {
		return object{contentType: object{"schema": schema}}
	}
	all[schema.Title] = schema
	return object{contentType: object{"schema": object{"$ref": "#/components/schemas/" + schema.Title}}}
}

// openAPI describes the named rows of a service at base.
func openAPI(base string, rows []route) object {
	paths, schemas := map[string]object{}, components{}
	for _, row := range rows {
		if row.name == "" {
			continue
		}
		if paths[row.path] == nil {
			paths[row.path] = object{}
		}
		paths[row.path][strings.ToLower(row.method)] = row.operation(schemas)
	}
	return object{
		"openapi": "3.1.0",
		"info": object{
			"title":       "Porthole",
			"version":     "1",
			"description": "Give a task in plain words to a model with a guarded, recorded browser, and get its answer.",
		},
		"servers": []object{{"url": base}},
		"paths":   paths,
		"components": object{"schemas": schemas, "securitySchemes": object{
			"token": object{"type": "http", "scheme": "bearer", "description": "A value of --token. A service on loopback may have none."},
			"link":  object{"type": "apiKey", "in": "query", "name": linkParameter, "description": "The signature of a link in an event."},
		}},
	}
}

func (row route) operation(schemas components) object {
	responses := object{"default": object{"description": "A refusal", "content": schemas.content(echo.MIMEApplicationJSON, gives[refusalBody]("Refusal"))}}
	for _, r := range row.replies {
		response := object{"description": r.meaning}
		if r.contentType != "" {
			response["content"] = schemas.content(r.contentType, r.schema)
		}
		responses[strconv.Itoa(r.status)] = response
	}
	operation := object{
		"operationId": row.name,
		"summary":     row.summary,
		"parameters":  row.parameters(),
		"responses":   responses,
		"security": map[access][]object{
			byToken:  {{"token": []string{}}},
			byLink:   {{"token": []string{}}, {"link": []string{}}},
			byAnyone: {},
		}[row.access],
	}
	if row.body != nil {
		operation["requestBody"] = object{"required": true, "content": schemas.content(echo.MIMEApplicationJSON, row.body)}
	}
	return operation
}

func (row route) parameters() []object {
	parameters := []object{}
	add := func(in, name, meaning string, required bool, schema *jsonschema.Schema) {
		parameter := object{"in": in, "name": name, "description": meaning, "required": required}
		if schema.Type == "object" {
			parameter["content"] = object{echo.MIMEApplicationJSON: object{"schema": schema}}
		} else {
			parameter["schema"] = schema
		}
		parameters = append(parameters, parameter)
	}
	text := &jsonschema.Schema{Type: "string"}
	for _, match := range pathParameter.FindAllStringSubmatch(row.path, -1) {
		add("path", match[1], map[string]string{"id": "The run's run_id", "name": "Its name"}[match[1]], true, text)
	}
	if row.query != nil {
		query := row.query()
		for _, name := range query.PropertyOrder {
			property := query.Properties[name]
			add("query", name, property.Description, slices.Contains(query.Required, name), property)
		}
	}
	for _, h := range row.headers {
		add("header", h.name, h.meaning, false, text)
	}
	return parameters
}
