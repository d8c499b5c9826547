package agent

import (
	"regexp"

	"porthole/sandbox"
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

var reference = regexp.MustCompile(` ?@e\d+\b`)

// see takes the view after a turn. A page that was loaded again has new references and is still the same page.
func (r *repeats) see(view *sandbox.View) {
	if view == nil || view.Unchanged {
		return
	}
	page := ""
	if view.Whole {
		page = view.URL + "\n" + reference.ReplaceAllString(view.Text, "")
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
