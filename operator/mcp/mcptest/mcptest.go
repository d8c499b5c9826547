// Package mcptest lets a Go test speak MCP through the official TypeScript client, which runs in Node.
package mcptest

import (
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"porthole/internal/await"
)

// Options say how to connect: to a URL, or to a Command over stdio.
type Options struct {
	URL, Token string
	Command    []string
	// Env is the environment of the Command. Nil means the test's.
	Env []string `json:"-"`
	// Elicits says that the client can put a question to its person, who answers with Client.Answer.
	Elicits bool
}

// Args are a call's arguments.
type Args = map[string]any

// Result is that of a tool call.
type Result struct {
	IsError           bool
	StructuredContent json.RawMessage
	Content           []struct {
		Type, Text, MIMEType, URI string
		Data                      []byte
	}
}

// Text returns what the result says.
func (r Result) Text() string { return r.Content[0].Text }

// Client is a connected client, whose helpers fail the test when a call does not go as they expect.
type Client struct {
	// SessionID is empty over stdio.
	SessionID string
	// Close leaves as the client does by default, with no word to the server. Closing twice is fine.
	Close func()

	t      testing.TB
	stdin  io.Writer
	events map[string]chan string

	mu      sync.Mutex
	replies []chan message // by id
}

type message struct {
	ID           int
	Result       json.RawMessage
	Error        string
	Event, Value string
}

// Connect starts a client, which is closed when the test ends.
func Connect(t testing.TB, options Options) *Client {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	argument, err := json.Marshal(options)
	require.NoError(t, err)
	node := exec.Command("node", filepath.Join(filepath.Dir(source), "testdata", "client.js"), string(argument))
	node.Env, node.Stderr = options.Env, t.Output()
	stdin, err := node.StdinPipe()
	require.NoError(t, err)
	stdout, err := node.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, node.Start())

	c := &Client{t: t, stdin: stdin, events: map[string]chan string{}}
	for _, kind := range []string{"stderr", "question", "progress"} {
		c.events[kind] = make(chan string, 1000)
	}
	var reading sync.WaitGroup
	reading.Go(func() { c.read(json.NewDecoder(stdout)) })
	c.Close = sync.OnceFunc(func() {
		stdin.Close()
		reading.Wait()
		require.NoError(t, node.Wait())
	})
	t.Cleanup(c.Close)
	require.NoError(t, c.Send("connect", nil, &c.SessionID))
	return c
}

func (c *Client) read(lines *json.Decoder) {
	for {
		var m message
		if lines.Decode(&m) != nil {
			return
		}
		if m.Event != "" {
			c.events[m.Event] <- m.Value
			continue
		}
		c.mu.Lock()
		c.replies[m.ID] <- m
		c.mu.Unlock()
	}
}

// begin calls a method of the client, and returns what waits for its result.
func (c *Client) begin(method string, params any) (wait func(into any) error) {
	c.t.Helper()
	reply := make(chan message, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	require.NoError(c.t, json.NewEncoder(c.stdin).Encode(Args{"id": len(c.replies), "method": method, "params": params}))
	c.replies = append(c.replies, reply)
	return func(into any) error {
		c.t.Helper()
		m := await.Next(c.t, reply)
		switch {
		case m.Error != "":
			return errors.New(m.Error)
		case into == nil:
			return nil
		}
		return json.Unmarshal(m.Result, into)
	}
}

// Send calls a method of the client, such as listTools or terminateSession, or cancel for the latest tool call.
func (c *Client) Send(method string, params, into any) error {
	c.t.Helper()
	return c.begin(method, params)(into)
}

// Begin starts a tool call, and returns what waits for it.
func (c *Client) Begin(tool string, args Args) (wait func() (Result, error)) {
	params := Args{"name": tool}
	if args != nil {
		params["arguments"] = args
	}
	finish := c.begin("callTool", params)
	return func() (result Result, err error) {
		c.t.Helper()
		err = finish(&result)
		return result, err
	}
}

// Expect waits for a call that has begun, which must fail as a tool or not, as failure says.
func (c *Client) Expect(wait func() (Result, error), failure bool) Result {
	c.t.Helper()
	result, err := wait()
	require.NoError(c.t, err)
	require.Equal(c.t, failure, result.IsError, result.Text())
	return result
}

// Do makes a call that must succeed, and returns its text.
func (c *Client) Do(tool string, args Args) string {
	c.t.Helper()
	return c.Expect(c.Begin(tool, args), false).Text()
}

// Fail makes a call that must end in a tool's error, and returns its text.
func (c *Client) Fail(tool string, args Args) string {
	c.t.Helper()
	return c.Expect(c.Begin(tool, args), true).Text()
}

// Next waits for the next "question", "progress" message or line of "stderr".
func (c *Client) Next(kind string) string {
	c.t.Helper()
	return await.Next(c.t, c.events[kind])
}

// Answer answers the latest question with accept, decline or cancel.
func (c *Client) Answer(action string) {
	c.t.Helper()
	require.NoError(c.t, c.Send("answer", action, nil))
}
