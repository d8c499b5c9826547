package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFoldFitsTheColumnsAndKeepsWordsWhole(t *testing.T) {
	for text, want := range map[string]string{
		"one two three four":        "one two\nthree four",
		"a list:\n\n  - one\n  - b": "a list:\n\n  - one\n  - b",
		"at https://example.com ok": "at\nhttps://example.com\nok",
		"找到最便宜，然后结账 now":            "找到最便\n宜，然后结\n账 now",
	} {
		assert.Equal(t, want, fold(text, 10))
	}
}
