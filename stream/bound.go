package stream

import (
	"encoding/json"

	"porthole/internal/text"
)

// MaxSize bounds every message but the last, in bytes. Common readers hold lines of 64 KB.
const MaxSize = 59_000

// clipped returns a copy of the event in which no part that a user, page or model wrote exceeds limit bytes.
func (e Event) clipped(limit int) Event {
	clipAll(limit, &e.URL, &e.Task, &e.Model, &e.Thoughts, &e.Text, &e.Title, &e.Errors)
	if e.Call != nil {
		call := *e.Call
		clipAll(limit, &call.Tool, &call.Result)
		call.Arguments = clipJSON(call.Arguments, limit)
		e.Call = &call
	}
	if e.Question != nil {
		question := *e.Question
		clipAll(limit, &question.Text)
		if question.Action != nil {
			question.Action = new(question.Action.clipped(limit))
		}
		e.Question = &question
	}
	return e
}

func (w Write) clipped(limit int) Write {
	const fieldCost = len(`{"name":"","value":""},`)
	clipAll(limit, &w.Description, &w.Host, &w.URL)
	w.Arguments = clipJSON(w.Arguments, limit)
	form := w.Form
	w.Form = nil
	for i, field := range form {
		if i*fieldCost > limit {
			w.Form = append(w.Form, Field{Name: "…", Value: "more fields than can be shown"})
			break
		}
		clipAll(limit, &field.Name, &field.Value)
		w.Form = append(w.Form, field)
	}
	return w
}

func clipAll(limit int, texts ...*string) {
	for _, s := range texts {
		*s = text.Clip(*s, limit)
	}
}

// clipJSON returns arguments if they fit, and otherwise an object that holds their beginning as text.
func clipJSON(arguments json.RawMessage, limit int) json.RawMessage {
	if len(arguments) <= limit {
		return arguments
	}
	return encode(map[string]string{"clipped": text.Clip(string(arguments), limit)})
}
