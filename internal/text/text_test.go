package text_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"porthole/internal/text"
)

func TestClipCutsBetweenCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, limit := rapid.String().Draw(t, "s"), rapid.IntRange(len("…"), 40).Draw(t, "limit")
		clipped := text.Clip(s, limit)
		require.True(t, utf8.ValidString(clipped))
		require.LessOrEqual(t, len(clipped), limit)
		require.Equal(t, len(s) <= limit, clipped == s)
		require.True(t, strings.HasPrefix(s, strings.TrimSuffix(clipped, "…")))
	})
}

func TestNearest(t *testing.T) {
	names := []string{"task", "max_steps", "llm_temperature", "timeout", "metadata"}
	for typed, meant := range map[string]string{"max_step": "max_steps", "temperature": "llm_temperature", "TIMOUT": "timeout"} {
		assert.Equal(t, []string{meant}, text.Nearest(typed, names, 1))
	}
	assert.Empty(t, text.Nearest("task", nil, 3))
}
