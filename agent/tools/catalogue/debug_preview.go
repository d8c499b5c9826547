package catalogue

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/runtime"

	"porthole/agent/tools"
	"porthole/sandbox/devtools"
)

var formatSpecifier = regexp.MustCompile(`%[sdifoOc%]`)

// formatConsole joins a console call's arguments as a console prints them (https://console.spec.whatwg.org/#formatter).
func formatConsole(s *tools.Session, args []*runtime.RemoteObject) string {
	var words []string
	if len(args) > 1 && args[0].Type == "string" {
		format := describeValue(s, args[0])
		args = args[1:]
		words = append(words, formatSpecifier.ReplaceAllStringFunc(format, func(specifier string) string {
			if specifier == "%%" {
				return "%"
			}
			if len(args) == 0 {
				return specifier
			}
			value := args[0]
			if args = args[1:]; specifier == "%c" {
				return ""
			}
			return describeValue(s, value)
		}))
	}
	for _, value := range args {
		words = append(words, describeValue(s, value))
	}
	return strings.Join(words, " ")
}

// describeThrown returns an exception's message without its stack.
func describeThrown(s *tools.Session, details *runtime.ExceptionDetails) string {
	if details.Exception == nil {
		return details.Text
	}
	message, _, _ := strings.Cut(describeValue(s, details.Exception), "\n    at ")
	if strings.Contains(details.Text, message) {
		return details.Text
	}
	return details.Text + " " + message
}

// describeValue writes a value from what DevTools sent with it, which for an object is its first few members.
func describeValue(s *tools.Session, value *runtime.RemoteObject) string {
	var written string
	switch {
	case value.Type == "string" && devtools.Decode(value.Value, &written) == nil:
		return written
	case value.Preview == nil || value.Subtype != "" && value.Subtype != "array":
		return cmp.Or(value.Description, string(value.Value), string(value.Type))
	}
	var members []string
	for _, property := range value.Preview.Properties {
		member := cmp.Or(property.Value, string(property.Type))
		if property.Type == "string" {
			member = strconv.Quote(s.Config().Secrets.Redact(property.Value))
		}
		// V8 cuts the middle out of a long text, and the ends of a secret would not be recognised.
		if strings.Contains(member, "…") && len(s.Config().Secrets.Names()) > 0 {
			member = "(a long text)"
		}
		if value.Subtype != "array" {
			member = property.Name + ": " + member
		}
		members = append(members, member)
	}
	if value.Preview.Overflow {
		members = append(members, "…")
	}
	if value.Subtype == "array" {
		return "[" + strings.Join(members, ", ") + "]"
	}
	return "{" + strings.Join(members, ", ") + "}"
}
