package catalogue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/internal/text"
)

type probeArgs struct {
	Action   string        `json:"action,omitzero" enum:"open|start,close|stop,status" jsonschema:"open if there is a name, else status"`
	Name     string        `json:"name,omitzero" alias:"label,id" max:"100"`
	Purpose  string        `json:"purpose,omitzero" alias:"hypothesis,description,reason,goal" max:"2000" jsonschema:"what it is to find out"`
	Finding  string        `json:"finding,omitzero" alias:"result,outcome,conclusion,summary" max:"2000" jsonschema:"for close: what it showed"`
	MaxCalls int           `json:"maxCalls,omitzero" alias:"calls,limit,maxToolCalls" min:"1" max:"200" default:"20"`
	Timeout  loose.Seconds `json:"timeout,omitzero" alias:"seconds,maxSeconds,duration" min:"0.001" max:"3600" default:"120" jsonschema:"seconds"`
}

func probe(_ context.Context, c *tools.Call, a probeArgs) (tools.Result, error) {
	e := tools.State[tools.Probe](c.Session, nil)
	opening, closing := a.Action == "open" || a.Action == "" && a.Name != "", a.Action == "close"
	switch {
	case opening && a.Name == "":
		return tools.Result{}, tools.BadArguments(`open needs a name, as in {"action": "open", "name": "slow checkout"}`)
	case opening && e.Name != "":
		return tools.Result{}, fmt.Errorf("probe %q is still open: close it first", e.Name)
	case opening:
		*e = tools.Probe{Name: a.Name, Purpose: a.Purpose, MaxCalls: a.MaxCalls, Timeout: a.Timeout.Duration(), Began: time.Now()}
		return tools.Say("Probe %q is open, for at most %s and %s.", a.Name, text.Count(a.MaxCalls, "call", "calls"), a.Timeout.Duration()), nil
	case e.Name == "" && closing:
		return tools.Result{}, errors.New("no probe is open")
	case e.Name == "":
		return tools.Say("No probe is open."), nil
	case !closing:
		return tools.Say("Probe %q is open, with %s", e.Name, probeAccount(e)), nil
	}
	defer func() { *e = tools.Probe{} }()
	said := fmt.Sprintf("Closed probe %q after %s", e.Name, probeAccount(e))
	if a.Finding != "" {
		said += " Finding: " + a.Finding
	}
	return tools.Result{Text: said}, nil
}

func probeAccount(e *tools.Probe) string {
	said := fmt.Sprintf("%s in %s: %s.", text.Count(len(e.Calls), "call", "calls"), time.Since(e.Began).Round(time.Millisecond), cmp.Or(strings.Join(e.Calls, ", "), "none"))
	if e.Purpose != "" {
		said += " Purpose: " + e.Purpose
	}
	return said
}
