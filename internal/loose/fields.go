// Package loose reads JSON as forms and models write it, and describes the strict form as JSON Schema.
//
// A struct is the one declaration for both. Its fields take these tags:
//
//	json:"name,omitzero"   the name; a field with neither omitzero nor omitempty is required
//	jsonschema:"…"         what the field means
//	alias:"other"          another name for it
//	enum:"a,b|c"           the values that it, or each of its items, may have; c is read as b
//	min:"1" max:"9"        bounds of a number, or of the length of a text, list or map
//	default:"…"            its value when it is left out, null or ""
//
// The package knows nothing of HTTP or of tools.
package loose

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"porthole/internal/text"
)

// Error says which field was refused, and why, in a sentence that names it.
type Error struct {
	Field   string // a path such as "browser.viewport"; empty for the whole input
	Message string
	TooMany bool // it is past MaxItems
}

func (e *Error) Error() string { return e.Message }

func refuse(path, format string, args ...any) *Error {
	subject := path
	if path == "" {
		subject = "the input"
	}
	return &Error{Field: path, Message: subject + " " + fmt.Sprintf(format, args...)}
}

// field is a struct field that JSON can set.
type field struct {
	reflect.StructField
	name     string
	required bool
}

// fieldsOf lists a struct's fields in order, with those of embedded structs in their place.
func fieldsOf(t reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" || name == "-" || !f.IsExported() {
			continue
		}
		_, hasDefault := f.Tag.Lookup("default")
		fields = append(fields, field{f, name, !hasDefault && !strings.Contains(options, "omit")})
	}
	return fields
}

func (f field) answersTo(name string) bool {
	return Fold(name) == Fold(f.name) || slices.ContainsFunc(f.list("alias"), func(alias string) bool { return Fold(name) == Fold(alias) })
}

func (f field) list(tag string) []string {
	return strings.FieldsFunc(f.Tag.Get(tag), func(r rune) bool { return r == ',' })
}

// choices returns each value of the field's enum, followed by the other words for it.
func (f field) choices() (choices [][]string) {
	for _, words := range f.list("enum") {
		choices = append(choices, strings.Split(words, "|"))
	}
	return choices
}

// Fold returns the form in which names are compared: lower case, without "_", "-" or spaces.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func unknownField(path, name string, fields []field) error {
	name = text.Clip(name, 80)
	if len(fields) == 0 {
		return refuse(join(path, name), "is not a known field; there are none")
	}
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return refuse(join(path, name), "is not a known field; the nearest is %q", text.Nearest(name, names, 1)[0])
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
