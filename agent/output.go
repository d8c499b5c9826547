package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"porthole/agent/tools"
	"porthole/internal/text"
)

// OutputSchema is a JSON Schema that a run's output must meet.
type OutputSchema struct {
	source   []byte
	resolved *jsonschema.Resolved
}

// NewOutputSchema checks a caller's schema. It may refer to parts of itself, and to nothing outside.
func NewOutputSchema(source []byte) (*OutputSchema, error) {
	var schema jsonschema.Schema
	err := json.Unmarshal(source, &schema)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok { // its own words are of Go's types
		return nil, fmt.Errorf("not a JSON Schema: %s cannot be a JSON %s", cmp.Or(wrong.Field, "a schema"), wrong.Value)
	}
	if err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	// The validator takes two drafts, by their exact addresses, and would fail every output under any other.
	if strings.Contains(schema.Schema, "draft-0") {
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		schema.Schema = ""
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", err)
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, source); err != nil {
		return nil, err
	}
	return &OutputSchema{source: compact.Bytes(), resolved: resolved}, nil
}

// instruction gives the model the schema as words. In a tool's own schema, providers refuse many keywords.
func (s *OutputSchema) instruction() string {
	return "Give finish an output that meets this JSON Schema: " + string(s.source)
}

// accept returns the output if it meets the schema, as written or as JSON inside a string, and otherwise why not.
func (s *OutputSchema) accept(output json.RawMessage) (json.RawMessage, error) {
	if len(output) == 0 {
		return nil, errors.New("output is missing. " + s.instruction())
	}
	err := s.validate(output)
	var inner string
	if err != nil && json.Unmarshal(output, &inner) == nil {
		if unwrapped := tools.Tidy([]byte(inner)); inner != "" && json.Valid(unwrapped) {
			output, err = unwrapped, s.validate(unwrapped)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("output does not meet the schema: %s. Call finish again", text.Clip(strings.ReplaceAll(strings.TrimPrefix(err.Error(), "validating root: "), "validating ", "at "), 1000))
	}
	return output, nil
}

func (s *OutputSchema) validate(output []byte) error {
	var value any
	if err := json.Unmarshal(output, &value); err != nil {
		return err
	}
	return s.resolved.Validate(value)
}
