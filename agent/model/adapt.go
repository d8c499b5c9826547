package model

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"

	"porthole/internal/text"
)

// adapt returns the request with only what this endpoint takes: its own reasoning, ids and names of a form that
// it knows, schemas that it can hold, and pictures if it can see.
func (c *Client) adapt(request Request, habits habits) Request {
	const lowCap = 4096
	if habits[shortCap] {
		request.MaxTokens = min(cmp.Or(request.MaxTokens, lowCap), lowCap)
	}
	if c.typedSchemas || habits[typedSchemas] {
		request.Tools = slices.Clone(request.Tools)
		for i := range request.Tools {
			request.Tools[i].Schema = typedSchema(request.Tools[i].Schema)
		}
	}
	request.Messages = slices.Clone(request.Messages)
	self := c.sender(habits)
	foreign := false // whether another provider made the calls that results now answer
	for i := range request.Messages {
		message := &request.Messages[i]
		if habits[noPictures] {
			message.Images = nil
		}
		if message.Sender != self || habits[noReasoning] || habits[noThinking] {
			message.Reasoning = nil
		}
		if message.Role == Assistant {
			foreign = message.Sender != "" && !strings.HasPrefix(message.Sender, c.URL+" ")
		}
		if foreign && message.Role == ToolResult {
			message.CallID = plainID(message.CallID)
		}
		message.Calls = slices.Clone(message.Calls)
		for j := range message.Calls {
			call := &message.Calls[j]
			if call.Name = plainName(call.Name); foreign {
				call.ID = plainID(call.ID)
			}
		}
	}
	return request
}

// plainName returns a name that a tool could have. A model may call any other, but endpoints refuse to be sent it.
func plainName(name string) string {
	const longest = 64
	return text.Head(strings.Map(func(r rune) rune {
		if r == '-' || r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, cmp.Or(name, "_")), longest)
}

// plainID returns an id that every provider takes, nine letters and digits, and always the same for the same seed.
func plainID(seed string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(seed)))[:9] }

// withCallIDs gives each call that lacks an id, or repeats one, an id of its own.
func withCallIDs(message Message) Message {
	for i, call := range message.Calls {
		if call.ID == "" || slices.ContainsFunc(message.Calls[:i], func(other Call) bool { return other.ID == call.ID }) {
			message.Calls[i].ID = plainID(rand.Text())
		}
	}
	return message
}

// typedSchema returns a tool's schema within Gemini's Schema (https://ai.google.dev/api/caching#Schema), where every
// value has a type and every object names its members. Any other value becomes JSON text, which tools read too.
// A tool with no arguments gets no schema.
func typedSchema(written json.RawMessage) json.RawMessage {
	var root jsonschema.Schema
	if json.Unmarshal(written, &root) != nil || len(root.Properties) == 0 {
		return nil
	}
	var retype func(*jsonschema.Schema)
	retype = func(schema *jsonschema.Schema) {
		switch {
		case schema.Items != nil:
			retype(schema.Items)
		case schema.Type == "" || schema.Type == "object" && len(schema.Properties) == 0:
			*schema = jsonschema.Schema{Type: "string", Description: strings.TrimPrefix(schema.Description+". As JSON text", ". ")}
		}
		for _, member := range schema.Properties {
			retype(member)
		}
	}
	retype(&root)
	typed, _ := json.Marshal(&root) // it was just read
	return typed
}
