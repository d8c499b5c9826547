// Package client calls a Porthole service over HTTP, and follows a run's events until its end.
//
// What the service turns down comes back as a *request.Refusal. The package never retries a start by itself: give the
// request an IdempotencyKey, and it is safe to.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"porthole/operator/request"
	"porthole/operator/runs"
)

// Run is a run as the service describes it.
type Run = runs.Run

// Client calls one service. It is safe for concurrent use.
type Client struct {
	URL   string // with no slash at its end
	Token string // empty for a service that has none
	// HTTP must have no Timeout, which would cut streams short.
	HTTP *http.Client

	reached atomic.Bool // whether the service has ever answered with a run
}

// New returns a client of the service at an address such as http://localhost:7380, where http:// may be left out.
func New(address, token string) *Client {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	return &Client{URL: strings.TrimRight(address, "/"), Token: token, HTTP: http.DefaultClient}
}

// Start starts a run, which goes on whether or not anyone follows it.
func (c *Client) Start(ctx context.Context, r *request.Request) (Run, error) {
	return c.run(ctx, http.MethodPost, c.URL+"/operator/runs", r)
}

// Get returns a run as it stands.
func (c *Client) Get(ctx context.Context, id string) (Run, error) {
	return c.run(ctx, http.MethodGet, c.runURL(id, ""), nil)
}

// Wait returns a run when it has ended or has a question, or as it stands after limit.
func (c *Client) Wait(ctx context.Context, id string, limit time.Duration) (Run, error) {
	return c.run(ctx, http.MethodGet, c.runURL(id, fmt.Sprintf("?wait=%f", limit.Seconds())), nil)
}

// Cancel ends a run.
func (c *Client) Cancel(ctx context.Context, id string) (Run, error) {
	return c.run(ctx, http.MethodPost, c.runURL(id, "/cancel"), nil)
}

// Pause holds a run before its next action.
func (c *Client) Pause(ctx context.Context, id string) (Run, error) {
	return c.run(ctx, http.MethodPost, c.runURL(id, "/pause"), nil)
}

// Resume lets a paused run go on.
func (c *Client) Resume(ctx context.Context, id string) (Run, error) {
	return c.run(ctx, http.MethodPost, c.runURL(id, "/resume"), nil)
}

// Reply answers a run's question, or gives it guidance.
func (c *Client) Reply(ctx context.Context, id string, reply runs.Reply) (Run, error) {
	return c.run(ctx, http.MethodPost, c.runURL(id, "/reply"), reply)
}

// Delete removes a run and its files.
func (c *Client) Delete(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodDelete, c.runURL(id, ""), nil, io.Discard)
}

// Download writes one of a run's artifacts.
func (c *Client) Download(ctx context.Context, id, name string, to io.Writer) error {
	return c.call(ctx, http.MethodGet, c.runURL(id, "/artifacts/"+url.PathEscape(name)), nil, to)
}

func (c *Client) runURL(id, rest string) string {
	return c.URL + "/operator/runs/" + url.PathEscape(id) + rest
}

func (c *Client) headers() map[string]string {
	if c.Token == "" {
		return nil
	}
	return map[string]string{"Authorization": "Bearer " + c.Token}
}

func (c *Client) run(ctx context.Context, method, address string, body any) (run Run, err error) {
	var reply bytes.Buffer
	if err := c.call(ctx, method, address, body, &reply); err != nil {
		return Run{}, err
	}
	if err := json.Unmarshal(reply.Bytes(), &run); err != nil || run.ID == "" {
		return Run{}, fmt.Errorf("%s does not answer as Porthole does", c.URL)
	}
	c.reached.Store(true)
	return run, nil
}

func (c *Client) call(ctx context.Context, method, address string, body any, reply io.Writer) error {
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, address, &encoded)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	for name, value := range c.headers() {
		req.Header.Set(name, value)
	}
	response, err := c.HTTP.Do(req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := refusalOf(response); err != nil {
		return err
	}
	_, err = io.Copy(reply, response.Body)
	return err
}

// refusalOf returns nil for a success. It reads and closes any other response, which may be a proxy's.
func refusalOf(response *http.Response) error {
	if response.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	defer response.Body.Close()
	refusal := request.Refuse(response.StatusCode, "http_error", "%s answered %s", response.Request.URL.Host, response.Status)
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&struct{ Error *request.Refusal }{refusal})
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		refusal.RetryAfter = time.Duration(seconds) * time.Second
	}
	return refusal
}
