package secret_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/sandbox/secret"
)

func TestWhatAPersonTypesIsHiddenWhole(t *testing.T) {
	vault, err := secret.NewVault(nil)
	require.NoError(t, err)
	for _, key := range "keströ\bel" {
		require.NoError(t, vault.Type(string(key)))
	}
	vault.Add("sk-0123456789")
	assert.Equal(t, "[redacted] kest [redacted]", vault.Redact("kestrel kest sk-0123456789"))

	vault.EndTyping()
	require.NoError(t, vault.Type("no"))
	assert.Equal(t, "[redacted] no", vault.Redact("kestrel no"))

	for i := 0; i < 100 && err == nil; i++ {
		err = vault.Type(strings.Repeat("x", 8000))
	}
	assert.ErrorContains(t, err, "at most 256 KiB")
}
