package agui

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/operator/request"
)

func TestALimitIsTakenWhereverItStands(t *testing.T) {
	const messages = `"messages": [{"id": "1", "role": "User", "content": "Buy tea."}]`
	for _, body := range []string{
		`{"threadId": "t", "state": {}, "tools": [{"name": "x"}], "context": [], ` + messages + `, "forwardedProps": {"maxSteps": 3}}`,
		`{"threadId": "t", ` + messages + `, "forwardedProps": {"theirs": 1, "porthole": "{\"max_steps\": 3}"}}`,
		`{"thread_id": "t", ` + messages + `, "max_steps": "3", "forwardedProps": null}`,
		`{"thread_id": "t", "Messages": "[{\"role\": \"user\", \"content\": \"Buy tea.\"}]", "forwarded_props": "{\"max_steps\": 3}"}`,
		`{"threadId": "t", "max_steps": 3, "messages": [` + strings.Repeat(`{"role": "assistant"},`, request.MaxItems) + `{"role": "user", "content": "Buy tea."}]}`,
		`{"thread_id": "t", "task": "Buy tea.", "max_steps": 3}`,
	} {
		input, err := Parse([]byte(body))
		require.NoError(t, err, body)
		assert.Equal(t, []any{"Buy tea.", "t", 3}, []any{input.Request.Task, input.Request.ThreadID, input.Request.MaxSteps}, body)
	}

	for body, words := range map[string]string{
		`{` + messages + `, "max_step": 3}`:                                   `"max_steps"`,
		`{` + messages + `, "tools": ["browser-find"]}`:                       "tools[0]",
		`{` + messages + `, "timeout": 9, "forwardedProps": {"timeout": 10}}`: "twice",
		`{"messages": [{"role": "system", "content": "Be brief."}]}`:          "role user",
	} {
		_, err := Parse([]byte(body))
		assert.ErrorContains(t, err, words, body)
	}
}
