// Package agent runs the loop in which a model works a browser until a task is answered.
//
// It owns the prompt, the history and the limits. It stores nothing and serves nothing: the Host does.
package agent

import (
	"context"
	"encoding/json"
	"time"

	"porthole/agent/model"
	"porthole/agent/routine"
	"porthole/agent/tools"
	"porthole/sandbox"
	"porthole/stream"
)

// Config is what a run works with.
type Config struct {
	Model model.Model
	// Fallback, if set, takes over when Model stays unavailable.
	Fallback model.Model
	// Session holds the browser. The caller closes it, or keeps it for another run.
	Session *tools.Session
	Host    Host
	// History is the conversation of an earlier run in the same Session, to carry on.
	History *History
	// Pilot, if set, replays a routine and learns from the run.
	Pilot *routine.Pilot
}

// Task is what a run is to do.
type Task struct {
	Prompt       string
	Restrictions string
	StartURL     string
	Temperature  float64
	// Vision shows the model a picture with each view.
	Vision bool
	// Screenshots keeps a picture of each step.
	Screenshots bool
	// Interactive lets the model ask a person.
	Interactive bool
	// Files names what the request brought to upload.
	Files []string
	// Output, if set, is the schema that the answer's output must meet.
	Output *OutputSchema
	Limits Limits
}

// Limits say when a run must stop and answer. Zero means no limit.
type Limits struct {
	Steps int
	// Time counts work only: see Waiting.
	Time      time.Duration
	Tokens    int
	ToolCalls int
	Charge    float64
	Prices    Prices
}

// Prices are what the server charges. Model turns are free.
type Prices struct {
	ToolCall float64
	Result   float64
}

// Host is what the service does for a run. It redacts all that it is given. An error from it ends the run.
type Host interface {
	// Emit stores an event and passes it on, filling in its run, sequence number, time and URL.
	// A Delta is only passed on. An Action confirms the write that the gate last stored.
	Emit(ctx context.Context, event stream.Event) error
	// Record adds a step to the trace.
	Record(ctx context.Context, step Step) error
	// Screenshot returns at once with the name of the run's next picture, or "" if there is no room for one.
	// It stores the JPEG that wait gives in the background: a reader of that name waits for it, as does Done.
	Screenshot(wait func() ([]byte, error)) (name string)
	// Checkpoint blocks while the run is paused, and returns what people did since the last one.
	// It is called before every model turn and tool call, so it must be cheap.
	Checkpoint(ctx context.Context) (Interruption, error)
	// Ask puts a question to a person. It reports false if none answered in time.
	Ask(ctx context.Context, question string) (answer string, answered bool, err error)
}

// Interruption is what people did to a run from outside.
type Interruption struct {
	Guidance []string
	// Touched says that a person used the browser.
	Touched bool
}

func (i Interruption) any() bool { return i.Touched || len(i.Guidance) > 0 }

// Result is how a run ended.
type Result struct {
	// Status is Failed only if there is nothing to report.
	Status  stream.Status
	Stopped stream.Stop
	Answer  string
	Success bool
	Output  json.RawMessage
	// Error is why the run stopped, if that was an error.
	Error string
	// Model is the one that had the run last.
	Model     model.Info
	Steps     int
	ToolCalls int
	// ReplayedSteps are those of the Steps that a routine took.
	ReplayedSteps int
	Usage         stream.Usage
	Charge        float64
	// Unconfirmed says that the run ended in the middle of a write.
	Unconfirmed bool
	History     *History
}

// Step is one turn in the trace.
type Step struct {
	Step  int       `json:"step"`
	Began time.Time `json:"began"`
	Model string    `json:"model"`
	// Replayed says that a routine took the step, and no model was asked.
	Replayed bool `json:"replayed,omitzero"`
	// Doubt is why a routine left the step to the model.
	Doubt string `json:"doubt,omitzero"`
	// System and Tools are set on a run's first step.
	System string   `json:"system,omitzero"`
	Tools  []string `json:"tools,omitzero"`
	// Shown is what the model was shown that it had not seen: all of it, if Shrunk.
	Shown     []Shown `json:"shown"`
	Shrunk    bool    `json:"shrunk,omitzero"`
	Said      string  `json:"said"`
	Reasoning string  `json:"reasoning,omitzero"`
	// Error is set if the model failed.
	Error      string         `json:"error,omitzero"`
	Calls      []TracedCall   `json:"calls"`
	URL        string         `json:"url,omitzero"`
	Screenshot string         `json:"screenshot,omitzero"`
	Usage      stream.Usage   `json:"usage"`
	Timings    stream.Timings `json:"timings"`
}

// Shown is a message to the model, with its pictures counted and left out.
type Shown struct {
	Role     model.Role `json:"role"`
	Text     string     `json:"text"`
	Pictures int        `json:"pictures,omitzero"`
}

// TracedCall is a call with its whole result.
type TracedCall struct {
	stream.Call
	Skipped bool `json:"skipped,omitzero"`
	// Probe names the experiment that the call was part of.
	Probe string `json:"probe,omitzero"`
	// Target is the element that the call was aimed at.
	Target *Target `json:"target,omitzero"`
}

// Target is an element as it was just before a call.
type Target struct {
	Line string `json:"line"`
	// Box is its place on the screenshot of the step before, which shows the page that the model saw.
	// It is left out where an earlier call of the step may have moved or scrolled that page.
	Box *sandbox.Box `json:"box,omitzero"`
}
