package model

import (
	"context"
	"encoding/json"
	"time"

	"porthole/stream"
)

// Model is a language model at one endpoint, on one key.
type Model interface {
	// Complete returns the model's next message. It retries what is worth retrying until ctx ends or
	// the endpoint has stayed unavailable. With an *Error it returns whatever had been said so far.
	Complete(ctx context.Context, request Request) (Reply, error)
	// Check asks a named provider whether it takes the key, without spending tokens.
	// It fails only when the key is certainly wrong.
	Check(ctx context.Context) error
	// Info says which model this is.
	Info() Info
}

// Info identifies a model.
type Info struct {
	Provider      string // the prefix: "deepseek"
	Name          string // without the prefix
	ContextWindow int    // tokens
}

// String returns the name as callers write it: provider/name.
func (i Info) String() string { return i.Provider + "/" + i.Name }

// LongestReply is the most tokens that a reply is ever allowed: a cap that providers take, and that leaves
// three quarters of the window to the request.
func (i Info) LongestReply() int { return min(16_384, i.ContextWindow/4) }

// Request is one turn's question to a model.
type Request struct {
	System      string
	Messages    []Message
	Tools       []Tool
	Temperature float64
	// MaxTokens caps the reply. Zero leaves it to the provider's default.
	MaxTokens int
	// Patience is how long the endpoint may send nothing before it is tried again. Zero means MostPatience.
	Patience time.Duration
	// Replaceable says that another model can take over, so an outage is borne for no longer than Patience.
	Replaceable bool
	// OnRetry, if set, is told what a failed attempt cost, before another. It returns the next one's MaxTokens, or why there is to be none.
	OnRetry func(spent stream.Usage) (maxTokens int, err error)
	// OnText, if set, gets the model's words as they arrive.
	OnText func(text string)
	// OnTrouble, if set, hears of each failure that Complete goes on from: a retry, or pictures left out.
	OnTrouble func(*Error)
}

// Tool is a function that the model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Role says who wrote a message.
type Role string

// The authors of messages.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one entry of a conversation, in no provider's form.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitzero"`
	// Images may come with a User or a ToolResult message.
	Images []Image `json:"images,omitzero"`

	// Calls and Reasoning belong to an Assistant message.
	Calls     []Call     `json:"calls,omitzero"`
	Reasoning *Reasoning `json:"reasoning,omitzero"`

	// Sender identifies the endpoint and the model that wrote an Assistant message.
	Sender string `json:"sender,omitzero"`

	// CallID names the call that a ToolResult answers, and Failed says that it went wrong.
	CallID string `json:"call_id,omitzero"`
	Failed bool   `json:"failed,omitzero"`
}

// Image is a picture for the model.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Call is a model's request to run a tool.
type Call struct {
	ID   string `json:"id"` // never empty
	Name string `json:"name"`
	// Arguments is the text that the model wrote, which may not be JSON.
	Arguments string `json:"arguments"`
}

// Reasoning is what a model thought before it answered.
type Reasoning struct {
	// Text is the readable part, if there is one.
	Text string `json:"text,omitzero"`
	// Opaque is the provider's own form. It goes back as it came, and only to its message's Sender.
	Opaque json.RawMessage `json:"opaque,omitzero"`
}

// Reply is a model's answer to a Request.
type Reply struct {
	Message Message
	// Usage is that of the last attempt.
	Usage stream.Usage
}

// ErrorKind sorts failures by what a caller can do about them. It is the code of the error event.
type ErrorKind string

// The kinds of failure.
const (
	Unavailable  ErrorKind = "model_unavailable"  // down, overloaded, rate-limited or stalled
	BadKey       ErrorKind = "model_key_refused"  // the key is wrong
	NoCredit     ErrorKind = "model_no_credit"    // the account cannot pay
	UnknownModel ErrorKind = "model_not_found"    // the message lists the nearest usable names
	Overflow     ErrorKind = "model_context_full" // the request is longer than the context window
	CutOff       ErrorKind = "model_cut_off"      // the reply hit the token limit or the end of the context; its calls are dropped
	Declined     ErrorKind = "model_declined"     // the model or a filter refused
	NoVision     ErrorKind = "model_no_vision"    // pictures are left out from here on
	Rejected     ErrorKind = "model_rejected"     // any other refusal, such as a model without tool calls
)

// Error is a failed model call. Its message gives the provider's reason and never the key.
type Error struct {
	Kind    ErrorKind
	Message string
}

func (e *Error) Error() string { return e.Message }
