package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"porthole/internal/text"
)

// failure is an endpoint's refusal, in an HTTP status or inside a stream.
type failure struct {
	status     int // zero inside a stream, unless the error gives one
	body       string
	retryAfter *time.Duration
}

func (f *failure) Error() string {
	reason := text.Line(cmp.Or(explanation(f.body), f.body, http.StatusText(f.status)))
	if f.status == 0 {
		return reason
	}
	return fmt.Sprintf("%s (status %d)", reason, f.status)
}

// streamFailure reads an error that came under status 200.
func streamFailure(body []byte) *failure {
	f := &failure{body: string(body)}
	if match := statusCode.FindStringSubmatch(f.body); match != nil {
		f.status, _ = strconv.Atoi(match[1]) // three digits
	}
	return f
}

var statusCode = regexp.MustCompile(`"code": ?"?([45]\d\d)\b`)

// explanation finds the sentence in an error's body, in whichever of the vendors' shapes it has.
func explanation(body string) string {
	var value any
	_ = json.Unmarshal([]byte(strings.TrimPrefix(strings.TrimSpace(body), "data:")), &value) // what is not JSON is shown as it is
	var find func(any) string
	find = func(value any) string {
		switch value := value.(type) {
		case string:
			return value
		case []any:
			if len(value) > 0 {
				return find(value[0])
			}
		case map[string]any:
			sentence := cmp.Or(find(value["error"]), find(value["message"]), find(value["detail"]), find(value["msg"]))
			if param, _ := value["param"].(string); strings.Contains(param, " ") { // Xiaomi puts the cause there
				sentence += ": " + param
			}
			return sentence
		}
		return ""
	}
	return find(value)
}

var (
	saysNoCredit = regexp.MustCompile(`(?i)insufficient_quota|exceeded_current_quota|enforced_spend_limit|credit balance is too low|insufficient balance|"code": ?"?1113\b`)
	saysBadKey   = regexp.MustCompile(`(?i)incorrect api key|valid api key|authentication_error`)
	saysOverflow = regexp.MustCompile(`(?i)prompt is too long|request_too_large|context_length_exceeded|context window|maximum context length|input token count|` +
		`maximum prompt length|reduce the length|exceeded model token limit|range of input length|exceeds the available context|"code": ?"?1261\b`)
	saysNoModel = regexp.MustCompile(`(?i)model_not_found|invalid[ _]model|unknown model|model not exist|no such model|deploymentnotfound|not a valid model|` +
		`models?\b.{0,120}(does not exist|not found)|not_found_error.*model`)
	saysTransient = regexp.MustCompile(`(?i)tool_use_failed`)
)

func (f *failure) kind() ErrorKind {
	switch {
	case f.status == http.StatusPaymentRequired, saysNoCredit.MatchString(f.body):
		return NoCredit
	case f.status == http.StatusUnauthorized, f.status < http.StatusNotFound && saysBadKey.MatchString(f.body):
		return BadKey
	case f.status == http.StatusTooManyRequests, f.status == http.StatusRequestTimeout:
		return Unavailable
	case f.status == http.StatusRequestEntityTooLarge, saysOverflow.MatchString(f.body):
		return Overflow
	case f.status >= http.StatusInternalServerError, saysTransient.MatchString(f.body):
		return Unavailable
	case saysNoModel.MatchString(f.body):
		return UnknownModel
	case f.status == 0 && !strings.Contains(f.body, "invalid_request"):
		return Unavailable
	default:
		return Rejected
	}
}

// blamesRequest reports whether another form of the request might be taken. Local servers refuse with 500.
func (f *failure) blamesRequest() bool {
	kind := f.kind()
	return kind == Rejected || kind == UnknownModel || kind == Unavailable && f.status == http.StatusInternalServerError
}

// retryAfter reads the header's seconds or date.
func retryAfter(header http.Header) *time.Duration {
	value := header.Get("Retry-After")
	if wait, err := time.ParseDuration(value + "s"); err == nil {
		return new(max(wait, 0))
	}
	if when, err := http.ParseTime(value); err == nil {
		return new(max(time.Until(when), 0))
	}
	return nil
}

// finishError says what a finish reason means, in any of the wire formats. It is nil for a whole reply.
func finishError(reason string) error {
	word, _, _ := strings.Cut(strings.ToLower(reason), ":") // Gemini adds its own reason after a colon
	switch word {
	case "":
		return &Error{Unavailable, "the reply was cut off before its end"}
	case "length", "max_tokens", "max_output_tokens":
		return &Error{CutOff, "the reply was cut off at the model's token limit"}
	case "model_length", "model_context_window_exceeded":
		return &Error{CutOff, "the reply was cut off, because the model ran out of context"}
	case "content_filter", "sensitive", "refusal", "safety":
		return &Error{Declined, "the model declined to answer (" + reason + ")"}
	case "error", "aborted", "network_error", "insufficient_system_resource", "schema_enforcement_failed":
		return &Error{Unavailable, "the provider broke off the reply (" + reason + ")"}
	default:
		return nil
	}
}
