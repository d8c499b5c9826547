package tools_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
	"porthole/sandbox/secret"
)

func TestTheNextRunsSecretIsHiddenBeforeALongNameIsCut(t *testing.T) {
	t.Parallel()
	const value = "token-0123456789-abcdefghij"
	s := toolstest.New(t)
	s.Open(sandboxtest.Serve(t, sandboxtest.Pages{"/": `<button>` + strings.Repeat("x ", 92) + value + `</button>`}).URL)
	require.Contains(t, s.Page(), "token-01")

	config := *s.Config()
	var err error
	config.Secrets, err = secret.NewVault(map[string]secret.Secret{"KEY": {Value: value, Domains: []string{"127.0.0.1"}}})
	require.NoError(t, err)
	s.Rebind(config)
	assert.NotContains(t, s.Page(), "token-01")
}
