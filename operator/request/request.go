// Package request declares what a caller may ask of a run, and reads it as people and form builders write it.
//
// Each field is declared once, here; the query string, the command line's flags, the OpenAPI document and the manual
// are made from that declaration. The package checks what a request says by itself. What depends on the server (its
// models, tools, network and prices) is checked as the run starts.
package request

import (
	"porthole/agent/model"
	"porthole/internal/loose"
	"porthole/sandbox"
	"porthole/sandbox/secret"
)

// Request asks for one run. Its zero fields are left out of its JSON, and so mean their defaults.
// In one that this package has read, the defaults are filled in and no pointer with a default is nil.
type Request struct {
	Task         string `json:"task" alias:"prompt" jsonschema:"What to do, in plain words. Also accepted as prompt"`
	Restrictions string `json:"restrictions,omitzero" jsonschema:"Standing rules, put ahead of the task"`

	Model         string         `json:"model,omitzero" jsonschema:"provider/name or gateway/vendor/name; custom/name needs base_url. By default the server's"`
	APIKey        string         `json:"api_key,omitzero" jsonschema:"The key for the model's provider"`
	BaseURL       string         `json:"base_url,omitzero" jsonschema:"Where a custom/ model is served: public https, or within --allow-network"`
	CopilotModel  *model.Copilot `json:"copilotModel,omitzero" jsonschema:"Xpert AI's form of model, api_key and base_url"`
	FallbackModel string         `json:"fallback_model,omitzero" jsonschema:"Takes over when the model stays unavailable. Of the same provider, or one that the server's keys may serve"`
	Temperature   *float64       `json:"llm_temperature,omitzero" default:"0.5" min:"0" max:"2" jsonschema:"Sampling temperature. Left out for models that refuse it"`

	MaxSteps       int           `json:"max_steps,omitzero" default:"100" min:"1" max:"500" jsonschema:"Model turns. A turn can call several tools"`
	Timeout        loose.Seconds `json:"timeout,omitzero" default:"600" min:"5" max:"86400" jsonschema:"Seconds of work, or a duration such as 10m. Time queued, paused or waiting for a person does not count"`
	MaxTotalTokens int           `json:"max_total_tokens,omitzero" min:"1" jsonschema:"A budget of tokens, in and out"`
	MaxToolCalls   int           `json:"max_tool_calls,omitzero" min:"1" jsonschema:"A budget of tool calls"`
	MaxCharge      *float64      `json:"max_charge,omitzero" min:"0" jsonschema:"A budget in the unit of the server's prices, which it needs"`

	UseVision       bool                     `json:"use_vision,omitzero" jsonschema:"The model also sees the page as a picture"`
	EnableRecording *bool                    `json:"enable_recording,omitzero" default:"true" jsonschema:"Keep a video, and a screenshot for each step"`
	StartURL        string                   `json:"start_url,omitzero" jsonschema:"Opened before the first model turn. By default the task's URL, if it names exactly one"`
	AllowedDomains  []string                 `json:"allowed_domains,omitzero" jsonschema:"Hosts, with their subdomains, that a tab may go to. By default any public page"`
	Tools           []string                 `json:"tools,omitzero" jsonschema:"The tools to offer the model; default in the list stands for the default set"`
	OutputSchema    loose.JSON               `json:"output_schema,omitzero" jsonschema:"A JSON Schema. The answer is checked against it and returned as output"`
	Secrets         map[string]secret.Secret `json:"secrets,omitzero" jsonschema:"By name. The model types {{NAME}}, which works only in a frame of the secret's domains: by default allowed_domains, else the host of start_url"`
	Files           []File                   `json:"files,omitzero" jsonschema:"Files to upload into pages"`
	Browser         sandbox.Settings         `json:"browser,omitzero" jsonschema:"How the browser is set up"`

	Profile      string        `json:"profile,omitzero" jsonschema:"A named login state, loaded before the run and saved after a completed one"`
	SaveProfile  *bool         `json:"save_profile,omitzero" default:"true" jsonschema:"Whether to save the profile"`
	KeepOpen     loose.Seconds `json:"keep_open,omitzero" min:"0" max:"3600" jsonschema:"Seconds to keep the browser after the answer, for continue_from"`
	ContinueFrom string        `json:"continue_from,omitzero" jsonschema:"A run kept open, whose browser and conversation this task carries on"`

	Interactive   bool          `json:"interactive,omitzero" jsonschema:"The agent may ask a person, and waits"`
	ApproveWrites string        `json:"approve_writes,omitzero" enum:"never,host,each" default:"never" jsonschema:"host: a person approves each host before the first write there; each: every write"`
	ApproveBefore []string      `json:"approve_before,omitzero" jsonschema:"A write needs approval if its control's name or its page's URL holds one of these words"`
	ReplyTimeout  loose.Seconds `json:"reply_timeout,omitzero" default:"600" min:"1" max:"86400" jsonschema:"Seconds to wait for a person. No answer means no"`

	Routine string            `json:"routine,omitzero" jsonschema:"A name under which the steps of a successful run are kept, and replayed without the model while the pages are the same"`
	Inputs  map[string]string `json:"inputs,omitzero" max:"100" jsonschema:"Values for {{name}} or ${name} in the task"`

	IdempotencyKey string   `json:"idempotency_key,omitzero" jsonschema:"The same as the Idempotency-Key header: a repeat attaches to the first run"`
	Detach         bool     `json:"detach,omitzero" jsonschema:"The run outlives its stream"`
	WebhookURL     string   `json:"webhook_url,omitzero" jsonschema:"Gets the last event, by POST"`
	WebhookSecret  string   `json:"webhook_secret,omitzero" jsonschema:"Signs the webhook, as Standard Webhooks: whsec_ and base64, or any other text"`
	WebhookEvents  []string `json:"webhook_events,omitzero" enum:"done,question" jsonschema:"With question, the webhook gets the run's questions too"`

	Metadata    loose.JSON `json:"metadata,omitzero" jsonschema:"Any JSON, kept and returned"`
	WorkspaceID string     `json:"workspace_id,omitzero" jsonschema:"Kept and returned"`
	ThreadID    string     `json:"thread_id,omitzero" jsonschema:"Kept and returned; runs can be listed by it"`
}

// File is a caller's file, for the agent to put into a page.
type File struct {
	Name    string `json:"name" jsonschema:"The file's name, with no folder"`
	Content Base64 `json:"content_base64" jsonschema:"Its bytes in base64, or a data: URL"`
}
