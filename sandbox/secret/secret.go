// Package secret keeps a run's secrets away from its model and its records. A Vault turns placeholders such as
// {{PASSWORD}} into values for the domains that may have them, and turns values, however they are echoed, back into
// placeholders. It stores nothing on disk.
package secret

import (
	"bytes"
	"encoding/json"

	"porthole/internal/loose"
)

// A Secret is a text or a TOTP seed, and the domains where it may be typed. Exactly one of Value, TOTP and Ref is set.
type Secret struct {
	Value   string   `json:"value,omitzero" jsonschema:"the text to type"`
	TOTP    string   `json:"totp,omitzero" jsonschema:"a TOTP seed, base32 or otpauth://; its current code is typed"`
	Ref     string   `json:"ref,omitzero" jsonschema:"the name of a secret that the server keeps"`
	Domains []string `json:"domains,omitzero" jsonschema:"hosts, with their subdomains, in whose frames it may be typed"`
}

// UnmarshalJSON takes the object, or a bare text or number as its Value.
func (s *Secret) UnmarshalJSON(data []byte) error {
	type fields Secret
	if data = bytes.TrimSpace(data); !bytes.HasPrefix(data, []byte("{")) {
		var err error
		if data, err = json.Marshal(map[string]json.RawMessage{"value": data}); err != nil {
			return err
		}
	}
	return loose.Decode(data, (*fields)(s))
}
