package runs

import (
	"errors"
	"io"

	"porthole/sandbox/secret"
)

// meter fails with errNoRoom as soon as more has been read than the run may keep.
type meter struct {
	body  io.Reader
	files *files
	kind  string
	read  int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.body.Read(p)
	if m.read += int64(n); m.read > m.files.room(m.kind) {
		return 0, errNoRoom
	}
	return n, err
}

// redactor reads text with its secrets hidden.
type redactor struct {
	body   io.Reader
	stream *secret.Stream
	safe   string // redacted and not yet read
	err    error
}

func (r *redactor) Read(p []byte) (int, error) {
	for r.safe == "" && r.err == nil && len(p) > 0 {
		var n int
		n, r.err = r.body.Read(p)
		if r.safe = r.stream.Next(string(p[:n])); errors.Is(r.err, io.EOF) {
			r.safe += r.stream.Flush()
		}
	}
	n := copy(p, r.safe)
	if r.safe = r.safe[n:]; r.safe != "" {
		return n, nil
	}
	return n, r.err
}
