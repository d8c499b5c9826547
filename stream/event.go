// Package stream defines the events of a run and their Server-Sent Events form.
//
// It knows nothing of how events are made, stored or delivered.
package stream

import (
	"encoding/json"
	"time"
)

// Type says what an event reports.
type Type string

// The types of event. A run begins with Start and ends with exactly one Done.
const (
	Start         Type = "start"
	Thoughts      Type = "thoughts"
	Action        Type = "action"
	URL           Type = "url"
	Error         Type = "error"
	Step          Type = "step"
	StatusChanged Type = "status"
	Done          Type = "done"
	// Delta carries the model's words as they arrive. It has no sequence number and is not stored.
	Delta Type = "delta"
)

// Status is where a run stands.
type Status string

// The states of a run.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Paused    Status = "paused"
	Waiting   Status = "waiting"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Ended reports whether a run in this state has its Done event.
func (s Status) Ended() bool { return s == Completed || s == Failed || s == Cancelled }

// Stop is why a run ended.
type Stop string

// The reasons for a run to end.
const (
	StopAnswered  Stop = "answered"
	StopMaxSteps  Stop = "max-steps"
	StopBudget    Stop = "budget"
	StopTime      Stop = "time"
	StopStuck     Stop = "stuck"
	StopError     Stop = "error"
	StopCancelled Stop = "cancelled"
)

// Event is one message of a run's stream. Which fields are set depends on its Type.
type Event struct {
	Type  Type      `json:"type"`
	RunID string    `json:"run_id"`
	Seq   uint64    `json:"seq,omitzero"`
	Time  time.Time `json:"time"`
	Step  int       `json:"step"`
	URL   string    `json:"url,omitzero"`

	// Start
	Task         string `json:"task,omitzero"`
	Model        string `json:"model,omitzero"` // also on Done
	DashboardURL string `json:"dashboard_url,omitzero"`
	EventsURL    string `json:"events_url,omitzero"`
	ViewURL      string `json:"view_url,omitzero"`

	// Thoughts and Delta
	Thoughts string `json:"thoughts,omitzero"`
	Text     string `json:"text,omitzero"`
	// Attempt counts from 1 within a step. A Delta with a higher one begins the step's words again.
	Attempt int `json:"attempt,omitzero"`

	// Action
	*Call

	// URL
	Title string `json:"title,omitzero"`

	// Error
	Errors string `json:"errors,omitzero"` // also on Done
	Code   string `json:"code,omitzero"`
	Fatal  *bool  `json:"fatal,omitzero"`

	// Step
	Screenshot string   `json:"screenshot,omitzero"`
	Usage      *Usage   `json:"usage,omitzero"` // the run's total on Done
	Timings    *Timings `json:"timings,omitzero"`

	// StatusChanged
	Status   Status    `json:"status,omitzero"` // also on Done
	Question *Question `json:"question,omitzero"`

	// Replayed marks the events of a step that a routine took without the model.
	Replayed bool `json:"replayed,omitzero"`

	// Done
	*Outcome
}

// Failure returns an Error event. A fatal one is followed only by the run's end.
func Failure(code, message string, fatal bool) Event {
	return Event{Type: Error, Code: code, Errors: message, Fatal: &fatal}
}

// Call is a tool call that has ended.
type Call struct {
	Tool       string          `json:"tool"`
	Arguments  json.RawMessage `json:"arguments,omitzero"`
	OK         bool            `json:"ok"`
	Result     string          `json:"result"`
	DurationMS int64           `json:"duration_ms"`
}

// Outcome is how a run ended.
type Outcome struct {
	Done           bool            `json:"done"`
	FinalResult    string          `json:"final_result"`
	Success        bool            `json:"success"`
	StoppedBecause Stop            `json:"stopped_because"`
	Output         json.RawMessage `json:"output,omitzero"`
	Route          Route           `json:"route"`
	Steps          int             `json:"steps"`
	ToolCalls      int             `json:"tool_calls"`
	Charge         float64         `json:"charge"`
	ReplayedSteps  int             `json:"replayed_steps"`
	Metadata       json.RawMessage `json:"metadata,omitzero"`
	WorkspaceID    string          `json:"workspace_id,omitzero"`
	ThreadID       string          `json:"thread_id,omitzero"`
	// UnconfirmedAction is a write that was begun and whose outcome is unknown.
	UnconfirmedAction *Write     `json:"unconfirmed_action,omitzero"`
	Artifacts         []Artifact `json:"artifacts"`
}

// Route says who served the model.
type Route struct {
	Provider string `json:"provider"`
}

// Usage counts tokens as the provider reported them. Cached tokens are a part of the prompt's.
type Usage struct {
	PromptTokens       int `json:"prompt_tokens"`
	CompletionTokens   int `json:"completion_tokens"`
	CachedPromptTokens int `json:"cached_prompt_tokens"`
}

// Add counts another call's tokens.
func (u *Usage) Add(other Usage) {
	u.PromptTokens += other.PromptTokens
	u.CompletionTokens += other.CompletionTokens
	u.CachedPromptTokens += other.CachedPromptTokens
}

// Total is the number of tokens in and out.
func (u *Usage) Total() int { return u.PromptTokens + u.CompletionTokens }

// Timings says where a step's time went.
type Timings struct {
	ModelMS   int64 `json:"model_ms"`
	BrowserMS int64 `json:"browser_ms"`
	// WaitingMS is time spent paused or waiting for a person.
	WaitingMS int64 `json:"waiting_ms"`
}

// QuestionKind says what sort of reply a question takes.
type QuestionKind string

// The kinds of question.
const (
	Ask      QuestionKind = "ask"      // answered with text
	Approval QuestionKind = "approval" // answered with yes or no
)

// Question is what a waiting run wants from a person.
type Question struct {
	ID         string       `json:"id"`
	Kind       QuestionKind `json:"kind"`
	Text       string       `json:"text"`
	Action     *Write       `json:"action,omitzero"`
	Screenshot string       `json:"screenshot,omitzero"`
	ExpiresAt  time.Time    `json:"expires_at"`
}

// Write describes a tool call that may change something on a site.
type Write struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitzero"`
	// Description puts the call into words: click button "Place order".
	Description string `json:"description"`
	// Host is that of the element's own frame, and URL the address of the page around it.
	Host string `json:"host"`
	URL  string `json:"url"`
	// Form is what a submit would send.
	Form []Field `json:"form,omitzero"`
}

// Field is one value of a form, by the name that a person sees.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Artifact is a file that a run made.
type Artifact struct {
	Name        string `json:"name"`
	Kind        string `json:"kind"`
	URL         string `json:"url"`
	ContentType string `json:"content_type"`
	Size        int64  `json:"size"`
	SHA256      string `json:"sha256"`
}
