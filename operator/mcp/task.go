package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/internal/text"
	"porthole/operator/request"
	"porthole/operator/runs"
	"porthole/stream"
)

// taskArgs are the fields of a request that a client may give. The others would lead round a person's controls: to
// further tools, to saved logins, or past approval.
type taskArgs struct {
	Task           string        `json:"task" alias:"prompt" jsonschema:"what to do, in plain words"`
	StartURL       string        `json:"start_url,omitzero" alias:"url"`
	Restrictions   string        `json:"restrictions,omitzero" jsonschema:"standing rules"`
	AllowedDomains []string      `json:"allowed_domains,omitzero"`
	OutputSchema   loose.JSON    `json:"output_schema,omitzero" jsonschema:"a JSON Schema for the answer"`
	Model          string        `json:"model,omitzero" jsonschema:"provider/name; else the server's"`
	MaxSteps       int           `json:"max_steps,omitzero"`
	Timeout        loose.Seconds `json:"timeout,omitzero" jsonschema:"seconds"`
}

var taskSchema = loose.Schema[taskArgs]()

var taskTool = &sdk.Tool{
	Name:        "run-task",
	Description: "Hand a whole task to Porthole's own agent, which does it in a fresh browser, not yours, and returns its answer.",
	InputSchema: taskSchema,
	Annotations: &sdk.ToolAnnotations{DestructiveHint: new(true)},
}

// runTask starts a run and follows it to its end. The run is cancelled if the call is.
func (c *client) runTask(ctx context.Context, params *sdk.CallToolParamsRaw, r *reply) error {
	config := c.service.config
	var args taskArgs
	if err := tools.DecodeArguments(taskTool.Name, taskSchema, params.Arguments, &args); err != nil {
		return err
	}
	body, err := json.Marshal(args)
	if err != nil {
		return err
	}
	task, err := request.Parse(body)
	if err != nil {
		return err
	}
	task.ApproveWrites = "each" // so that a grant that is revoked stops the next write
	run, err := config.Runs.Start(ctx, c.Tenant, task, runs.StartOptions{BaseURL: c.Base, Attended: true})
	if err != nil {
		return err
	}
	last, err := c.follow(ctx, run.ID, params.GetProgressToken())
	if err != nil {
		_, failed := config.Runs.Cancel(context.WithoutCancel(ctx), c.Tenant, run.ID)
		return errors.Join(fmt.Errorf("run %s was cancelled: %w", run.ID, cmp.Or(context.Cause(ctx), err)), failed)
	}

	last = config.RunLinks(c.Caller, last)
	r.structured, r.failed = last, !last.Success
	r.say(last.FinalResult)
	if len(last.Output) > 0 {
		r.say("Output: " + string(last.Output))
	}
	if !last.Success {
		r.say(fmt.Sprintf("The task did not succeed (stopped because: %s). %s", last.StoppedBecause, last.Errors))
	}
	if write := last.UnconfirmedAction; write != nil {
		r.say("This was begun, and may or may not have taken effect: " + write.Description)
	}
	for _, file := range last.Artifacts {
		if file.Kind == "download" || file.Kind == "file" {
			r.say(fileSentence(file, file.URL))
		}
	}
	r.say("Its steps are at " + config.RunLinks(c.Caller, stream.Event{Type: stream.Start, RunID: run.ID}).DashboardURL)
	return nil
}

// follow reports a run's progress and answers its approvals, and returns its last event.
func (c *client) follow(ctx context.Context, id string, token any) (last stream.Event, _ error) {
	var asking sync.WaitGroup
	defer asking.Wait()
	withdraw := func() {}
	defer func() { withdraw() }()

	for event, err := range c.service.config.Runs.Events(ctx, c.Tenant, id, 0, runs.EventOptions{}) {
		if err != nil {
			return last, err
		}
		last = event
		if event.Type == stream.StatusChanged {
			withdraw() // a question may have been answered on the run's own page
		}
		if question := event.Question; question != nil && question.Action != nil {
			open, cancel := context.WithCancel(ctx)
			withdraw = cancel
			asking.Go(func() { c.answer(open, id, question) })
		}
		if message := progress(event); token != nil && message != "" {
			_ = c.peer.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ // a client that has gone ends ctx
				ProgressToken: token, Progress: float64(event.Seq), Message: text.Clip(text.Line(message), 300),
			})
		}
	}
	if last.Outcome == nil {
		return last, errors.New("its events ended early")
	}
	return last, nil
}

// answer puts a run's write to the same policy as the client's own.
func (c *client) answer(ctx context.Context, id string, question *stream.Question) {
	_, refusal := c.approve(ctx, *question.Action)
	reply := runs.Reply{QuestionID: question.ID, Approve: new(refusal == nil)}
	if refusal != nil {
		reply.Text = refusal.Error()
	}
	if ctx.Err() != nil {
		return
	}
	if _, err := c.service.config.Runs.Reply(ctx, c.Tenant, id, reply); err != nil && ctx.Err() == nil {
		c.service.config.Log.Warn().Err(err).Str("run", id).Msg("an approval did not reach its run")
	}
}

// progress puts an event into words, if it is worth a notification.
func progress(event stream.Event) string {
	switch {
	case event.Type == stream.Start:
		return "Started run " + event.RunID
	case event.Type == stream.Action:
		return tools.Describe(event.Tool, event.Arguments)
	case event.Type == stream.URL:
		return "At " + event.URL
	case event.Status == stream.Queued, event.Status == stream.Paused:
		return "The run is " + string(event.Status)
	case event.Type == stream.Done:
		return ""
	}
	return cmp.Or(event.Thoughts, event.Errors)
}
