package request

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Base64 is bytes written in either alphabet of base64, padded or not, wrapped or not, or as a data: URL.
type Base64 []byte

var toPlainBase64 = strings.NewReplacer("-", "+", "_", "/", "=", "", " ", "", "\t", "")

// UnmarshalJSON decodes the text.
func (b *Base64) UnmarshalJSON(data []byte) error {
	var written string
	err := json.Unmarshal(data, &written)
	if _, payload, isURL := strings.Cut(written, ";base64,"); isURL {
		written = payload
	}
	if err == nil {
		*b, err = base64.RawStdEncoding.DecodeString(toPlainBase64.Replace(written))
	}
	if err != nil {
		return errors.New("give the file's bytes in base64")
	}
	return nil
}

// JSONSchema describes the strict form.
func (Base64) JSONSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
}
