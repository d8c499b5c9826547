package routine

import (
	"net/http"
	"slices"
	"strings"

	"porthole/agent/tools"
	"porthole/sandbox"
	"porthole/sandbox/outline"
)

// The mishaps of a Call, as they are stored.
const (
	requestFailed     = "did not succeed"
	requestUnanswered = "no answer yet"
	nothingChanged    = "Nothing on the page changed"
)

var writingMethods = []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// describeCall returns a call that was chosen at a sight in the form that outlasts the day.
func describeCall(tool *tools.Tool, result tools.Result, sight Sight) Call {
	call := Call{
		Tool: tool.Name, Arguments: result.Arguments, Targets: map[string]Target{},
		Reads: !tool.Is(tools.Writes) && (!tool.Is(tools.Acts) || tool.Name == "browser-wait"), Wrote: result.Wrote,
	}
	if result.Effects != nil {
		call.note(*result.Effects)
	}
	for name, value := range call.Arguments {
		written, _ := value.(string)
		ref := written
		switch aims := name == "next" || name == "value" && call.action() == "drag"; {
		case name == "target" && result.Element != nil:
			ref, call.Context = result.Element.Ref, result.Around
			call.Opaque = call.Opaque || strings.Trim(written, "0123456789., ") == ""
		case !aims || !sandbox.IsRef(written): // a text such as "e4" is no reference
			call.Opaque = call.Opaque || outline.WithoutRefs(written) != written
			continue
		}
		target, seen := sight.describe("@" + strings.TrimPrefix(ref, "@"))
		if seen {
			call.Targets[name] = target
		}
		// A selector is the same words on any day, and only reads.
		call.Opaque = call.Opaque || !seen && (!call.Reads || sandbox.IsRef(written))
	}
	return call
}

// note keeps what the call sent, and what went otherwise than planned.
func (c *Call) note(effects sandbox.Effects) {
	if effects.Quiet() {
		c.Mishaps = append(c.Mishaps, nothingChanged)
	}
	for _, request := range effects.Requests {
		switch {
		case request.Failed:
			c.Mishaps = append(c.Mishaps, requestFailed)
		case request.Outcome == "":
			c.Mishaps = append(c.Mishaps, requestUnanswered)
		}
		if slices.Contains(writingMethods, request.Method) {
			path, _, _ := strings.Cut(strings.TrimPrefix(request.URL, anyOrigin.FindString(request.URL)), "?")
			c.Sent = append(c.Sent, request.Method+" "+path)
		}
	}
}
