package request

import (
	"encoding/json"
	"net/url"
	"strings"
)

// FormJSON returns the JSON object that a form or a query stands for. A repeated name makes a list, and
// browser.locale or browser[locale] names a member of an object.
func FormJSON(form url.Values) ([]byte, error) {
	root := map[string]any{}
	for name, values := range form {
		path := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
		if len(path) == 0 || len(path) > MaxNesting {
			return nil, Invalid("", "%.80q is not the name of a field", name)
		}
		var value any = values
		if len(values) == 1 {
			value = values[0]
		}
		if !put(root, path, value) {
			return nil, Invalid(path[0], "%.80s is given twice, in different ways", path[0])
		}
	}
	return json.Marshal(root)
}

// put sets the member at path, and reports whether its place was free.
func put(object map[string]any, path []string, value any) bool {
	held, taken := object[path[0]]
	if len(path) == 1 {
		object[path[0]] = value
		return !taken
	}
	if !taken {
		held = map[string]any{}
		object[path[0]] = held
	}
	inner, ok := held.(map[string]any)
	return ok && put(inner, path[1:], value)
}

// FromQuery reads a request from a URL's query. It refuses credentials, because URLs are kept in logs and histories.
func FromQuery(query url.Values) (*Request, error) {
	body, err := FormJSON(query)
	if err != nil {
		return nil, err
	}
	r, err := Parse(body)
	if err != nil {
		return nil, err
	}
	if _, fields := r.withoutCredentials(); len(fields) > 0 {
		return nil, Invalid(fields[0], "%s holds a credential, and URLs are kept in logs: send it in the body of a POST", fields[0])
	}
	return r, nil
}
