package routine

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"porthole/agent/tools"
	"porthole/internal/loose"
)

var (
	sentRequest = regexp.MustCompile(`\b(POST|PUT|PATCH|DELETE) (?:https?://[^/\s]+)?([^?\s]*?)(?:\?\S*)?: `)
	mishap      = regexp.MustCompile(`did not succeed|no answer yet|Nothing on the page changed`)
	alert       = regexp.MustCompile(`said ` + quoted)
	isReference = regexp.MustCompile(`^@?e\d+$`)
)

// describeCall returns a call that was chosen at a sight in the form that outlasts the day.
func describeCall(tool *tools.Tool, arguments []byte, result tools.Result, sight Sight) Call {
	call := Call{
		Tool: tool.Name, Arguments: map[string]any{}, Targets: map[string]Target{},
		Reads: !tool.Is(tools.Writes) && (!tool.Is(tools.Acts) || tool.Name == "browser-wait"), Wrote: result.Wrote,
		Mishaps: mishap.FindAllString(result.Text, -1),
	}
	for _, match := range sentRequest.FindAllStringSubmatch(result.Text, -1) {
		call.Sent = append(call.Sent, match[1]+" "+match[2])
	}
	var given map[string]any
	_ = json.Unmarshal(tools.Tidy(arguments), &given) // the gate has taken them
	for name, value := range given {
		name = canonical(tool, name)
		if _, isText := value.(string); name == "value" && !isText && value != nil {
			literal, _ := json.Marshal(value) // it came from JSON
			value = string(literal)
		}
		call.Arguments[name] = value
		written, _ := value.(string)
		ref := written
		switch {
		case name == "target" && result.Element != nil:
			ref, call.Context = result.Element.Ref, result.Element.Context
			call.Opaque = call.Opaque || strings.Trim(written, "0123456789., ") == ""
		case !isReference.MatchString(ref):
			call.Opaque = call.Opaque || reference.MatchString(ref)
			continue
		}
		target, seen := sight.describe("@" + strings.TrimPrefix(ref, "@"))
		if seen {
			call.Targets[name] = target
		}
		// A selector is the same words on any day, and only reads.
		call.Opaque = call.Opaque || !seen && (!call.Reads || isReference.MatchString(written))
	}
	return call
}

// canonical returns an argument's name as its tool's schema has it.
func canonical(tool *tools.Tool, name string) string {
	for known := range tool.Schema.Properties {
		if loose.Fold(known) == loose.Fold(name) {
			return known
		}
	}
	return cmp.Or(map[string]string{"ref": "target", "text": "value"}[loose.Fold(name)], name)
}
