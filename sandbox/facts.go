package sandbox

import (
	"encoding/json"

	"porthole/sandbox/devtools"
)

// ElementFrom returns the element that the page script's export "facts" has described. That is how a caller's own
// script, run in the frame's isolated world, gives references to the elements that it finds.
func (f *Frame) ElementFrom(described json.RawMessage) (*Element, error) {
	var found facts
	if err := devtools.Decode([]byte(described), &found); err != nil {
		return nil, err
	}
	return f.element(found), nil
}
