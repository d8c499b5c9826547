package request_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/operator/request"
)

func TestSettingsKeepTheRulesAndNoCredential(t *testing.T) {
	r, err := request.Parse([]byte(`{"task": "Buy", "model": "custom/m", "base_url": "https://example.com/v1?key=k1", "api_key": "k2",
		"allowed_domains": "example.com", "max_steps": 100, "enable_recording": false, "secrets": {"PIN": "k3k3k3k3"},
		"files": [{"name": "a", "content_base64": "azQ="}], "webhook_url": "https://example.com/k5", "webhook_secret": "k6",
		"browser": {"locale": "de-DE", "http_auth": {"origin": "https://example.com", "username": "k7", "password": "k8k8k8k8"}}}`))
	require.NoError(t, err)
	kept, err := json.Marshal(r.Settings())
	require.NoError(t, err)
	assert.JSONEq(t, `{"fields": {"allowed_domains": ["example.com"], "enable_recording": false, "browser": {"locale": "de-DE"}},
		"withheld": ["api_key", "base_url", "browser.http_auth", "files", "secrets"]}`, string(kept))
}
