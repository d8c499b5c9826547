package operator

import (
	"context"
	"fmt"
	"net/http"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/labstack/echo/v4"

	"porthole/internal/loose"
	"porthole/operator/runs"
	"porthole/stream"
)

type waitQuery struct {
	Wait loose.Seconds `json:"wait,omitzero" min:"0" max:"86400" jsonschema:"Seconds to wait for the run to end or to ask a question"`
}

type listQuery struct {
	Status   stream.Status `json:"status,omitzero" enum:"queued,running,paused,waiting,completed,failed,cancelled" jsonschema:"Only runs in this state"`
	ThreadID string        `json:"thread_id,omitzero" jsonschema:"Only runs of this thread"`
	Cursor   string        `json:"cursor,omitzero" jsonschema:"The next_cursor of the page before"`
	Limit    int           `json:"limit,omitzero" default:"50" min:"1" max:"200" jsonschema:"Runs on a page"`
}

// runReply is a run, and what to call next if it has not ended.
type runReply struct {
	runs.Run
	Next string `json:"next,omitzero" jsonschema:"What to call next, while the run has not ended"`
}

var (
	waitSchema = takes[waitQuery]("")
	runSchema  = gives[runReply]("Run", runAlwaysHas...)

	runAlwaysHas = []string{"run_id", "status", "created_at", "task", "model"}
	theRun       = reply{http.StatusOK, "The run", echo.MIMEApplicationJSON, runSchema}
	notEnded     = reply{http.StatusAccepted, "The run is still going or has a question; next says what to call", echo.MIMEApplicationJSON, runSchema}
	noContent    = []reply{{status: http.StatusNoContent, meaning: "It is so"}}
)

func runRoutes() []route {
	listSchema := gives[runs.Page]("RunList").changed(func(s *jsonschema.Schema) { s.Properties["runs"].Items.Required = runAlwaysHas })
	return []route{{
		method: http.MethodPost, path: "/operator/runs", handle: (*Server).startRun,
		name: "startRun", summary: "Start a task in a browser, with no stream. With wait, get its final_result in the same call",
		query: waitSchema, body: requestSchema, headers: []header{idempotencyKey}, replies: []reply{theRun, notEnded},
	}, {
		method: http.MethodGet, path: "/operator/runs", handle: (*Server).listRuns,
		name: "listRuns", summary: "List runs, newest first",
		query: takes[listQuery](""), replies: []reply{{http.StatusOK, "One page", echo.MIMEApplicationJSON, listSchema}},
	}, {
		method: http.MethodGet, path: "/operator/runs/{id}", handle: (*Server).getRun,
		name: "getRun", summary: "Get a run, or wait for its final_result",
		query: waitSchema, replies: []reply{theRun, notEnded},
	}, {
		method: http.MethodDelete, path: "/operator/runs/{id}", handle: (*Server).deleteRun,
		name: "deleteRun", summary: "Delete a run and its files, cancelling it first", replies: noContent,
	}, {
		method: http.MethodPost, path: "/operator/runs/{id}/cancel", handle: command((*runs.Service).Cancel),
		name: "cancelRun", summary: "Cancel a run", replies: []reply{theRun},
	}, {
		method: http.MethodPost, path: "/operator/runs/{id}/pause", handle: command((*runs.Service).Pause),
		name: "pauseRun", summary: "Hold a run before its next action", replies: []reply{theRun},
	}, {
		method: http.MethodPost, path: "/operator/runs/{id}/resume", handle: command((*runs.Service).Resume),
		name: "resumeRun", summary: "Let a paused run go on", replies: []reply{theRun},
	}, {
		method: http.MethodPost, path: "/operator/runs/{id}/reply", handle: (*Server).replyToRun,
		name: "replyToRun", summary: "Answer a run's question, or give it guidance",
		body: takes[runs.Reply]("Reply"), replies: []reply{theRun},
	}}
}

func (s *Server) startRun(c *call) error {
	var options waitQuery
	rest, err := splitQuery(c, &options)
	if err != nil {
		return err
	}
	r, err := c.runRequest(rest)
	if err != nil {
		return err
	}
	run, err := s.start(c, r, false)
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderLocation, c.base+runPath(run.ID))
	if options.Wait == 0 {
		return s.sendRun(c, http.StatusAccepted, run)
	}
	// The run has been accepted. A refusal now would tell the caller to start it again.
	if later, err := s.wait(c, run.ID, options); err == nil {
		run = later
	}
	return s.sendRun(c, statusAfterWait(run), run)
}

func (s *Server) getRun(c *call) error {
	var options waitQuery
	if err := c.decodeQuery(&options); err != nil {
		return err
	}
	run, err := s.wait(c, c.param("id"), options)
	switch {
	case err != nil:
		return err
	case options.Wait == 0:
		return s.sendRun(c, http.StatusOK, run)
	}
	return s.sendRun(c, statusAfterWait(run), run)
}

func (s *Server) wait(c *call, id string, options waitQuery) (runs.Run, error) {
	defer s.beginWaiting(c)()
	return s.runs.Wait(c.ctx(), c.tenant, id, options.Wait.Duration())
}

// beginWaiting notes that a call has read its request, and from now until end only waits on a run.
func (s *Server) beginWaiting(c *call) (end func()) {
	c.endTurn()
	s.waiting.Add(1)
	return func() { s.waiting.Add(-1) }
}

func statusAfterWait(run runs.Run) int {
	if run.Status.Ended() {
		return http.StatusOK
	}
	return http.StatusAccepted
}

func (s *Server) sendRun(c *call, status int, run runs.Run) error {
	reply, address := runReply{Run: s.linksFor(c).run(run)}, c.base+runPath(run.ID)
	switch question := run.Question; {
	case run.Status.Ended():
	case question != nil && question.Kind == stream.Approval:
		reply.Next = fmt.Sprintf("POST %s/reply with question_id %s and approve true or false", address, question.ID)
	case question != nil:
		reply.Next = fmt.Sprintf("POST %s/reply with question_id %s and text", address, question.ID)
	case run.Status == stream.Paused:
		reply.Next = "POST " + address + "/resume"
	default:
		reply.Next = "GET " + address + "?wait=50"
	}
	return sendJSON(c, status, reply)
}

func (s *Server) listRuns(c *call) error {
	var filter listQuery
	if err := c.decodeQuery(&filter); err != nil {
		return err
	}
	page, err := s.runs.List(c.ctx(), c.tenant, runs.Filter(filter))
	if err != nil {
		return err
	}
	links := s.linksFor(c)
	for i, run := range page.Runs {
		page.Runs[i] = links.run(run)
	}
	return sendJSON(c, http.StatusOK, page)
}

func (s *Server) deleteRun(c *call) error {
	return c.acknowledge(s.runs.Delete(c.ctx(), c.tenant, c.param("id")))
}

// command makes a handler of a method that acts on one run.
func command(act func(*runs.Service, context.Context, string, string) (runs.Run, error)) func(*Server, *call) error {
	return func(s *Server, c *call) error {
		run, err := act(s.runs, c.ctx(), c.tenant, c.param("id"))
		if err != nil {
			return err
		}
		return s.sendRun(c, http.StatusOK, run)
	}
}

func (s *Server) replyToRun(c *call) error {
	var given runs.Reply
	if err := c.decodeBody(&given); err != nil {
		return err
	}
	run, err := s.runs.Reply(c.ctx(), c.tenant, c.param("id"), given)
	if err != nil {
		return err
	}
	return s.sendRun(c, http.StatusOK, run)
}
