package request

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"porthole/sandbox"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// checkTexts takes off what pasting adds to a text, and holds each to its length.
func (r *Request) checkTexts() error {
	for _, prose := range []struct {
		field string
		value *string
	}{{"task", &r.Task}, {"restrictions", &r.Restrictions}} {
		*prose.value = strings.TrimSpace(lineEnds.Replace(*prose.value))
		if utf8.RuneCountInString(*prose.value) > MaxTask {
			return TooLarge(prose.field, "%s holds more than %d characters", prose.field, MaxTask)
		}
	}
	if r.Task == "" {
		return Invalid("task", "task is required")
	}
	for _, line := range []struct {
		field string
		value *string
		limit int
	}{
		{"model", &r.Model, MaxName},
		{"api_key", &r.APIKey, MaxURL},
		{"base_url", &r.BaseURL, MaxURL},
		{"fallback_model", &r.FallbackModel, MaxName},
		{"start_url", &r.StartURL, MaxURL},
		{"profile", &r.Profile, MaxName},
		{"continue_from", &r.ContinueFrom, MaxName},
		{"idempotency_key", &r.IdempotencyKey, MaxName},
		{"webhook_url", &r.WebhookURL, MaxURL},
		{"webhook_secret", &r.WebhookSecret, MaxURL},
		{"workspace_id", &r.WorkspaceID, MaxName},
		{"thread_id", &r.ThreadID, MaxName},
	} {
		if err := checkLine(line.field, line.value, line.limit); err != nil {
			return err
		}
	}
	return nil
}

func checkLine(field string, value *string, limit int) error {
	*value = strings.TrimSpace(*value)
	switch {
	case len(*value) > limit:
		return Invalid(field, "%s holds more than %d bytes", field, limit)
	case strings.ContainsFunc(*value, unicode.IsControl):
		return Invalid(field, "%s must be one line of text", field)
	}
	return nil
}

// SetIdempotencyKey takes the key of an Idempotency-Key header, which may be in quotes or empty.
func (r *Request) SetIdempotencyKey(header string) error {
	key := strings.Trim(header, `" `)
	switch {
	case key == "":
		return nil
	case r.IdempotencyKey != "" && r.IdempotencyKey != key:
		return Invalid("idempotency_key", "idempotency_key differs from the Idempotency-Key header; send one of them")
	}
	r.IdempotencyKey = key
	return checkLine("idempotency_key", &r.IdempotencyKey, MaxName)
}

func (r *Request) checkSizes() error {
	for _, size := range []struct {
		field       string
		held, limit int
		unit        string
	}{
		{"files", len(r.Files), MaxFiles, "files"},
		{"metadata", len(r.Metadata), MaxMetadata, "bytes"},
		{"metadata", nesting(r.Metadata), MaxNesting, "levels"},
		{"output_schema", len(r.OutputSchema), MaxSchema, "bytes"},
		{"output_schema", nesting(r.OutputSchema), MaxNesting, "levels"},
	} {
		if size.held > size.limit {
			return TooLarge(size.field, "%s holds more than %d %s", size.field, size.limit, size.unit)
		}
	}
	return nil
}

// nesting returns how many objects and arrays lie around the deepest part of a JSON value.
func nesting(value []byte) (deepest int) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	for depth := 0; ; deepest = max(deepest, depth) {
		switch token, _ := decoder.Token(); token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if depth == 0 || decoder.InputOffset() > MaxSchema+MaxMetadata {
			return deepest
		}
	}
}

func (r *Request) checkAddresses() error {
	if r.StartURL != "" {
		r.StartURL = sandbox.WithScheme(r.StartURL)
	}
	for _, given := range []struct{ field, value string }{{"start_url", r.StartURL}, {"webhook_url", r.WebhookURL}} {
		parsed, err := url.Parse(given.value)
		if given.value != "" && (err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https") {
			return Invalid(given.field, "%s must be an http or https address, such as https://example.com/", given.field)
		}
	}
	return nil
}

// checkFiles leaves each file with a name of its own and no folder, as a browser's file input does.
func (r *Request) checkFiles() error {
	taken := map[string]bool{}
	for i := range r.Files {
		field, name := fmt.Sprintf("files[%d].name", i), &r.Files[i].Name
		*name = path.Base(strings.ReplaceAll(*name, `\`, "/"))
		if err := checkLine(field, name, MaxName); err != nil {
			return err
		}
		switch {
		case strings.Trim(*name, "./") == "":
			return Invalid(field, "%s must be the name of a file, such as report.pdf", field)
		case len(r.Files[i].Content) == 0:
			return Invalid(fmt.Sprintf("files[%d].content_base64", i), "the file %q is empty", *name)
		case taken[*name]:
			return Invalid(field, "two files are named %q", *name)
		}
		taken[*name] = true
	}
	return nil
}

func (r *Request) checkWebhook() error {
	if r.WebhookURL == "" && len(r.WebhookEvents) > 0 {
		return Invalid("webhook_events", "webhook_events needs webhook_url")
	}
	return nil
}
