package agent

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASchemaOfAnyDraftCanBeMet(t *testing.T) {
	for _, draft := range []string{
		"http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-07/schema", "http://json-schema.org/schema#",
		"https://json-schema.org/draft/2019-09/schema", "https://json-schema.org/draft/2020-12/schema#",
	} {
		schema, err := NewOutputSchema(fmt.Appendf(nil, `{"$schema": %q, "properties": {"n": {"$ref": "#/definitions/n"}}, "definitions": {"n": {"type": "integer"}}}`, draft))
		require.NoError(t, err, draft)
		assert.NoError(t, schema.validate([]byte(`{"n": 1}`)), draft)
		assert.Error(t, schema.validate([]byte(`{"n": "one"}`)), draft)
	}
	_, err := NewOutputSchema([]byte(`"name and price"`))
	assert.EqualError(t, err, "not a JSON Schema: a schema cannot be a JSON string")
}
