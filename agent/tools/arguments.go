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

var (
	fenced = regexp.MustCompile("(?s)^```[a-zA-Z]*(.*)```$")
	// slips matches a string, which may hold raw line breaks, and a comma before a closing bracket.
	slips     = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|,\s*[}\]]`)
	rawBreaks = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)
)

// Tidy returns JSON that a model wrote without the wrapping that models add, a Markdown fence or a string around an
// object, and without the slips that have only one meaning. Nothing at all becomes an empty object. What is still not
// JSON, such as a value that is cut off, stays as it is.
func Tidy(written []byte) []byte {
	written = bytes.TrimSpace(fenced.ReplaceAll(bytes.TrimSpace(written), []byte("$1")))
	if len(written) == 0 || string(written) == "null" {
		return []byte("{}")
	}
	var value loose.JSON
	if json.Unmarshal(written, &value) != nil && json.Unmarshal(mend(written), &value) != nil {
		return written
	}
	return value
}

func mend(written []byte) []byte {
	written = bytes.TrimPrefix(written, []byte("{}")) // which some gateways stream ahead of the arguments
	return slips.ReplaceAllFunc(written, func(slip []byte) []byte {
		if slip[0] == ',' {
			return slip[1:]
		}
		return []byte(rawBreaks.Replace(string(slip)))
	})
}

// TidyArguments is Tidy for a call's arguments, which it also takes out of an envelope such as {"arguments": {…}}.
func TidyArguments(written []byte) []byte {
	written = Tidy(written)
	var members map[string]loose.JSON
	_ = json.Unmarshal(written, &members) // anything else has no envelope
	for _, envelope := range []string{"arguments", "parameters", "input"} {
		if inner := members[envelope]; len(members) == 1 && bytes.HasPrefix(inner, []byte("{")) {
			return inner
		}
	}
	return written
}

// DecodeArguments reads the arguments of the named tool. Its error shows the right shape.
func DecodeArguments(name string, schema *jsonschema.Schema, arguments []byte, into any) error {
	if err := loose.Decode(TidyArguments(arguments), into); err != nil {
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
	_ = json.Unmarshal(TidyArguments(arguments), &args) // the name alone will do for broken arguments
	return describe(name, args)
}

func describe(name string, args map[string]any) string {
	words := []string{strings.TrimPrefix(name, "browser-")}
	if name == "browser-interact" && args["action"] != nil {
		words = nil
	}
	for _, key := range []string{"action", "url", "target", "ref", "selector"} {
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
