package agent

import (
	"cmp"
	"encoding/json"
	"fmt"

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/sandbox"
	"porthole/sandbox/outline"
	"porthole/stream"
)

// A turn that is made this many times on an unchanged page gets a warning, and then stops the run.
const (
	warnAtRepeat = 3
	stopAtRepeat = 5
)

// repeats notices a model that goes round in circles.
type repeats struct {
	turns map[string]int // since the page last changed
	page  string         // its last whole view, unless changes have been shown since
}

// see takes the view after a turn. A page that was loaded again has new references and is still the same page.
func (r *repeats) see(view *sandbox.View) {
	if view == nil || view.Unchanged {
		return
	}
	page := ""
	if view.Whole {
		page = view.URL + "\n" + outline.WithoutRefs(view.Text)
	}
	if page == "" || page != r.page {
		clear(r.turns)
	}
	r.page = page
}

// count returns how often a turn with these calls has been made since the page last changed.
func (r *repeats) count(calls string) int {
	if r.turns == nil {
		r.turns = map[string]int{}
	}
	r.turns[calls]++
	return r.turns[calls]
}

// watchRepeats returns a warning for a turn that keeps being made to no effect, and in the end stops the run.
func (r *run) watchRepeats(turn string) (warning string) {
	count := r.repeats.count(turn)
	if count >= stopAtRepeat {
		r.limit = cmp.Or(r.limit, stream.StopStuck)
	}
	if count >= warnAtRepeat {
		return repeatNotice + "\n"
	}
	return ""
}

// signature is the same for turns that make the same calls, however their arguments are laid out.
func signature(calls []model.Call) string {
	var all []any
	for _, call := range calls {
		var args any
		_ = json.Unmarshal(tools.TidyArguments([]byte(call.Arguments)), &args) // all broken arguments are alike
		all = append(all, loose.Fold(call.Name), args)
	}
	return fmt.Sprint(all...)
}
