package catalogue

import (
	"context"
	"fmt"

	"porthole/agent/tools"
	"porthole/sandbox"
)

type dialogArgs struct {
	Action string  `json:"action" enum:"accept|ok|confirm,dismiss|cancel,dismissAll,get"`
	Value  *string `json:"value,omitzero" alias:"text,promptText" jsonschema:"a prompt's answer"`
}

func (a dialogArgs) Writes() bool { return a.Action == "accept" }

func answerDialog(ctx context.Context, c *tools.Call, a dialogArgs) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	dialog := tab.Dialog()
	switch {
	case a.Action == "dismissAll":
		effects, err := tab.DismissDialogs(ctx)
		return tools.Tell("This page's dialogs are dismissed, now and from now on.", effects), err
	case a.Action == "get" && dialog == nil:
		return tools.Say("No dialog is open."), nil
	case a.Action == "get":
		return tools.Say("Now %s.", dialog), nil
	case dialog == nil:
		return tools.Result{}, fmt.Errorf("%w: alerts are accepted for you, and a dialog drawn in the page is answered by its buttons", sandbox.ErrNoDialog)
	}
	if a.Value != nil {
		expanded, err := c.Secrets.Expand(*a.Value, dialog.URL)
		if err != nil {
			return tools.Result{}, err
		}
		a.Value = &expanded
	}
	effects, err := tab.Answer(ctx, a.Action == "accept", a.Value)
	return tools.Tell(map[string]string{"accept": "Accepted the dialog.", "dismiss": "Dismissed the dialog."}[a.Action], effects), err
}
