package request

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"porthole/agent/routine"
)

// Prompt returns the task with its inputs filled in.
func (r *Request) Prompt() string { return routine.Fill(r.Task, r.Inputs) }

// checkInputs holds the task's placeholders and the inputs to each other.
func (r *Request) checkInputs() error {
	if r.Routine == "" && len(r.Inputs) == 0 {
		return nil
	}
	if err := checkLine("routine", &r.Routine, MaxName); err != nil {
		return err
	}
	switch {
	case r.Routine != "" && r.UseVision:
		return Invalid("routine", "routine cannot go with use_vision: a choice that was made from a picture cannot be checked on another day")
	case r.Routine != "" && r.ContinueFrom != "":
		return Invalid("routine", "routine cannot go with continue_from: its steps would rest on the run before")
	}

	uses, length := map[string]bool{}, utf8.RuneCountInString(r.Task)
	for _, name := range routine.Placeholders(r.Task) {
		value, isInput := r.Inputs[name]
		if _, isSecret := r.Secrets[name]; !isInput && !isSecret {
			return Invalid("inputs."+name, "the task has a placeholder for %q, which is in neither inputs nor secrets", name)
		}
		if length += utf8.RuneCountInString(value); length > MaxTask {
			return TooLarge("inputs", "with its inputs, task holds more than %d characters", MaxTask)
		}
		uses[name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(r.Inputs)) {
		field := "inputs." + name
		r.Inputs[name] = strings.TrimSpace(strings.ReplaceAll(r.Inputs[name], "\r\n", "\n"))
		if _, shared := r.Secrets[name]; shared {
			return Invalid(field, "%.80q names both an input and a secret", name)
		}
		if !uses[name] {
			return Invalid(field, "the input %.80q is not used: write {{%.80[1]s}} in the task", name)
		}
		for _, inner := range routine.Placeholders(r.Inputs[name]) {
			if _, isSecret := r.Secrets[inner]; isSecret {
				return Invalid(field, "the input %.80q holds the placeholder of the secret %q, and an input is only ever text", name, inner)
			}
		}
	}
	return nil
}
