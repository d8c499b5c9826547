package operator

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/labstack/echo/v4"

	"porthole/internal/loose"
)

func init() {
	register(route{
		method: http.MethodGet, path: "/openapi.json", access: byAnyone,
		handle: func(_ *Server, c *call) error { return sendJSON(c, http.StatusOK, openAPI(c.base, routes)) },
		name:   "getOpenAPI", summary: "This API as OpenAPI 3.1",
		replies: []reply{{http.StatusOK, "The document", echo.MIMEApplicationJSON, nil}},
	})
}

// object is a part of the OpenAPI document.
type object = map[string]any

// takes describes what a route reads into T, under a title if it has one.
func takes[T any](title string) *jsonschema.Schema {
	schema := loose.Schema[T]()
	schema.Title = title
	return schema
}

// gives describes the T that a route writes. Inference takes the fields of an embedded pointer for required, so a T
// that has one must name the fields that are always there.
func gives[T any](title string, always ...string) *jsonschema.Schema {
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {}},
	})
	if err != nil {
		panic(err) // T cannot be JSON
	}
	schema.Title, schema.AdditionalProperties = title, nil
	if always != nil {
		schema.Required = always
	}
	return schema
}

var refusalSchema = gives[refusalBody]("Refusal")

// components holds the schemas that a document refers to by title.
type components map[string]*jsonschema.Schema

func (all components) content(contentType string, schema *jsonschema.Schema) object {
	switch {
	case schema == nil:
		return object{contentType: object{}}
	case schema.Title == "":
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
	responses := object{"default": object{"description": "A refusal", "content": schemas.content(echo.MIMEApplicationJSON, refusalSchema)}}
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
		for _, name := range row.query.PropertyOrder {
			property := row.query.Properties[name]
			add("query", name, property.Description, slices.Contains(row.query.Required, name), property)
		}
	}
	for _, h := range row.headers {
		add("header", h.name, h.meaning, false, text)
	}
	return parameters
}

// pick returns an object's schema with only the properties that keep accepts, and no title.
func pick(schema *jsonschema.Schema, keep func(name string) bool) *jsonschema.Schema {
	picked := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, Required: schema.Required}
	for _, name := range schema.PropertyOrder {
		if keep(name) {
			picked.Properties[name] = schema.Properties[name].CloneSchemas()
			picked.PropertyOrder = append(picked.PropertyOrder, name)
		}
	}
	return picked
}
