package tools_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"porthole/agent/tools"
)

func TestArgumentsAreTakenWhereTheyHaveOneMeaning(t *testing.T) {
	const want = `{"value": "a,]\nb", "files": ["c"]}`
	for name, written := range map[string]string{
		"fenced":                "```json\n" + want + "\n```",
		"in a string":           strconv.Quote(want),
		"a raw line break":      strings.Replace(want, `\n`, "\n", 1),
		"commas at the ends":    `{"value": "a,]\nb", "files": ["c",], }`,
		"after an empty object": "{}" + want,
		"in an envelope":        `{"arguments": ` + strconv.Quote(want) + `}`,
	} {
		assert.JSONEq(t, want, string(tools.TidyArguments([]byte(written))), name)
	}
	for end := 1; end < len(want); end++ {
		assert.False(t, json.Valid(tools.TidyArguments([]byte(want[:end]))), "what is cut off is never completed: %s", want[:end])
	}
	assert.False(t, json.Valid(tools.TidyArguments([]byte(want+want))), "two calls are not one")
}
