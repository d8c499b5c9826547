// Package agui speaks the Agent-User Interaction protocol, version 1.0, for a run: it reads the protocol's input as a
// request, and writes a run's events as the protocol's. It starts nothing and knows no HTTP.
package agui

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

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
	ThreadID string `json:"threadId"`
	RunID    string `json:"runId"`
	Messages []struct {
		Role    string
		Content json.RawMessage
	}
	ForwardedProps map[string]json.RawMessage
	Resume         []resumeEntry
}

type resumeEntry struct {
	InterruptID, Status string
	Payload             json.RawMessage
}

// Parse reads a RunAgentInput, or a plain request. The task is the last message of the user, and the other fields of
// the request are forwardedProps, or its member "porthole" if there is one. Its error is always a *request.Refusal.
func Parse(body []byte) (Input, error) {
	body, err := request.Text(body)
	if err != nil {
		return Input{}, err
	}
	var given runAgentInput
	err = json.Unmarshal(body, &given)
	if given.Messages == nil {
		r, err := request.Parse(body)
		return Input{Request: r}, err
	}
	if err != nil {
		return Input{}, request.Invalid("", "the body is not AG-UI's RunAgentInput: %.200v", err)
	}
	input := Input{ThreadID: given.ThreadID, RunID: given.RunID}
	if len(given.Resume) > 0 {
		input.Answer, err = given.Resume[0].answer()
	} else {
		input.Request, err = given.request()
	}
	return input, err
}

func (in runAgentInput) request() (*request.Request, error) {
	props := in.ForwardedProps
	if own, ok := props["porthole"]; ok {
		if props = nil; json.Unmarshal(own, &props) != nil {
			return nil, request.Invalid("forwardedProps", "forwardedProps.porthole must be an object of request fields")
		}
	}
	var task string
	for _, message := range in.Messages {
		if message.Role == "user" {
			task = textOf(message.Content)
		}
	}
	fields := map[string]json.RawMessage{}
	fields["task"], _ = json.Marshal(task)
	fields["thread_id"], _ = json.Marshal(in.ThreadID)
	maps.Copy(fields, props)
	body, _ := json.Marshal(fields) // every part is JSON already
	return request.Parse(body)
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
