package secret_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/sandbox/secret"
)

func TestANumberInDataIsRedacted(t *testing.T) {
	vault, err := secret.NewVault(map[string]secret.Secret{"PIN": {Value: "482913", Domains: []string{"bank.example"}}})
	require.NoError(t, err)
	assert.JSONEq(t, `{"pin": "{{PIN}}", "others": [-1.5e3, true, "{{PIN}}"]}`, string(vault.RedactData([]byte(`{"pin": 482913, "others": [-1.5e3, true, "482913"]}`))))
	assert.Equal(t, `"{{PIN}}"`, string(vault.RedactData([]byte(`482913`))))
}
