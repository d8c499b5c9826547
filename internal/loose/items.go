package loose

import (
	"bytes"
	"encoding/json"
	"strings"
)

// MaxItems bounds a list, and the members of an object. Reading stops there, so a longer one is refused at no more cost.
// A value that is kept as it came, such as a JSON, is not looked into.
const MaxItems = 1000

func tooMany(path string) error {
	refusal := refuse(path, "holds more than %d items", MaxItems)
	refusal.TooMany = true
	return refusal
}

// object returns the members of valid JSON that is an object, an object as text, or null.
func object(raw json.RawMessage, path string) (map[string]json.RawMessage, error) {
	if raw = unwrap(raw); raw[0] != '{' && string(raw) != "null" {
		return nil, refuse(path, "must be a JSON object")
	}
	members := map[string]json.RawMessage{}
	return members, walk(raw, path, func(name string, value json.RawMessage) { members[name] = value })
}

// list returns the items of valid JSON: an array, a text that is split by commas or lines, or one item by itself.
func list(raw json.RawMessage, path string) (items []json.RawMessage, err error) {
	switch raw = unwrap(raw); raw[0] {
	case '[':
		err = walk(raw, path, func(_ string, item json.RawMessage) { items = append(items, item) })
	case '"':
		for item := range strings.FieldsFuncSeq(literal(raw), func(r rune) bool { return r == ',' || r == '\n' || r == '\r' }) {
			if item = strings.TrimSpace(item); item == "" {
				continue
			}
			if items = append(items, quote(item)); len(items) > MaxItems {
				return nil, tooMany(path)
			}
		}
	default:
		items = append(items, raw)
	}
	return items, err
}

// walk visits what a valid object or array holds. The items of an array have no name.
func walk(raw json.RawMessage, path string, visit func(name string, value json.RawMessage)) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	opening, _ := decoder.Token()
	for count := 0; decoder.More(); count++ {
		if count == MaxItems {
			return tooMany(path)
		}
		var name string
		if opening == json.Delim('{') {
			key, _ := decoder.Token()
			name, _ = key.(string)
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return refuse(path, "is not valid JSON: %v", err)
		}
		visit(name, value)
	}
	return nil
}
