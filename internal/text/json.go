package text

import (
	"bytes"
	"encoding/json"
)

// JSON is json.Marshal that leaves <, > and & as they are, so that a link can be copied and a caller's value comes
// back as it was given.
func JSON(value any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(line.Bytes(), []byte("\n")), err
}
