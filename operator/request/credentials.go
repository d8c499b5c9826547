package request

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"net/url"

	"porthole/sandbox"
	"porthole/sandbox/guard"
)

// Fingerprint is the same for two requests that ask for the same work: those that differ only in their credentials,
// their webhook, their key of idempotency, and whether the run outlives its stream.
func (r *Request) Fingerprint() string {
	bare, _ := r.withoutCredentials()
	bare.WebhookURL, bare.WebhookEvents, bare.IdempotencyKey, bare.Detach = "", nil, "", false
	bare.Metadata, bare.OutputSchema = sortedKeys(bare.Metadata), sortedKeys(bare.OutputSchema)
	digest := sha256.New()
	_ = json.NewEncoder(digest).Encode(bare) // it was read from JSON
	return hex.EncodeToString(digest.Sum(nil))
}

// sortedKeys returns the same JSON with the members of its objects in order.
func sortedKeys(raw []byte) []byte {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return nil
	}
	sorted, _ := json.Marshal(value)
	return sorted
}

// withoutCredentials returns a copy of the request that holds none, and the fields that held one.
func (r *Request) withoutCredentials() (bare Request, fields []string) {
	bare = *r
	erase := func(field string, value *string) {
		if *value != "" {
			*value, fields = "", append(fields, field)
		}
	}
	eraseUser := func(field string, address *string) {
		if parsed, err := url.Parse(*address); err == nil && parsed.User != nil {
			parsed.User = nil
			*address, fields = parsed.String(), append(fields, field)
		}
	}
	erase("api_key", &bare.APIKey)
	erase("webhook_secret", &bare.WebhookSecret)
	eraseUser("base_url", &bare.BaseURL)
	eraseUser("start_url", &bare.StartURL)
	eraseUser("webhook_url", &bare.WebhookURL)
	if proxy, err := guard.ParseUpstream(r.Browser.Proxy); err == nil && r.Browser.Proxy != "" {
		bare.Browser.Proxy = proxy.String()
		eraseUser("browser.proxy", &bare.Browser.Proxy)
	}
	if auth := r.Browser.HTTPAuth; auth != nil {
		bare.Browser.HTTPAuth, fields = &sandbox.HTTPAuth{Origin: auth.Origin}, append(fields, "browser.http_auth")
	}
	if r.CopilotModel != nil && len(r.CopilotModel.Copilot.ModelProvider.Credentials) > 0 {
		bare.CopilotModel, fields = new(*r.CopilotModel), append(fields, "copilotModel")
		bare.CopilotModel.Copilot.ModelProvider.Credentials = nil
	}
	bare.Secrets = maps.Clone(r.Secrets)
	for name, s := range bare.Secrets {
		erase("secrets", &s.Value)
		erase("secrets", &s.TOTP)
		bare.Secrets[name] = s
	}
	return bare, fields
}
