package agui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"

	"porthole/stream"
)

// object is a message of the protocol, or a part of one.
type object = map[string]any

// A Writer turns the events of one run, in order, into the messages of one AG-UI run.
type Writer struct {
	threadID, runID string
	state           object
	step            string // the name of the open step, if there is one
	messageID, said string // of the newest assistant message
	frames          []byte
}

// NewWriter returns a writer for the call that input made, about the run of that id.
func NewWriter(input Input, id string) *Writer {
	w := &Writer{threadID: cmp.Or(input.ThreadID, id), runID: cmp.Or(input.RunID, id), state: object{"run_id": id}}
	w.emit("RUN_STARTED", object{"threadId": w.threadID, "runId": w.runID, "protocolVersion": "1.0"})
	return w
}

// Next returns the Server-Sent Events that stand for an event, and whether they end the AG-UI run. A question ends
// it too, as an interrupt, which the client answers with a new call.
func (w *Writer) Next(e stream.Event) (frames []byte, last bool) {
	switch e.Type {
	case stream.Start:
		w.show(object{"view_url": e.ViewURL, "events_url": e.EventsURL})
	case stream.URL:
		w.show(object{"url": e.URL, "title": e.Title})
	case stream.Thoughts:
		w.endStep()
		w.step = fmt.Sprint("step ", e.Step)
		w.emit("STEP_STARTED", object{"stepName": w.step})
		w.say(e.ID(), e.Thoughts)
	case stream.Action:
		w.call(e)
	case stream.Error:
		w.emit("CUSTOM", object{"name": "error", "value": e})
	case stream.Step:
		if e.Screenshot != "" {
			w.show(object{"screenshot": e.Screenshot})
		}
		w.endStep()
	case stream.StatusChanged:
		w.show(object{"status": e.Status})
		if last = e.Question != nil; last {
			w.interrupt(e)
		}
	case stream.Done:
		w.end(e)
		last = true
	}
	frames, w.frames = w.frames, nil
	return frames, last
}

func (w *Writer) emit(kind string, message object) {
	message["type"] = kind
	line, _ := json.Marshal(message) // made of events, which were read from JSON
	w.frames = fmt.Appendf(w.frames, "data: %s\n\n", line)
}

func (w *Writer) show(changes object) {
	maps.Copy(w.state, changes)
	w.emit("STATE_SNAPSHOT", object{"snapshot": w.state})
}

func (w *Writer) say(id, words string) {
	w.messageID, w.said = id, words
	w.emit("TEXT_MESSAGE_START", object{"messageId": id, "role": "assistant"})
	w.emit("TEXT_MESSAGE_CONTENT", object{"messageId": id, "delta": words})
	w.emit("TEXT_MESSAGE_END", object{"messageId": id})
}

func (w *Writer) call(e stream.Event) {
	id := e.ID()
	w.emit("TOOL_CALL_START", object{"toolCallId": id, "toolCallName": e.Tool, "parentMessageId": cmp.Or(w.messageID, id)})
	w.emit("TOOL_CALL_ARGS", object{"toolCallId": id, "delta": cmp.Or(string(e.Arguments), "{}")})
	w.emit("TOOL_CALL_END", object{"toolCallId": id})
	w.emit("TOOL_CALL_RESULT", object{"toolCallId": id, "messageId": id + ":result", "role": "tool", "content": e.Result})
}

func (w *Writer) endStep() {
	if w.step != "" {
		w.emit("STEP_FINISHED", object{"stepName": w.step})
		w.step = ""
	}
}

func (w *Writer) finish(message object) {
	w.endStep()
	message["threadId"], message["runId"] = w.threadID, w.runID
	w.emit("RUN_FINISHED", message)
}

func (w *Writer) interrupt(e stream.Event) {
	field, kind := "text", "string"
	if e.Question.Kind == stream.Approval {
		field, kind = "approve", "boolean"
	}
	w.finish(object{"outcome": object{"type": "interrupt", "interrupts": []object{{
		"id":             interruptID(e),
		"reason":         e.Question.Kind,
		"message":        e.Question.Text,
		"expiresAt":      e.Question.ExpiresAt,
		"responseSchema": object{"type": "object", "properties": object{field: object{"type": kind}}, "required": []string{field}},
		"metadata":       object{"question": e.Question},
	}}}})
}

func (w *Writer) end(e stream.Event) {
	if e.FinalResult != "" && e.FinalResult != w.said {
		w.say(e.ID(), e.FinalResult)
	}
	switch e.Status {
	case stream.Failed:
		w.endStep()
		w.emit("RUN_ERROR", object{"message": e.Errors, "code": e.StoppedBecause})
	case stream.Cancelled:
		w.finish(object{"result": e, "outcome": object{"type": "cancelled"}})
	default:
		w.finish(object{"result": e})
	}
}
