package runs

import (
	"context"
	"encoding/base64"
	"errors"
	"net/url"
	"slices"
	"time"

	"porthole/agent"
	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/agent/tools/catalogue"
	"porthole/internal/loose"
	"porthole/operator/request"
	"porthole/sandbox/guard"
	"porthole/sandbox/secret"
)

// order is a request on its way to the node that will run it.
type order struct {
	Request *request.Request `json:"request"`
	// Paused and Guidance are what people have said to the run while it waited.
	Paused   bool     `json:"paused,omitzero"`
	Guidance []string `json:"guidance,omitzero"`
}

// plan is a request that has been checked against what this node can do.
type plan struct {
	order
	model, fallback model.Model
	selected        tools.Selection
	domains         guard.Domains
	output          *agent.OutputSchema
	vault           *secret.Vault
	hidden          []string // the values that the vault hides
}

// plan reaches no network but the store's, and refuses with a *request.Refusal.
func (s *Service) plan(ctx context.Context, tenant string, o order) (p *plan, err error) {
	o.Request = new(*o.Request) // so that the run can let go of its files
	p = &plan{order: o}
	req := o.Request
	offer := catalogue.Offer{Vision: req.UseVision, Files: len(req.Files) > 0, Allowed: s.config.AllowTools}
	if p.selected, err = catalogue.Select(req.Tools, offer); err != nil {
		return nil, request.Invalid("tools", "%v", err)
	}
	if !req.Interactive && slices.ContainsFunc(req.Tools, func(name string) bool { return loose.Fold(name) == "ask" }) {
		return nil, request.Invalid("tools", "the tool ask needs interactive")
	}
	if p.domains, err = guard.ParseDomains(req.AllowedDomains); err != nil {
		return nil, request.Invalid("allowed_domains", "%v", err)
	}
	if len(req.OutputSchema) > 0 {
		if p.output, err = agent.NewOutputSchema(req.OutputSchema); err != nil {
			return nil, request.Invalid("output_schema", "output_schema: %v", err)
		}
	}
	if req.MaxCharge != nil && s.config.Prices == (agent.Prices{}) {
		return nil, request.Invalid("max_charge", "max_charge needs prices: start the server with --price-tool-call or --price-result")
	}
	if price := s.config.Prices.Result; req.MaxCharge != nil && *req.MaxCharge < price {
		return nil, request.Invalid("max_charge", "max_charge must be at least %v, the price of a result", price)
	}
	secrets, err := s.secrets.Resolve(ctx, tenant, req.Secrets)
	if err != nil {
		return nil, err
	}
	keys, err := s.openModels(p)
	if err != nil {
		return nil, err
	}
	p.hidden = slices.Concat(keys, passwords(req))
	if p.vault, err = secret.NewVault(secrets, p.hidden...); err != nil {
		return nil, request.Invalid("secrets", "%v", err)
	}
	for _, value := range req.Inputs {
		p.vault.TakeAsText(value)
	}
	for _, s := range secrets {
		p.hidden = append(p.hidden, s.Value, s.TOTP)
	}
	return p, nil
}

// hide makes the plan's vault hide more values.
func (p *plan) hide(values []string) {
	for _, value := range values {
		if !slices.Contains(p.hidden, value) {
			p.hidden = append(p.hidden, value)
			p.vault.Add(value)
		}
	}
}

// openModels fills in a plan's models, and returns their keys.
func (s *Service) openModels(p *plan) (keys []string, err error) {
	req := p.Request
	choice := model.Choice{Model: req.Model, APIKey: req.APIKey, BaseURL: req.BaseURL, Copilot: req.CopilotModel}
	client, err := s.config.Models.Open(choice)
	if err != nil {
		return nil, refuseChoice(err)
	}
	p.model, keys = client, []string{client.Key()}
	if req.FallbackModel != "" {
		if client, err = s.config.Models.Fallback(choice, req.FallbackModel); err != nil {
			return nil, refuseChoice(err)
		}
		p.fallback, keys = client, append(keys, client.Key())
	}
	return keys, nil
}

func refuseChoice(err error) error {
	choice, ok := errors.AsType[*model.ChoiceError](err)
	if !ok {
		return err
	}
	refusal := request.Invalid(choice.Field, "%s", choice.Message)
	refusal.Code = choice.Code
	return refusal
}

// passwords returns the credentials in a request that are neither secrets nor the keys of its models.
func passwords(req *request.Request) []string {
	found := []string{req.APIKey, req.WebhookSecret}
	if auth := req.Browser.HTTPAuth; auth != nil {
		found = append(found, auth.Password, base64.StdEncoding.EncodeToString([]byte(auth.Username+":"+auth.Password)))
	}
	for _, address := range []string{req.Browser.Proxy, req.BaseURL, req.StartURL} {
		if parsed, err := url.Parse(address); err == nil {
			password, _ := parsed.User.Password()
			found = append(found, password)
		}
	}
	return found
}

// task is what the agent is asked. files are the names that the request's files got.
func (p *plan) task(prices agent.Prices, files []string) agent.Task {
	req := p.Request
	limits := agent.Limits{
		Steps: req.MaxSteps, Time: time.Duration(req.Timeout), Tokens: req.MaxTotalTokens, ToolCalls: req.MaxToolCalls, Prices: prices,
	}
	if req.MaxCharge != nil {
		limits.Charge = max(*req.MaxCharge, 1e-12) // the agent takes zero for no limit
	}
	return agent.Task{
		Prompt: req.Prompt(), Restrictions: req.Restrictions, StartURL: req.StartURL, Temperature: *req.Temperature,
		Vision: req.UseVision, Screenshots: *req.EnableRecording, Interactive: req.Interactive,
		Files: files, Output: p.output, Limits: limits,
	}
}
