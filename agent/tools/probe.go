package tools

import (
	"fmt"
	"time"

	"porthole/internal/text"
)

// ProbeTool is the tool that opens and closes a Probe. Its own calls are not counted.
const ProbeTool = "browser-probe"

// Probe is a Session's open experiment, if it has a name. It is kept by State, and the gate holds calls to its limits.
type Probe struct {
	Name, Purpose string
	MaxCalls      int
	Timeout       time.Duration
	Began         time.Time
	Calls         []string // the tools called so far
}

// admit counts a call, and returns the name of the probe that it belongs to, if any.
func (p *Probe) admit(tool string) (string, error) {
	const spent = "probe %q has reached its limit of %s: close it with " + ProbeTool + " to go on"
	switch {
	case p.Name == "" || tool == ProbeTool:
		return "", nil
	case len(p.Calls) >= p.MaxCalls:
		return "", fmt.Errorf(spent, p.Name, text.Count(p.MaxCalls, "call", "calls"))
	case time.Since(p.Began) > p.Timeout:
		return "", fmt.Errorf(spent, p.Name, p.Timeout)
	}
	p.Calls = append(p.Calls, tool)
	return p.Name, nil
}
