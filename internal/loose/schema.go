package loose

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema describes the strict form of T. A type can describe itself with a method JSONSchema.
//
// It has no references, unions or null types, which some model providers refuse.
func Schema[T any]() *jsonschema.Schema { return schemaOf(reflect.TypeFor[T]()) }

func schemaOf(t reflect.Type) *jsonschema.Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	zero := reflect.New(t)
	if own, ok := reflect.TypeAssert[interface{ JSONSchema() *jsonschema.Schema }](zero); ok {
		return own.JSONSchema()
	}
	switch v := zero.Elem(); {
	case t == reflect.TypeFor[json.RawMessage](), t.Kind() == reflect.Interface:
		return &jsonschema.Schema{}
	case t == reflect.TypeFor[[]byte]():
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	case t.Kind() == reflect.Struct:
		return structSchema(t)
	case t.Kind() == reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: schemaOf(t.Elem())}
	case t.Kind() == reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: schemaOf(t.Elem())}
	case t.Kind() == reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case v.CanInt(), v.CanUint():
		return &jsonschema.Schema{Type: "integer"}
	case v.CanFloat():
		return &jsonschema.Schema{Type: "number"}
	default:
		return &jsonschema.Schema{Type: "string"}
	}
}

func structSchema(t reflect.Type) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, f := range fieldsOf(t) {
		schema.Properties[f.name] = fieldSchema(f)
		schema.PropertyOrder = append(schema.PropertyOrder, f.name)
		if f.required {
			schema.Required = append(schema.Required, f.name)
		}
	}
	return schema
}

func fieldSchema(f field) *jsonschema.Schema {
	schema := schemaOf(f.Type)
	if description := f.Tag.Get("jsonschema"); description != "" {
		schema.Description = description
	}
	chosen := schema
	if schema.Items != nil {
		chosen = schema.Items
	}
	for _, choice := range f.choices() {
		chosen.Enum = append(chosen.Enum, choice[0])
	}
	if _, ok := f.Tag.Lookup("default"); ok {
		preset := reflect.New(f.Type)
		if err := decodeField(nil, f, preset.Elem(), f.name); err != nil {
			panic("loose: a wrong default: " + err.Error())
		}
		schema.Default, _ = json.Marshal(preset.Interface()) // it was just read from JSON
	}
	least, most := f.bound("min"), f.bound("max")
	switch schema.Type {
	case "string":
		schema.MinLength, schema.MaxLength = whole(least), whole(most)
	case "array":
		schema.MinItems, schema.MaxItems = whole(least), whole(most)
	case "object":
		schema.MinProperties, schema.MaxProperties = whole(least), whole(most)
	default:
		schema.Minimum, schema.Maximum = least, most
	}
	return schema
}

func whole(bound *float64) *int {
	if bound == nil {
		return nil
	}
	return new(int(*bound))
}
