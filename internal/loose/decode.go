package loose

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"porthole/internal/text"
)

// Decode reads data into the value that into points to. Its error is always an *Error.
//
// Names match whatever their case, "_" or "-". A number or a truth value may come as text, an object
// as JSON text, and a list as text split by commas or lines. Null, "" and an object with nothing but those
// mean the default, except that "" sets a *string. A type with its own UnmarshalJSON gets its value as it came.
func Decode(data []byte, into any) error {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if len(data) == 0 {
		data = []byte("{}")
	}
	var raw json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		return refuse("", "is not valid JSON: %v", err)
	}
	return decode(raw, reflect.ValueOf(into).Elem(), "")
}

// DecodeStruct is Decode for a type's own UnmarshalJSON, which it does not call again.
func DecodeStruct(data []byte, into any) error {
	return decodeStruct(data, reflect.ValueOf(into).Elem(), "")
}

// Given returns the members that data gave a struct which was decoded from it, in their strict form and under their
// declared names. Defaults are left out.
func Given(data []byte, decoded any) map[string]any {
	members, _ := object(data, "") // it has been decoded
	v, given := reflect.ValueOf(decoded), map[string]any{}
	for _, f := range fieldsOf(v.Type()) {
		for name, raw := range members {
			if f.answersTo(name) && !isBlank(raw, f.Type) {
				var value any
				strict, _ := json.Marshal(v.FieldByIndex(f.Index).Interface()) // it was read from JSON
				_ = json.Unmarshal(strict, &value)
				given[f.name] = value
			}
		}
	}
	return given
}

func decode(raw json.RawMessage, v reflect.Value, path string) error {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	if own, ok := reflect.TypeAssert[json.Unmarshaler](v.Addr()); ok {
		return blame(path, own.UnmarshalJSON(raw))
	}
	switch {
	case v.Kind() == reflect.Interface, v.Type() == reflect.TypeFor[[]byte]():
		return blame(path, json.Unmarshal(raw, v.Addr().Interface()))
	case v.Kind() == reflect.Struct:
		return decodeStruct(raw, v, path)
	case v.Kind() == reflect.Map:
		return decodeMap(raw, v, path)
	case v.Kind() == reflect.Slice:
		return decodeList(raw, v, path)
	default:
		return decodeScalar(raw, v, path)
	}
}

// blame puts path on the error of a type that decodes itself.
func blame(path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*Error](err); ok && inner.Field != "" {
		return &Error{Field: join(path, inner.Field), Message: join(path, inner.Message), TooMany: inner.TooMany}
	} else if ok && inner.TooMany {
		return tooMany(path)
	}
	return refuse(path, "is not valid: %v", err)
}

func decodeStruct(raw json.RawMessage, v reflect.Value, path string) error {
	members, err := object(raw, path)
	if err != nil {
		return err
	}
	fields := fieldsOf(v.Type())
	given := make([]json.RawMessage, len(fields))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		i := slices.IndexFunc(fields, func(f field) bool { return f.answersTo(name) })
		switch {
		case i < 0:
			return unknownField(path, name, fields)
		case isBlank(members[name], fields[i].Type):
		case given[i] != nil && !bytes.Equal(given[i], members[name]):
			return refuse(join(path, fields[i].name), "is given twice, with different values")
		default:
			given[i] = members[name]
		}
	}
	for i, f := range fields {
		if err := decodeField(given[i], f, v.FieldByIndex(f.Index), join(path, f.name)); err != nil {
			return err
		}
	}
	return nil
}

// decodeField sets one field from raw, which is nil if the field was left out.
func decodeField(raw json.RawMessage, f field, v reflect.Value, path string) error {
	preset, hasDefault := f.Tag.Lookup("default")
	switch {
	case raw != nil:
	case hasDefault:
		raw = quote(preset)
	case f.required:
		return refuse(path, "is required")
	case v.Kind() == reflect.Struct && !slices.ContainsFunc(fieldsOf(f.Type), func(f field) bool { return f.required }):
		return decodeStruct([]byte("{}"), v, path) // for the defaults inside it
	default:
		return nil
	}
	if err := decode(raw, v, path); err != nil {
		return err
	}
	return constrain(f, reflect.Indirect(v), path)
}

