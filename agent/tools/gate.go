package tools

import (
	"context"
	"encoding/json"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"porthole/internal/loose"
	"porthole/sandbox"
	"porthole/sandbox/secret"
	"porthole/stream"
)

// Call is one call of a tool, in its Session.
type Call struct {
	*Session
	// Element is what the call is aimed at, if its arguments name anything.
	Element *sandbox.Element
	Files   Files
	Secrets *secret.Vault

	tool      *Tool
	arguments json.RawMessage // as they were written
	args      any             // decoded
	given     map[string]any  // see Result.Arguments
	wrote     bool
	intended  stream.Write // its latest write
	box       *sandbox.Box
	around    string
}

// Call runs a tool: it checks the selection and the arguments, finds the element, has a write approved
// and stored, and redacts and bounds what comes back. Its error is always an *Error.
// The gate's own fields of the Result are set even with an error.
func (s *Session) Call(ctx context.Context, name string, arguments []byte) (Result, error) {
	tool, err := s.Config().Selected.Find(name)
	if err != nil {
		return Result{}, s.failure(&Error{Code: CodeUnknownTool, Message: err.Error()})
	}
	return s.Prepare(ctx, tool, arguments)
}

// Prepare is Call for the service's own steps, such as opening the start URL, whose tool need not be selected.
func (s *Session) Prepare(ctx context.Context, tool *Tool, arguments []byte) (Result, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return Result{}, s.failure(context.Cause(ctx))
	}
	c := &Call{Session: s, tool: tool, arguments: TidyArguments(arguments), Files: s.Config().Files}
	probe, err := State[Probe](s, nil).admit(tool.Name)
	if err == nil {
		err = c.begin(ctx)
	}
	if err != nil {
		return Result{Probe: probe}, s.failure(err)
	}

	ctx, span := otel.Tracer("porthole/agent/tools").Start(ctx, "execute_tool "+tool.Name, trace.WithAttributes(
		attribute.String("gen_ai.operation.name", "execute_tool"), attribute.String("gen_ai.tool.name", tool.Name)))
	defer span.End()
	before := s.place(ctx)
	wasOff := s.off(before.tab)
	result, err := c.run(ctx)
	c.noteUnanswered()
	if s.off(before.tab) && !wasOff { // it was switched off meanwhile
		result, err = Result{}, errTabOff
	}
	if err != nil {
		span.SetStatus(codes.Error, CodeFailed)
	}
	result.Element, result.Wrote, result.Moved, result.Probe = c.Element, c.wrote, s.place(ctx) != before, probe
	result.Box, result.Around, result.Arguments = c.box, c.around, c.given
	return s.safe(result), s.failure(err)
}

// begin reads the arguments, and turns to the browser and the tab that they name.
func (c *Call) begin(ctx context.Context) error {
	refs, own, err := c.tool.splitRefs(c.arguments)
	if err != nil {
		return err
	}
	if c.args, err = c.tool.decode(own); err != nil {
		return err
	}
	c.given = loose.Given(own, c.args)
	refs.addTo(c.given)
	if err := c.takeLoss(); err != nil {
		return err
	}
	if err := c.turnTo(ctx, refs); err != nil {
		return err
	}
	if err := c.keepOut(); err != nil {
		return err
	}
	c.Secrets = c.Config().Secrets
	if held := c.Held(c.Current()); held != nil {
		c.Secrets = held.secrets(c.Secrets)
		return c.collect(ctx, held) // a later run may have selected more
	}
	return nil
}

func (c *Call) run(ctx context.Context) (_ Result, err error) {
	args := c.args
	if c.Element, err = c.find(ctx, args); err != nil {
		return Result{}, err
	}
	if c.Element != nil {
		c.box = c.Element.OnScreen(ctx)
	}
	if c.Element != nil && c.notesSurroundings.Load() {
		if c.around, err = c.Element.Around(ctx); err != nil {
			return Result{}, err
		}
	}
	writes := c.tool.Is(Writes)
	if args, ok := args.(writing); ok {
		writes = args.Writes()
	}
	if writes {
		if err := c.Permit(ctx, c.Element, describe(c.tool.Name, c.given)); err != nil {
			return Result{}, err
		}
	}
	return c.tool.run(ctx, c, args)
}

func (c *Call) find(ctx context.Context, args any) (*sandbox.Element, error) {
	if args, ok := args.(located); ok {
		return args.Locate(ctx, c)
	}
	if args, ok := args.(targeted); ok && args.Aim() != "" {
		return c.Resolve(ctx, args.Aim())
	}
	return nil, nil
}

// Resolve finds an element of the active tab by reference or selector.
func (s *Session) Resolve(ctx context.Context, target string) (*sandbox.Element, error) {
	tab, err := s.Tab(ctx)
	if err != nil {
		return nil, err
	}
	return tab.Resolve(ctx, target)
}

// place identifies the page in front. A query or a fragment may change under a person's hands, so neither counts.
type place struct {
	tab      *sandbox.Tab
	document string
	path     string
}

func (s *Session) place(ctx context.Context) place {
	browser := s.Current()
	if browser == nil {
		return place{}
	}
	tab, err := browser.Tab(ctx)
	if err != nil {
		return place{}
	}
	path, _, _ := strings.Cut(tab.URL(), "#")
	path, _, _ = strings.Cut(path, "?")
	return place{tab, tab.Document(), path}
}
