package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"porthole/internal/loose"
)

const probeTool = "browser-probe"

func init() {
	register(Tool{
		Name:        probeTool,
		Description: "Open or close a named experiment. The calls in between are marked as its own in the trace, and refused once it has used its calls or its time.",
	}, probe)
}

type probeArgs struct {
	Action   string        `json:"action,omitzero" enum:"open,close,status,start,stop" jsonschema:"open if there is a name, else status"`
	Name     string        `json:"name,omitzero" alias:"label,id" max:"100"`
	Purpose  string        `json:"purpose,omitzero" alias:"hypothesis,description,reason,goal" max:"2000" jsonschema:"what it is to find out"`
	Finding  string        `json:"finding,omitzero" alias:"result,outcome,conclusion,summary" max:"2000" jsonschema:"for close: what it showed"`
	MaxCalls int           `json:"maxCalls,omitzero" alias:"calls,limit,maxToolCalls" min:"1" max:"200" default:"20"`
	Timeout  loose.Seconds `json:"timeout,omitzero" alias:"seconds,maxSeconds,duration" min:"0.001" max:"3600" default:"120" jsonschema:"seconds"`
}

// experiment is the Session's open probe, if it has a name.
type experiment struct {
	probeArgs
	began time.Time
	calls []string
}

func probe(_ context.Context, c *Call, a probeArgs) (Result, error) {
	e := stateOf[experiment](c.Session, nil)
	opening, closing := a.Action == "open" || a.Action == "start" || a.Action == "" && a.Name != "", a.Action == "close" || a.Action == "stop"
	switch {
	case opening && a.Name == "":
		return Result{}, &Error{Code: CodeArguments, Message: `open needs a name, as in {"action": "open", "name": "slow checkout"}`}
	case opening && e.Name != "":
		return Result{}, fmt.Errorf("probe %q is still open: close it first", e.Name)
	case opening:
		*e = experiment{probeArgs: a, began: time.Now()}
		return Say("Probe %q is open, for at most %s and %s.", a.Name, count(a.MaxCalls, "call", "calls"), a.Timeout.Duration()), nil
	case e.Name == "" && closing:
		return Result{}, errors.New("no probe is open")
	case e.Name == "":
		return Say("No probe is open."), nil
	case !closing:
		return Say("Probe %q is open, with %s", e.Name, e.account()), nil
	}
	defer func() { *e = experiment{} }()
	said := fmt.Sprintf("Closed probe %q after %s", e.Name, e.account())
	if a.Finding != "" {
		said += " Finding: " + a.Finding
	}
	return Result{Text: said}, nil
}

func (e *experiment) account() string {
	said := fmt.Sprintf("%s in %s: %s.", count(len(e.calls), "call", "calls"), time.Since(e.began).Round(time.Millisecond), cmp.Or(strings.Join(e.calls, ", "), "none"))
	if e.Purpose != "" {
		said += " Purpose: " + e.Purpose
	}
	return said
}

// admit counts a call, and returns the name of the probe that it belongs to, if any.
func (e *experiment) admit(tool string) (string, error) {
	switch {
	case e.Name == "" || tool == probeTool:
		return "", nil
	case len(e.calls) >= e.MaxCalls:
		return "", fmt.Errorf("probe %q has reached its limit of %s: close it with %s to go on", e.Name, count(e.MaxCalls, "call", "calls"), probeTool)
	case time.Since(e.began) > e.Timeout.Duration():
		return "", fmt.Errorf("probe %q has reached its limit of %s: close it with %s to go on", e.Name, e.Timeout.Duration(), probeTool)
	}
	e.calls = append(e.calls, tool)
	return e.Name, nil
}
