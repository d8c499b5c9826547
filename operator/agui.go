package operator

import (
	"net/http"

	"github.com/google/jsonschema-go/jsonschema"

	"porthole/operator/agui"
	"porthole/operator/runs"
)

func aguiRoutes() []route {
	return []route{{
		method: http.MethodPost, path: "/operator/agui", handle: (*Server).aguiRun,
		name: "runAGUI", summary: "Start a run, or answer its question, and read it as AG-UI events",
		body: func() *jsonschema.Schema {
			return &jsonschema.Schema{Type: "object", Description: "AG-UI's RunAgentInput, with request fields in forwardedProps; or a plain request"}
		},
		headers: []header{idempotencyKey},
		replies: []reply{{http.StatusOK, "Events of AG-UI 1.0", eventStream, nil}},
	}}
}

func (s *Server) aguiRun(c *call) error {
	if err := c.decodeQuery(&struct{}{}); err != nil {
		return err
	}
	var input agui.Input
	err := c.parseBody(func(body []byte) (err error) {
		input, err = agui.Parse(body)
		return err
	})
	if err != nil {
		return err
	}
	var from cursor
	if answer := input.Answer; answer != nil {
		from = cursor{runID: answer.RunID, seq: answer.Seq}
		_, err = s.runs.Reply(c.ctx(), c.tenant, answer.RunID, answer.Reply)
	} else {
		// A question ends the client's stream, and the run must outlive that.
		r := input.Request
		mayAsk := r.Interactive || r.ApproveWrites != "never" || len(r.ApproveBefore) > 0
		var run runs.Run
		run, err = s.start(c, r, !mayAsk)
		from.runID = run.ID
	}
	if err != nil {
		return err
	}
	return s.relay(c, from, false, agui.NewWriter(input, from.runID).Next)
}
