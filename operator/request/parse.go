package request

import (
	"bytes"
	"errors"
	"net/http"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"porthole/internal/loose"
)

// The limits of a request. Each is well above real use.
const (
	MaxBody     = 32 << 20  // bytes
	MaxTask     = 100_000   // characters, of the task and of its restrictions
	MaxValues   = 1_000_000 // commas and line breaks in a body, each of which may start a value
	MaxNesting  = 64        // levels of metadata and of output_schema
	MaxSchema   = 256 << 10 // bytes of output_schema
	MaxMetadata = 256 << 10 // bytes
	MaxFiles    = 100
	MaxItems    = loose.MaxItems // of any other list or object
	MaxName     = 255            // bytes of an id, a key of idempotency, or the name of a file, model or profile
	MaxURL      = 8192           // bytes of an address or a key
)

// Schema describes the strict form of a request.
func Schema() *jsonschema.Schema { return loose.Schema[Request]() }

// Parse reads a request from JSON, fills in its defaults and checks it. Its error is always a *Refusal.
func Parse(body []byte) (*Request, error) {
	var r Request
	if err := Decode(body, &r); err != nil {
		return nil, err
	}
	if c := r.CopilotModel; c != nil && c.Model+c.Copilot.ModelProvider.ProviderName == "" && len(c.Copilot.ModelProvider.Credentials) == 0 {
		r.CopilotModel = nil // {} is how a form leaves an object out
	}
	for _, step := range []func() error{
		r.checkTexts, r.checkSizes, r.checkAddresses, r.checkFiles, r.checkWebhook, r.checkDomains, r.bindSecrets, r.checkInputs,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	r.inferStartURL()
	return &r, nil
}

// Decode reads the JSON body of any call as leniently as a request, and within the same limits.
// Its error is always a *Refusal.
func Decode(body []byte, into any) error {
	body, err := Text(body)
	if err != nil {
		return err
	}
	if bytes.Count(body, []byte(","))+bytes.Count(body, []byte(`\n`))+bytes.Count(body, []byte(`\r`)) > MaxValues {
		return TooLarge("", "the body holds more than %d values", MaxValues)
	}
	switch wrong, ok := errors.AsType[*loose.Error](loose.Decode(body, into)); {
	case !ok:
		return nil
	case wrong.TooMany:
		return TooLarge(wrong.Field, "%s", wrong.Message)
	default:
		return Invalid(wrong.Field, "%s", wrong.Message)
	}
}

// Text returns a body as UTF-8 with no byte-order mark. Its error is always a *Refusal.
func Text(body []byte) ([]byte, error) {
	if len(body) > MaxBody {
		return nil, BodyTooLarge()
	}
	body, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), body)
	if err != nil || !utf8.Valid(body) {
		return nil, Refuse(http.StatusBadRequest, "invalid_request", "the body is not UTF-8 text; send it uncompressed, in that encoding")
	}
	return body, nil
}

// BodyTooLarge returns the refusal of a body past MaxBody.
func BodyTooLarge() *Refusal { return TooLarge("", "the body holds more than %d MiB", MaxBody>>20) }