func decodeMap(raw json.RawMessage, v reflect.Value, path string) error {
	members, err := object(raw, path)
	if err != nil {
		return err
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), len(members)))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		item := reflect.New(v.Type().Elem()).Elem()
		if err := decode(members[name], item, join(path, text.Clip(name, 80))); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(name).Convert(v.Type().Key()), item)
	}
	return nil
}

func decodeList(raw json.RawMessage, v reflect.Value, path string) error {
	items, err := list(raw, path)
	if err != nil {
		return err
	}
	items = slices.DeleteFunc(items, func(item json.RawMessage) bool { return isBlank(item, v.Type().Elem()) })
	if len(items) == 0 {
		return nil
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := decode(item, v.Index(i), fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	return nil
}

var truths = map[string]bool{
	"true": true, "yes": true, "on": true, "1": true, "checked": true,
	"false": false, "no": false, "off": false, "0": false, "unchecked": false,
}

// Truth reads a word for true or false, and reports whether it is one.
func Truth(word string) (truth, ok bool) {
	truth, ok = truths[strings.ToLower(strings.TrimSpace(word))]
	return truth, ok
}

func decodeScalar(raw json.RawMessage, v reflect.Value, path string) error {
	written := literal(raw)
	number, err := strconv.ParseFloat(strings.TrimSpace(written), 64)
	isNumber := err == nil && math.Abs(number) < 1<<53
	isWhole := isNumber && number == math.Trunc(number)
	truth, isTruth := Truth(written)

	switch {
	case v.Kind() == reflect.String && (raw[0] == '{' || raw[0] == '['):
		return refuse(path, "must be text, not an object or a list")
	case v.Kind() == reflect.String:
		v.SetString(written)
	case v.Kind() == reflect.Bool && isTruth:
		v.SetBool(truth)
	case v.Kind() == reflect.Bool:
		return refuse(path, "must be true or false, not %.40q", written)
	case v.CanFloat() && isNumber:
		v.SetFloat(number)
	case v.CanFloat():
		return refuse(path, "must be a number such as 0.5, not %.40q", written)
	case v.CanInt() && isWhole && !v.OverflowInt(int64(number)):
		v.SetInt(int64(number))
	case v.CanUint() && isWhole && number >= 0 && !v.OverflowUint(uint64(number)):
		v.SetUint(uint64(number))
	default:
		return refuse(path, "must be a whole number such as 25, not %.40q", written)
	}
	return nil
}

// unwrap returns the object or array that a JSON string holds, and any other value as it is.
func unwrap(raw json.RawMessage) json.RawMessage {
	if raw[0] != '"' {
		return raw
	}
	inner := []byte(strings.TrimSpace(literal(raw)))
	if json.Valid(inner) && (inner[0] == '{' || inner[0] == '[') {
		return inner
	}
	return raw
}

// literal returns a JSON string's text, nothing for null, and any other value as it was written.
func literal(raw json.RawMessage) string {
	var s string
	if json.Unmarshal(raw, &s) != nil {
		return string(raw)
	}
	return s
}

func quote(s string) json.RawMessage {
	quoted, _ := json.Marshal(s) // a string always marshals
	return quoted
}

// isBlank reports whether raw stands for the default of a value of type t.
func isBlank(raw json.RawMessage, t reflect.Type) bool {
	const longestBlank = 256
	switch {
	case t == reflect.TypeFor[*string]():
		return string(raw) == "null"
	case t.Kind() == reflect.String:
		return string(raw) == "null" || string(raw) == `""`
	case len(raw) > longestBlank:
		return false
	case t.Kind() == reflect.Pointer:
		return isBlank(raw, t.Elem())
	case string(raw) == "[]": // which is also how PHP writes an empty object
		return t.Kind() == reflect.Map || t.Kind() == reflect.Struct
	case t.Kind() == reflect.Struct && unwrap(raw)[0] == '{':
		return isBlankStruct(raw, t)
	default:
		return strings.TrimSpace(literal(raw)) == ""
	}
}

// isBlankStruct reports whether an object is a group of a form's fields of which none was filled in.
func isBlankStruct(raw json.RawMessage, t reflect.Type) bool {
	members, _ := object(raw, "")
	for name, value := range members {
		if !slices.ContainsFunc(fieldsOf(t), func(f field) bool { return f.answersTo(name) && isBlank(value, f.Type) }) {
			return false
		}
	}
	return true
}
