package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"porthole/internal/loose"
)

var fenced = regexp.MustCompile("(?s)^```[a-zA-Z]*(.*)```$")

// Tidy returns JSON that a model wrote without the wrapping that models add: a Markdown fence, or a
// string around an object. Nothing at all becomes an empty object. What is not JSON stays as it is.
func Tidy(written []byte) []byte {
	written = bytes.TrimSpace(fenced.ReplaceAll(bytes.TrimSpace(written), []byte("$1")))
	if len(written) == 0 || string(written) == "null" {
		return []byte("{}")
	}
	var value loose.JSON
	if json.Unmarshal(written, &value) != nil {
		return written
	}
	return value
}

// DecodeArguments reads the arguments of the named tool. Its error shows the right shape.
func DecodeArguments(name string, schema *jsonschema.Schema, arguments []byte, into any) error {
	if err := loose.Decode(Tidy(arguments), into); err != nil {
		return BadArguments("%v. %s takes %s", err, name, shape(schema))
	}
	return nil
}

// shape writes a schema the short way: {"action": "get"|"set", "name"?: string}.
func shape(schema *jsonschema.Schema) string {
	var parts []string
	switch {
	case len(schema.Enum) > 0:
		for _, choice := range schema.Enum {
			parts = append(parts, fmt.Sprintf("%q", choice))
		}
		return strings.Join(parts, "|")
	case schema.Items != nil:
		return "[" + shape(schema.Items) + "]"
	case schema.Properties != nil:
		for _, name := range schema.PropertyOrder {
			mark := "?"
			if slices.Contains(schema.Required, name) {
				mark = ""
			}
			parts = append(parts, fmt.Sprintf("%q%s: %s", name, mark, shape(schema.Properties[name])))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case schema.Type == "":
		return "any"
	default:
		return schema.Type
	}
}

// Describe puts a call into words, such as: click @e3, or: navigate https://example.com.
func Describe(name string, arguments []byte) string {
	var args map[string]any
	_ = json.Unmarshal(Tidy(arguments), &args) // the name alone will do for broken arguments
	words := []string{strings.TrimPrefix(name, "browser-")}
	if name == "browser-interact" && args["action"] != nil {
		words = nil
	}
	for _, key := range []string{"action", "url", "target"} {
		if word, ok := args[key].(string); ok && word != "" {
			words = append(words, word)
		}
	}
	for _, key := range []string{"value", "text", "query", "question", "expression", "pattern", "name"} {
		if word, ok := args[key].(string); ok {
			words = append(words, fmt.Sprintf("%.200q", word))
		}
	}
	return strings.Join(words, " ")
}
