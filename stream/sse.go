package stream

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"porthole/internal/text"
)

// KeepAlive is a comment that holds an idle connection open.
const KeepAlive = ": keep-alive\n\n"

// Frame returns the event as one unnamed Server-Sent Events message. An event with no Seq has no id.
func Frame(event Event) []byte {
	var frame []byte
	if event.Seq != 0 {
		frame = fmt.Appendf(frame, "id: %s\n", event.ID())
	}
	return fmt.Appendf(frame, "data: %s\n\n", Marshal(event))
}

// Marshal returns the event as one line of JSON. Unless the event is Done, the line is shorter than
// MaxSize and does not hold the bytes "done", because some clients stop reading at that substring.
func Marshal(event Event) []byte {
	if event.Type == Done {
		return encode(event)
	}
	line := hideDone(encode(event))
	for limit := MaxSize / 2; len(line) >= MaxSize && limit > 0; limit /= 2 {
		line = hideDone(encode(event.clipped(limit)))
	}
	return line
}

// ID returns the event's cursor, which a reader sends back as Last-Event-ID.
func (e Event) ID() string { return e.RunID + ":" + strconv.FormatUint(e.Seq, 10) }

// ParseID splits a Last-Event-ID into its run and sequence number.
func ParseID(id string) (runID string, seq uint64, err error) {
	runID, number, _ := strings.Cut(strings.TrimSpace(id), ":")
	seq, err = strconv.ParseUint(number, 10, 64)
	if runID == "" || err != nil {
		return "", 0, fmt.Errorf("an event id has the form RUN_ID:SEQ, not %.80q", id)
	}
	return runID, seq, nil
}

// encode panics if value holds a json.RawMessage that is not JSON, which only a bug can put there.
func encode(value any) []byte {
	line, err := text.JSON(value)
	if err != nil {
		panic(err)
	}
	return line
}

// hideDone returns the same JSON with a letter of each "done" escaped.
func hideDone(line []byte) []byte {
	if !bytes.Contains(line, []byte("done")) {
		return line
	}
	hidden := make([]byte, 0, len(line)+len(`\u0064`))
	for len(line) > 0 {
		size := 1
		switch {
		case bytes.HasPrefix(line, []byte(`\u`)):
			size = len(`\u000d`)
		case line[0] == '\\':
			size = len(`\n`)
		case bytes.HasPrefix(line, []byte("done")):
			hidden, line = append(hidden, `\u0064`...), line[1:]
		case bytes.HasPrefix(line, []byte("one")) && bytes.HasSuffix(hidden, []byte("d")):
			// That d ended an escape, so the o is the letter to hide.
			hidden, line = append(hidden, `\u006f`...), line[1:]
		}
		hidden, line = append(hidden, line[:size]...), line[size:]
	}
	return hidden
}
