package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"porthole/agent/model"
	"porthole/stream"
)

// Answer is what the model replies. The zero Answer is an empty reply.
type Answer struct {
	Text      string
	Reasoning string
	// Calls without an ID are given one.
	Calls []model.Call
	// FinishReason is "stop" or "tool_calls" unless set: try "length" or "content_filter".
	FinishReason string
	// Usage is one token for every four bytes unless set.
	Usage *stream.Usage

	// Status, if set, makes the answer an HTTP error whose message is Text.
	Status int
	Header http.Header
	// Cut ends the stream before its finish reason. Stall goes silent there until the caller hangs up.
	Cut, Stall bool
}

// Args are a call's arguments.
type Args map[string]any

// Say answers in words.
func Say(text string) Answer { return Answer{Text: text} }

// Call calls a tool. Arguments given as a string are sent as they are, nil as {}, and anything else as JSON.
func Call(tool string, arguments any) Answer {
	call := model.Call{Name: tool, Arguments: "{}"}
	switch arguments := arguments.(type) {
	case nil:
	case string:
		call.Arguments = arguments
	default:
		data, err := json.Marshal(arguments)
		if err != nil {
			return Fail(http.StatusBadRequest, fmt.Sprintf("the script's arguments for %s: %v", tool, err))
		}
		call.Arguments = string(data)
	}
	return Answer{Calls: []model.Call{call}}
}

// Navigate opens an address.
func Navigate(url string) Answer { return Call("browser-navigate", Args{"url": url}) }

// Click clicks a reference or a CSS selector.
func Click(target string) Answer {
	return Call("browser-interact", Args{"action": "click", "target": target})
}

// Fill types a value into a field.
func Fill(target, value string) Answer {
	return Call("browser-interact", Args{"action": "fill", "target": target, "value": value})
}

// Select chooses an option of a list.
func Select(target, option string) Answer {
	return Call("browser-interact", Args{"action": "selectOption", "target": target, "value": option})
}

// Finish ends the run with an answer.
func Finish(answer string) Answer { return Call("finish", Args{"answer": answer}) }

// Fail answers with an HTTP error.
func Fail(status int, message string) Answer { return Answer{Status: status, Text: message} }

// And adds the words and calls of others to the same reply: Say("Paying.").And(Fill(…), Click(…)).
func (a Answer) And(others ...Answer) Answer {
	for _, other := range others {
		a.Text += other.Text
		a.Calls = slices.Concat(a.Calls, other.Calls)
		a.Status = cmp.Or(a.Status, other.Status)
	}
	return a
}
