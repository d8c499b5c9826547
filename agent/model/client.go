package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"porthole/internal/text"
	"porthole/sandbox/guard"
	"porthole/sandbox/secret"
)

const (
	mostRetries  = 4
	firstBackoff = 500 * time.Millisecond
	// longestWait is the longest Retry-After that is waited for. Past it the model counts as unavailable.
	longestWait = 2 * time.Minute
)

// Client is a Model at one endpoint, for one run, which makes one call at a time.
type Client struct {
	endpoint
	catalog *Catalog
	http    *http.Client
	vault   *secret.Vault
	// own holds the habits that last for this run alone: see ownHabits.
	own habits
	// notBefore is when the endpoint may be tried again. It outlasts a call that is interrupted.
	notBefore time.Time
}

func (c *Catalog) client(e endpoint) *Client {
	client := &Client{endpoint: e, catalog: c, http: c.trusted, own: habits{}}
	if e.named {
		client.http = c.guarded
	}
	client.vault, _ = secret.NewVault(nil, e.key) // only a secret can be refused
	return client
}

// Key returns the key, so that a redactor can know it.
func (c *Client) Key() string { return c.key }

// Info implements Model.
func (c *Client) Info() Info {
	return Info{Provider: c.Name, Name: c.model, ContextWindow: cmp.Or(c.catalog.config.ContextWindow, c.Window)}
}

// Complete implements Model.
func (c *Client) Complete(ctx context.Context, request Request) (Reply, error) {
	habits := c.catalog.lessons.recall(c.endpoint)
	maps.Copy(habits, c.own)
	hasPictures := slices.ContainsFunc(request.Messages, func(m Message) bool { return len(m.Images) > 0 })
	if request.OnText == nil {
		request.OnText = func(string) {}
	}
	if request.OnTrouble == nil {
		request.OnTrouble = func(*Error) {}
	}

	var total Reply
	for retries, learning := 0, false; ; {
		select {
		case <-time.After(time.Until(c.notBefore)):
		case <-ctx.Done():
			return total, context.Cause(ctx)
		}
		reply, err := c.attempt(ctx, c.adapt(request, habits), habits)
		total.Usage.Add(reply.Usage)
		if err == nil {
			if learning {
				c.learn(habits, request)
			}
			total.Message = withCallIDs(reply.Message)
			return total, nil
		}
		total.Message = Message{Role: Assistant, Text: cmp.Or(reply.Message.Text, total.Message.Text)}
		if ctx.Err() != nil {
			return total, context.Cause(ctx)
		}

		problem := c.explain(err)
		refusal, _ := errors.AsType[*failure](err)
		if refusal != nil && refusal.blamesRequest() && habits.adopt(refusal.body, hasPictures) {
			learning = true
			continue
		}
		if problem.Kind == UnknownModel {
			problem.Message += c.suggest(ctx)
		}
		wait := time.Duration(float64(firstBackoff<<retries) * (0.75 + mathrand.Float64()/2))
		if refusal != nil && refusal.retryAfter != nil {
			wait = *refusal.retryAfter
		}
		if retries++; problem.Kind != Unavailable || retries > mostRetries || wait > longestWait {
			return total, problem
		}
		request.OnTrouble(&Error{Unavailable, fmt.Sprintf("%s; trying again in %s", problem, wait.Round(100*time.Millisecond))})
		c.notBefore = time.Now().Add(wait)
	}
}

// adopt takes up the first new habit that would avoid a refusal, and reports whether there was one.
func (h habits) adopt(refusal string, hasPictures bool) bool {
	for _, known := range refusals {
		if !h[known.habit] && (hasPictures || known.habit != noPictures) && known.says.MatchString(refusal) {
			h[known.habit] = true
			return true
		}
	}
	return false
}

// learn keeps the habits that made a call succeed.
func (c *Client) learn(habits habits, request Request) {
	if habits[noPictures] && !c.own[noPictures] {
		request.OnTrouble(&Error{NoVision, c.String() + " takes no pictures, so the run goes on without vision"})
	}
	for _, habit := range ownHabits {
		c.own[habit] = habits[habit]
		delete(habits, habit)
	}
	c.catalog.lessons.keep(c.endpoint, habits)
}

// adapt returns the request with only what this endpoint takes: its own reasoning, and pictures if it can see.
func (c *Client) adapt(request Request, habits habits) Request {
	const lowCap = 4096
	if habits[shortCap] {
		request.MaxTokens = min(cmp.Or(request.MaxTokens, lowCap), lowCap)
	}
	request.Messages = slices.Clone(request.Messages)
	for i := range request.Messages {
		message := &request.Messages[i]
		if habits[noPictures] {
			message.Images = nil
		}
		if message.Reasoning != nil && (message.Reasoning.Sender != c.sender(habits) || habits[noReasoning] || habits[noThinking]) {
			message.Reasoning = nil
		}
	}
	return request
}

// needsResponses matches OpenAI's models that take tools, or reason while they have tools, only by Responses.
// It saves one refused request: any other model that needs it is found out by its refusal.
var needsResponses = regexp.MustCompile(`^gpt-(5\.[6-9]|[6-9])`)

func (c *Client) wire(habits habits) Wire {
	if c.Wire == Chat && (habits[useResponses] || c.newCap && needsResponses.MatchString(c.model)) {
		return Responses
	}
	return c.Wire
}

// sender identifies who can read a piece of opaque reasoning.
func (c *Client) sender(habits habits) string {
	return strings.Join([]string{c.URL, c.model, string(c.wire(habits))}, " ")
}

func (c *Client) attempt(ctx context.Context, request Request, habits habits) (reply Reply, err error) {
	switch c.wire(habits) {
	case Messages:
		reply, err = c.messages(ctx, request, habits)
	case Responses:
		reply, err = c.responses(ctx, request, habits)
	default:
		reply, err = c.chat(ctx, request, habits)
	}
	if reply.Message.Reasoning != nil {
		reply.Message.Reasoning.Sender = c.sender(habits)
	}
	return reply, err
}

// explain turns an attempt's error into one that names the model and not the key.
func (c *Client) explain(err error) *Error {
	kind := Unavailable
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = fmt.Errorf("%s did not answer: %w", c.URL, wrapped.Err)
	}
	if known, ok := errors.AsType[*Error](err); ok {
		kind, err = known.Kind, known
	} else if refusal, ok := errors.AsType[*failure](err); ok {
		kind, err = refusal.kind(), refusal
	} else if _, ok := errors.AsType[*guard.Refusal](err); ok {
		kind = Rejected
	} else if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		kind = Rejected
	}
	preface := map[ErrorKind]string{BadKey: "the key was refused: ", NoCredit: "the account has no credit: "}[kind]
	return &Error{kind, c.String() + ": " + preface + text.Clip(c.vault.Redact(err.Error()), 1000)}
}

// withCallIDs gives each call that lacks one an id that every provider takes: nine letters and digits.
func withCallIDs(message Message) Message {
	message.Role = Assistant
	for i := range message.Calls {
		if message.Calls[i].ID == "" {
			message.Calls[i].ID = rand.Text()[:9]
		}
	}
	return message
}
