// Package routine remembers how a job was done, and says when a step can be taken again without the model.
//
// A step is replayed only when nothing that the model's choice could have rested on has changed. Every doubt
// goes to the model, since a wasted call is cheap and a wrong click is not. The package drives no browser
// and stores nothing.
package routine

import (
	"encoding/json"
	"errors"
	"slices"
)

// format changes when stored routines can no longer be read. They are then learnt again.
const format = 1

// Routine is the successful calls of one run, each with what the model had seen.
type Routine struct {
	Format int    `json:"format"`
	Job    Job    `json:"job"`
	Turns  []Turn `json:"turns"`
}

// Turn is what the model did at one sight of a page.
type Turn struct {
	Seen  Sight  `json:"seen"`
	Calls []Call `json:"calls"`
}

// Call is one call that succeeded.
type Call struct {
	Tool      string         `json:"tool"`
	Arguments map[string]any `json:"arguments"`
	// Targets describes the element that an argument names, by that argument's name.
	Targets map[string]Target `json:"targets,omitzero"`
	// Context is the text around the element that the call was aimed at.
	Context string `json:"context,omitzero"`
	// Reads says that the tool only reads, and Wrote that the call counted as a write.
	Reads bool `json:"reads,omitzero"`
	Wrote bool `json:"wrote,omitzero"`
	// Sent lists the writing requests that it caused, as method and path.
	Sent []string `json:"sent,omitzero"`
	// Mishaps are the signs in its result that it did not go as planned.
	Mishaps []string `json:"mishaps,omitzero"`
	// Opaque says that the call cannot be described, as with a click at a point.
	Opaque bool `json:"opaque,omitzero"`
}

// Check reports why a stored routine cannot be used.
func (r *Routine) Check() error {
	switch {
	case r.Format != format:
		return errors.New("it has another format")
	case slices.ContainsFunc(r.Turns, func(turn Turn) bool { return len(turn.Calls) == 0 }):
		return errors.New("it has a turn with no calls")
	}
	return nil
}

// Serves reports whether the routine was learnt for a job's task and site.
func (r *Routine) Serves(job Job) bool {
	return r.Job.Template == job.Template && r.Job.Site() == job.Site()
}

// Step is a Call as people read it, with placeholders for its inputs.
type Step struct {
	Turn      int             `json:"turn"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	// Replayable is false for a call that always goes to the model, such as one with a value read from a page.
	Replayable bool `json:"replayable"`
}

// Steps lists the routine's calls.
func (r *Routine) Steps() []Step {
	steps := []Step{}
	same := compare(r.Job, r.Job)
	for i, turn := range r.Turns {
		for _, call := range turn.Calls {
			_, replayable := same.arguments(call, func(Target) (string, bool) { return "", true })
			shown := map[string]any{}
			for name, value := range call.Arguments {
				if target, ok := call.Targets[name]; ok {
					value = target.String()
				}
				if words, ok := value.(string); ok {
					value = blank(words, r.Job.Inputs)
				}
				shown[name] = value
			}
			arguments, _ := json.Marshal(shown) // they came from JSON
			steps = append(steps, Step{Turn: i + 1, Tool: call.Tool, Arguments: arguments, Replayable: replayable})
		}
	}
	return steps
}

// commit returns the turn that makes the job final: the last that sent a writing request, or else the last that wrote.
func (r *Routine) commit() int {
	for _, final := range []func(Call) bool{Call.sends, func(call Call) bool { return call.Wrote }} {
		for at, turn := range slices.Backward(r.Turns) {
			if slices.ContainsFunc(turn.Calls, final) {
				return at
			}
		}
	}
	return -1
}

func (c Call) sends() bool { return len(c.Sent) > 0 }

func writes(turns []Turn) (all []Call) {
	for _, turn := range turns {
		for _, call := range turn.Calls {
			if call.Wrote {
				all = append(all, call)
			}
		}
	}
	return all
}
