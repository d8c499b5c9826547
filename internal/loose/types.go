package loose

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// Seconds is a length of time, written as a number of seconds or with units, as in "10m".
type Seconds time.Duration

// Duration returns the same length of time.
func (s Seconds) Duration() time.Duration { return time.Duration(s) }

// MarshalJSON writes a number of seconds.
func (s Seconds) MarshalJSON() ([]byte, error) { return json.Marshal(s.Duration().Seconds()) }

// UnmarshalJSON reads 600, "600", "10m", "10 minutes" or "7d".
func (s *Seconds) UnmarshalJSON(data []byte) error {
	written := strings.ToLower(strings.ReplaceAll(literal(data), " ", ""))
	if json.Valid([]byte(written)) {
		written += "s"
	}
	duration, err := time.ParseDuration(spelledUnit.ReplaceAllStringFunc(written, shortUnit))
	if err != nil {
		return fmt.Errorf(`give seconds such as 600, or a time such as "10m", not %.40q`, literal(data))
	}
	*s = Seconds(duration)
	return nil
}

// spelledUnit matches the units that time.ParseDuration lacks, and days with their number.
var spelledUnit = regexp.MustCompile(`(sec(ond)?|min(ute)?|h(ou)?r)s?|[\d.]+d(ays?)?`)

func shortUnit(unit string) string {
	if unit[0] >= 'a' {
		return unit[:1]
	}
	days, err := strconv.ParseFloat(strings.TrimRight(unit, "days"), 64)
	if err != nil {
		return unit
	}
	return fmt.Sprintf("%fh", days*24)
}

// JSONSchema describes the strict form.
func (Seconds) JSONSchema() *jsonschema.Schema { return &jsonschema.Schema{Type: "number"} }

// Text is a text that may also come as a number, a truth value, a list or an object, which it holds as JSON.
type Text string

// UnmarshalJSON keeps a string's text, and any other value as it was written.
func (t *Text) UnmarshalJSON(data []byte) error {
	*t = Text(literal(data))
	return nil
}

// JSON is a value that is kept as it came, except that an object or array sent as JSON text is unwrapped.
type JSON json.RawMessage

// MarshalJSON writes the value.
func (j JSON) MarshalJSON() ([]byte, error) { return json.RawMessage(j).MarshalJSON() }

// UnmarshalJSON keeps the value.
func (j *JSON) UnmarshalJSON(data []byte) error {
	*j = bytes.ToValidUTF8(unwrap(data), []byte("\ufffd"))
	return nil
}

// JSONSchema describes the usual form.
func (JSON) JSONSchema() *jsonschema.Schema { return &jsonschema.Schema{Type: "object"} }
