package request

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"sync"
)

// Settings are what may be kept of a request so that a person can make it again under the same rules.
type Settings struct {
	// Fields are those that differ from their defaults, by their names in a request.
	Fields map[string]json.RawMessage `json:"fields,omitzero"`
	// Withheld names the fields that were given, but are not kept since they hold credentials or files.
	Withheld []string `json:"withheld,omitzero"`
}

// repeated are the fields that say how a task is done. The others say which task, or belong to one caller's workflow.
var repeated = []string{
	"restrictions", "fallback_model", "llm_temperature", "max_steps", "timeout", "max_total_tokens", "max_tool_calls", "max_charge",
	"use_vision", "enable_recording", "start_url", "allowed_domains", "tools", "output_schema", "browser", "profile", "save_profile",
	"interactive", "approve_writes", "approve_before", "reply_timeout",
}

var defaults = sync.OnceValue(func() map[string]json.RawMessage {
	least, _ := Parse([]byte(`{"task": "x"}`)) // a task is all that is required
	return members(least)
})

// Settings returns the request's.
func (r *Request) Settings() Settings {
	plain := *r
	plain.Files, plain.WebhookURL, plain.WebhookSecret = nil, "", ""
	bare, withheld := plain.withoutCredentials()
	bare.Browser.HTTPAuth = nil
	for name, given := range map[string]bool{"secrets": len(r.Secrets) > 0, "files": len(r.Files) > 0, "base_url": r.BaseURL != ""} {
		if given {
			withheld = append(withheld, name)
		}
	}
	slices.Sort(withheld)
	fields := members(&bare)
	maps.DeleteFunc(fields, func(name string, value json.RawMessage) bool {
		return !slices.Contains(repeated, name) || bytes.Equal(value, defaults()[name])
	})
	return Settings{fields, slices.Compact(withheld)}
}

func members(r *Request) (fields map[string]json.RawMessage) {
	encoded, _ := json.Marshal(r) // it was read from JSON
	_ = json.Unmarshal(encoded, &fields)
	return fields
}
