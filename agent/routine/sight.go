package routine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"porthole/sandbox"
	"porthole/sandbox/outline"
)

// Sight is what the model had before it when it chose: the page's outline, and what its last calls had read.
type Sight struct {
	Host string `json:"host,omitzero"`
	// Lines hold no references.
	Lines []string `json:"lines,omitzero"`

	controls []control // of today's sights alone
}

// Target describes an element so that it can be found on another day.
type Target struct {
	Role  string `json:"role"`
	Name  string `json:"name"`
	Frame string `json:"frame,omitzero"`
	// Twins counts the controls with this role and name. Near is the text that tells one of several apart.
	Twins int    `json:"twins"`
	Near  string `json:"near,omitzero"`
	// Rivals names what could have been chosen in its place.
	Rivals []string `json:"rivals,omitzero"`
}

func (t Target) String() string {
	described := fmt.Sprintf(`%s "%s"`, t.Role, t.Name)
	if t.Near != "" {
		described += fmt.Sprintf(` near "%s"`, t.Near)
	}
	return described
}

// control is a line with a reference.
type control struct {
	Target
	ref   string
	line  int
	shape string
}

// see reads a view, which may be nil, and the page text that tools gave since the last one.
func see(view *sandbox.View, read []string) Sight {
	var sight Sight
	var lines []string
	if view != nil {
		sight.Host = hostOf(view.URL)
		for _, line := range slices.Concat(view.Lines, view.Vanished) {
			lines = append(lines, line.String())
		}
		if len(view.Lines) == 0 { // a dialog hides the page
			lines = strings.Split(view.Text, "\n")
		}
	}

	var frames []string
	for i, line := range append(lines, read...) {
		switch written := outline.Read(line); {
		case strings.HasPrefix(line, "[frame"):
			frames = append(frames, strings.Split(line, ", scrolls")[0])
		case line == "[end of frame]" && len(frames) > 0:
			frames = frames[:len(frames)-1]
		case written.Ref != "" && !slices.ContainsFunc(sight.controls, func(c control) bool { return c.ref == written.Ref }):
			target := Target{Role: written.Role, Name: written.Name, Near: written.Near, Frame: strings.Join(frames, " ")}
			sight.controls = append(sight.controls, control{target, written.Ref, i, shape(written.Name)})
		}
		sight.Lines = append(sight.Lines, outline.WithoutRefs(line))
	}
	return sight
}

var (
	// choices are the roles whose elements stand for one of several answers.
	choices = []string{"radio", "checkbox", "switch", "option", "menuitem", "menuitemradio", "menuitemcheckbox", "gridcell", "treeitem"}
	// aside matches the buttons that stand beside a form's own without being another way to fill it in.
	aside = regexp.MustCompile(`(?i)\b(cancel|back|reset|clear|close|preview|previous|help|search|menu|log ?out|sign ?out|` +
		`wish ?list|favou?rites?|later|draft|share|print|compare|continue shopping|update (cart|basket)|forgot|register|sign ?up)\b`)
)

// describe returns the target that a reference stands for, if the sight has it.
func (s Sight) describe(ref string) (Target, bool) {
	i := slices.IndexFunc(s.controls, func(c control) bool { return c.ref == ref })
	if i < 0 {
		return Target{}, false
	}
	chosen := s.controls[i]
	target := chosen.Target
	for j, other := range s.controls {
		if other.Role != chosen.Role || other.Frame != chosen.Frame {
			continue
		}
		if other.Name == chosen.Name {
			target.Twins++
		}
		beside := chosen.Role == "button" && other.line-chosen.line == j-i && !aside.MatchString(other.Name) &&
			!slices.ContainsFunc(s.controls[min(i, j):max(i, j)], func(c control) bool { return c.Role != "button" })
		if j != i && (other.shape == chosen.shape || beside || slices.Contains(choices, chosen.Role)) {
			target.Rivals = append(target.Rivals, other.Name+" "+other.Near)
		}
	}
	return target, true
}
