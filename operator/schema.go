package operator

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"porthole/internal/loose"
)

// A schema describes a part of a call. It is worked out anew when it is asked for, so that a start pays for none.
type schema func() *jsonschema.Schema

// takes describes what a route reads into T, under a title if it has one.
func takes[T any](title string) schema {
	return schema(loose.Schema[T]).changed(func(s *jsonschema.Schema) { s.Title = title })
}

// gives describes the T that a route writes. Inference takes the fields of an embedded pointer for required, so a T
// that has one must name the fields that are always there.
func gives[T any](title string, always ...string) schema {
	return func() *jsonschema.Schema {
		s, err := jsonschema.For[T](&jsonschema.ForOptions{
			TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {}},
		})
		if err != nil {
			panic(err) // T cannot be JSON
		}
		s.Title, s.AdditionalProperties = title, nil
		if always != nil {
			s.Required = always
		}
		return s
	}
}

func (describe schema) changed(change func(*jsonschema.Schema)) schema {
	return func() *jsonschema.Schema {
		s := describe()
		change(s)
		return s
	}
}

// only describes an object with the properties that keep accepts, and no title.
func (describe schema) only(keep func(name string) bool) schema {
	return describe.changed(func(s *jsonschema.Schema) {
		s.Title = ""
		s.PropertyOrder = slices.DeleteFunc(s.PropertyOrder, func(name string) bool { return !keep(name) })
		maps.DeleteFunc(s.Properties, func(name string, _ *jsonschema.Schema) bool { return !keep(name) })
	})
}
