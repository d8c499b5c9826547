package request

import (
	"fmt"
	"net/http"
	"time"
)

// Refusal is a call that the service turns down, in words that are safe to show its caller.
// Over HTTP it is the body {"error": refusal}, with its Status.
type Refusal struct {
	Status  int    `json:"-"`
	Code    string `json:"code" jsonschema:"A stable name for the kind of refusal"`
	Message string `json:"message" jsonschema:"What is wrong, and what to do about it"`
	Field   string `json:"field,omitzero" jsonschema:"The field at fault, if there is one"`
	RunID   string `json:"run_id,omitzero" jsonschema:"The run that an idempotency key already belongs to"`
	// RetryAfter is how long to wait before the same call may succeed.
	RetryAfter time.Duration `json:"-"`
}

func (r *Refusal) Error() string { return r.Message }

// Refuse returns a refusal of a whole call.
func Refuse(status int, code, format string, args ...any) *Refusal {
	return &Refusal{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid returns a refusal of one field's value.
func Invalid(field, format string, args ...any) *Refusal {
	refusal := Refuse(http.StatusBadRequest, "invalid_request", format, args...)
	refusal.Field = field
	return refusal
}

// TooLarge returns a refusal of a field that is past its limit, or of the body if field is empty.
func TooLarge(field, format string, args ...any) *Refusal {
	refusal := Refuse(http.StatusRequestEntityTooLarge, "too_large", format, args...)
	refusal.Field = field
	return refusal
}

// NotFound returns the refusal for a thing that does not exist, or that is another tenant's.
func NotFound(format string, args ...any) *Refusal {
	return Refuse(http.StatusNotFound, "not_found", format, args...)
}

// Unavailable returns a refusal of a call that may well succeed in a moment.
func Unavailable(format string, args ...any) *Refusal {
	refusal := Refuse(http.StatusServiceUnavailable, "unavailable", format, args...)
	refusal.RetryAfter = 5 * time.Second
	return refusal
}
