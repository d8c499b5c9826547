package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"porthole/internal/text"
	"porthole/sandbox/guard"
	"porthole/sandbox/secret"
	"porthole/stream"
)

const (
	mostRetries  = 4
	firstBackoff = 500 * time.Millisecond
	// MostPatience is the longest silence, and the longest Retry-After, that is waited for.
	MostPatience = 2 * time.Minute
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
	// loadedWindow is what a provider that cuts prompts has told of its window, and replied says that it has been called.
	loadedWindow int
	replied      bool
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
	return Info{Provider: c.Name, Name: c.model, ContextWindow: cmp.Or(c.catalog.config.ContextWindow, c.loadedWindow, c.Window)}
}

// Complete implements Model.
func (c *Client) Complete(ctx context.Context, request Request) (Reply, error) {
	if err := c.fitsLoadedWindow(ctx, request); err != nil {
		return Reply{}, err
	}
	reply, err := c.persist(ctx, request)
	if err == nil {
		err = c.fitsLoadedWindow(ctx, request) // a first request loads the model
		c.replied = true
	}
	if failure, ok := errors.AsType[*Error](err); ok && failure.Kind == Overflow {
		reply.Message = Message{Role: Assistant}
	}
	return reply, err
}

// persist makes attempts until one succeeds or no other is worth making.
func (c *Client) persist(ctx context.Context, request Request) (Reply, error) {
	habits := c.catalog.lessons.recall(c.endpoint)
	maps.Copy(habits, c.own)
	request = withDefaults(request)
	hasPictures := slices.ContainsFunc(request.Messages, func(m Message) bool { return len(m.Images) > 0 })

	said, began := "", time.Now()
	for retries, learning := 0, false; ; {
		select {
		case <-time.After(time.Until(c.notBefore)):
		case <-ctx.Done():
			return Reply{Message: Message{Role: Assistant, Text: said}}, context.Cause(ctx)
		}
		reply, err := c.attempt(ctx, c.adapt(request, habits), habits)
		if err == nil {
			if learning {
				c.learn(habits, request)
			}
			reply.Message = withCallIDs(reply.Message)
			reply.Message.Role, reply.Message.Sender = Assistant, c.sender(habits)
			return reply, nil
		}
		said = cmp.Or(reply.Message.Text, said)
		reply.Message = Message{Role: Assistant, Text: said}
		if ctx.Err() != nil {
			return reply, context.Cause(ctx)
		}

		refusal, _ := errors.AsType[*failure](err)
		if refusal != nil && refusal.blamesRequest() && habits.adopt(refusal.body, hasPictures) {
			learning = true
		} else {
			problem, wait := c.explain(err), backoff(retries, refusal)
			if problem.Kind == UnknownModel {
				problem.Message += c.suggest(ctx)
			}
			tooLong := wait > MostPatience || request.Replaceable && time.Since(began)+wait > request.Patience
			if retries++; problem.Kind != Unavailable || retries > mostRetries || tooLong {
				return reply, problem
			}
			request.OnTrouble(&Error{Unavailable, fmt.Sprintf("%s; trying again in %s", problem, wait.Round(100*time.Millisecond))})
			c.notBefore = time.Now().Add(wait)
		}
		if request.MaxTokens, err = request.OnRetry(reply.Usage); err != nil {
			return Reply{Message: reply.Message}, err
		}
	}
}

func withDefaults(request Request) Request {
	request.Patience = cmp.Or(request.Patience, MostPatience)
	if request.OnText == nil {
		request.OnText = func(string) {}
	}
	if request.OnTrouble == nil {
		request.OnTrouble = func(*Error) {}
	}
	if request.OnRetry == nil {
		request.OnRetry = func(stream.Usage) (int, error) { return request.MaxTokens, nil }
	}
	return request
}

// backoff returns how long to wait after so many retries. refusal may be nil.
func backoff(retries int, refusal *failure) time.Duration {
	if refusal != nil && refusal.retryAfter != nil {
		return *refusal.retryAfter
	}
	return time.Duration(float64(firstBackoff<<retries) * (0.75 + rand.Float64()/2))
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

// needsResponses matches OpenAI's models that take tools, or reason while they have tools, only by Responses.
// It saves one refused request: any other model that needs it is found out by its refusal.
var needsResponses = regexp.MustCompile(`^gpt-(5\.6|6)`)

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

func (c *Client) attempt(ctx context.Context, request Request, habits habits) (Reply, error) {
	switch c.wire(habits) {
	case Messages:
		return c.messages(ctx, request, habits)
	case Responses:
		return c.responses(ctx, request, habits)
	default:
		return c.chat(ctx, request, habits)
	}
}

// explain turns an attempt's error into one that names the model and not the key.
func (c *Client) explain(err error) *Error {
	kind, advice := Unavailable, ""
	if errors.Is(err, syscall.ECONNREFUSED) {
		advice = ". Is it running?"
		if c.Local {
			advice += " Start it with `ollama serve`"
		}
	}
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
	if kind == BadKey {
		advice = ". Check " + cmp.Or(c.keyVariable, "the request's api_key")
	}
	preface := map[ErrorKind]string{BadKey: "the key was refused: ", NoCredit: "the account has no credit: "}[kind]
	return &Error{kind, c.String() + ": " + preface + text.Clip(c.vault.Redact(err.Error()), 1000) + advice}
}
