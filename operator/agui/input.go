// Package agui speaks the Agent-User Interaction protocol, version 1.0, for a run: it reads the protocol's input as a
// request, and writes a run's events as the protocol's. It starts nothing and knows no HTTP.
package agui

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"porthole/internal/loose"
	"porthole/operator/request"
	"porthole/operator/runs"
	"porthole/stream"
)

// Input is a call from an AG-UI client. It either starts a run or answers one's question.
type Input struct {
	// ThreadID and RunID are the client's own names, which it expects back.
	ThreadID, RunID string
	Request         *request.Request
	Answer          *Answer
}

// Answer replies to the question that ended an earlier call.
type Answer struct {
	RunID string
	// Seq is that of the event that asked.
	Seq   uint64
	Reply runs.Reply
}

// runAgentInput is the part of the protocol's RunAgentInput that a run uses.
type runAgentInput struct {
	ThreadID       string                     `json:"threadId,omitzero"`
	RunID          string                     `json:"runId,omitzero"`
	Messages       known[[]message]           `json:"messages,omitzero"`
	ForwardedProps map[string]json.RawMessage `json:"forwardedProps,omitzero"`
	Resume         []known[resumeEntry]       `json:"resume,omitzero"`
	// Tools are the front end's. They are read only so that the names of a request's tools are not lost here.
	Tools []map[string]any `json:"tools,omitzero"`
}

// unused are the protocol's other members.
var unused = []string{"protocolVersion", "parentRunId", "state", "context"}

// known reads the members that a T has, and leaves the others. A list in it may be of any length, as a thread is.
type known[T any] struct{ is T }

func (k *known[T]) UnmarshalJSON(data []byte) error {
	var value loose.JSON
	_ = value.UnmarshalJSON(data) // it never fails
	return json.Unmarshal(value, &k.is)
}

type message struct {
	Role    string
	Content json.RawMessage
}

type resumeEntry struct {
	InterruptID, Status string
	Payload             json.RawMessage
}

// Parse reads a RunAgentInput, or a plain request. The task is the last message of the user. The other fields of the
// request stand beside the protocol's, or in forwardedProps, or in its member "porthole" if there is one.
// Its error is always a *request.Refusal.
func Parse(body []byte) (Input, error) {
	var members map[string]json.RawMessage
	if err := request.Decode(body, &members); err != nil {
		return Input{}, err
	}
	if len(take(maps.Clone(members), "messages")) == 0 {
		r, err := request.Parse(body)
		return Input{Request: r}, err
	}
	take(members, unused...)
	var given runAgentInput
	err := request.Decode(join(take(members, loose.Schema[runAgentInput]().PropertyOrder...)), &given)
	input := Input{ThreadID: given.ThreadID, RunID: given.RunID}
	switch {
	case err != nil:
	case len(given.Resume) > 0:
		input.Answer, err = given.Resume[0].is.answer()
	default:
		input.Request, err = given.request(members)
	}
	return input, err
}

// take removes and returns the members that have one of the names, however it is written.
func take(members map[string]json.RawMessage, names ...string) map[string]json.RawMessage {
	taken := map[string]json.RawMessage{}
	for given, value := range members {
		if slices.ContainsFunc(names, func(name string) bool { return loose.Fold(name) == loose.Fold(given) }) {
			taken[given] = value
			delete(members, given)
		}
	}
	return taken
}

func join(members map[string]json.RawMessage) []byte {
	object, _ := json.Marshal(members) // every part is JSON already
	return object
}

func (in runAgentInput) request(beside map[string]json.RawMessage) (*request.Request, error) {
	props := in.ForwardedProps
	if own, ok := props["porthole"]; ok {
		if props = nil; loose.Decode(own, &props) != nil {
			return nil, request.Invalid("forwardedProps", "forwardedProps.porthole must be an object of request fields")
		}
	}
	var task string
	for _, m := range in.Messages.is {
		if strings.EqualFold(m.Role, "user") {
			task = textOf(m.Content)
		}
	}
	fields := map[string]json.RawMessage{}
	fields["task"], _ = json.Marshal(task)
	fields["thread_id"], _ = json.Marshal(in.ThreadID)
	maps.Copy(fields, props)
	for name, value := range beside {
		if _, twice := props[name]; twice {
			return nil, request.Invalid(name, "%.80s is given twice: in forwardedProps and beside it", name)
		}
		fields[name] = value
	}
	r, err := request.Parse(join(fields))
	if refusal, ok := errors.AsType[*request.Refusal](err); ok && refusal.Field == "task" && task == "" {
		return nil, request.Invalid("task", "task is required, and messages has no message of role user with text in it")
	}
	return r, err
}

// textOf returns the words of a message's content, which is text or a list of parts.
func textOf(content json.RawMessage) (words string) {
	var parts []struct{ Text string }
	if json.Unmarshal(content, &words) != nil && json.Unmarshal(content, &parts) == nil {
		for _, part := range parts {
			words += part.Text + "\n"
		}
	}
	return words
}

// interruptID holds all that is needed to answer a question and to go on reading after it.
func interruptID(asked stream.Event) string { return asked.ID() + "/" + asked.Question.ID }

func (entry resumeEntry) answer() (*Answer, error) {
	eventID, questionID, _ := strings.Cut(entry.InterruptID, "/")
	runID, seq, err := stream.ParseID(eventID)
	if err != nil {
		return nil, request.NotFound("there is no interrupt %.100q", entry.InterruptID)
	}
	answer := &Answer{RunID: runID, Seq: seq}
	if entry.Status == "cancelled" {
		answer.Reply.Approve = new(false)
	} else if err := request.Decode(entry.Payload, &answer.Reply); err != nil {
		return nil, err
	}
	answer.Reply.QuestionID = cmp.Or(questionID, eventID)
	return answer, nil
}
