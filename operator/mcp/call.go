package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/internal/loose"
)

var errSwitchedOff = errors.New("MCP tools are switched off; a person can switch them on in Porthole's dashboard")

// A reply is what a call has to say, in the order in which it is read.
type reply struct {
	texts      []string
	images     []model.Image
	structured any
	failed     bool
}

func (r *reply) say(text string) {
	if text != "" {
		r.texts = append(r.texts, text)
	}
}

func (r *reply) fail(err error) {
	r.failed = true
	r.say(err.Error())
}

// call answers tools/call. Whatever goes wrong is a tool's error, which the client's model gets to read.
func (c *client) call(ctx context.Context, params *sdk.CallToolParamsRaw) *sdk.CallToolResult {
	var r reply
	ctx, done, err := c.admit(ctx)
	if err == nil {
		defer done()
		if loose.Fold(params.Name) == loose.Fold(taskTool.Name) {
			err = c.runTask(ctx, params, &r)
		} else {
			err = c.useTool(ctx, params, &r)
		}
		if errors.Is(context.Cause(ctx), errSwitchedOff) {
			r, err = reply{}, fmt.Errorf("%w. This call was stopped part-way", errSwitchedOff)
		}
	}
	if err != nil {
		r.fail(err)
	}

	result := &sdk.CallToolResult{IsError: r.failed, StructuredContent: r.structured}
	var links []sdk.Content
	if !errors.Is(err, errSwitchedOff) {
		links = c.announceFiles(&r)
	}
	result.Content = append(result.Content, &sdk.TextContent{Text: strings.Join(r.texts, "\n")})
	for _, image := range r.images {
		result.Content = append(result.Content, &sdk.ImageContent{MIMEType: image.MediaType, Data: image.Data})
	}
	result.Content = append(result.Content, links...)
	return result
}

// admit lets a call begin if the switch is on. Its context ends when that is switched off, or the client leaves.
func (c *client) admit(parent context.Context) (ctx context.Context, done func(), err error) {
	s := c.service
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case c.dismissed != nil:
		return nil, nil, c.dismissed
	case c.tenant.off:
		return nil, nil, errSwitchedOff
	}
	ctx, cancel := context.WithCancelCause(parent)
	c.calls[ctx] = cancel
	c.setTimer()
	return ctx, func() {
		cancel(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(c.calls, ctx)
		c.setTimer()
	}, nil
}

// take waits for the client's turn and returns its Session.
func (c *client) take(ctx context.Context) (session *tools.Session, release func(), err error) {
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, context.Cause(ctx)
	}
	release = func() {
		c.settle()
		<-c.turn
	}
	if session, err = c.open(); err != nil {
		release()
	}
	return session, release, err
}

// useTool makes one call through the gate and, after an action, looks at the page.
func (c *client) useTool(ctx context.Context, params *sdk.CallToolParamsRaw, r *reply) error {
	tool, err := c.service.offered(params.Name)
	if err != nil {
		return err
	}
	session, release, err := c.take(ctx)
	if err != nil {
		return err
	}
	defer release()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c.service.mu.Lock()
	r.texts, c.notices, c.stopAction = c.notices, nil, stop
	for _, l := range c.loans {
		if l.browser == session.Current() {
			l.lender.OnInput() // or it would be closed as idle
		}
	}
	c.service.mu.Unlock()

	result, err := session.Call(ctx, tool.Name, params.Arguments)
	failure, _ := errors.AsType[*tools.Error](err)
	switch {
	case err == nil:
		r.say(result.String())
		r.images = result.Images
	case result.Wrote && (ctx.Err() != nil || session.Life().Err() != nil):
		r.fail(fmt.Errorf("%w; it may or may not have taken effect", err))
	default:
		r.fail(err)
	}
	refused := failure != nil && slices.Contains([]string{tools.CodeArguments, tools.CodeNotApproved, tools.CodeSwitchedOff}, failure.Code)
	if tool.Is(tools.Acts) && result.View == nil && !refused && ctx.Err() == nil {
		seen, err := session.Look(ctx, c.seen != session.Current())
		if c.seen = session.Current(); err != nil {
			c.seen, seen = nil, tools.Say("The page cannot be shown: %v.", err)
		}
		r.say(seen.String())
	}
	if ctx.Err() != nil {
		c.seen = nil // this reply will not be read
	}
	return nil
}
