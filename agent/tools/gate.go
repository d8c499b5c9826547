package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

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
	arguments json.RawMessage
	wrote     bool
}

// Intent is a write that is about to be made.
type Intent struct {
	stream.Write
	// Controls names the element, and the button that submits its form if this call would.
	Controls []string
}

// Call runs a tool: it checks the selection and the arguments, finds the element, has a write approved
// and stored, and redacts and bounds what comes back. Its error is always an *Error.
// The gate's own fields of the Result are set even with an error.
func (s *Session) Call(ctx context.Context, name string, arguments []byte) (Result, error) {
	return s.call(ctx, s.Config().Selected, name, arguments)
}

// Prepare is Call for the service's own steps, such as opening the start URL, which need not be selected.
func (s *Session) Prepare(ctx context.Context, name string, arguments []byte) (Result, error) {
	return s.call(ctx, catalogue, name, arguments)
}

func (s *Session) call(ctx context.Context, selected Selection, name string, arguments []byte) (Result, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return Result{}, s.failure(context.Cause(ctx))
	}
	config := s.Config()
	tool, err := selected.Find(name)
	if err != nil {
		return Result{}, s.failure(&Error{Code: CodeUnknownTool, Message: err.Error()})
	}
	c := &Call{Session: s, Files: config.Files, Secrets: config.Secrets, tool: tool, arguments: Tidy(arguments)}

	ctx, span := otel.Tracer("porthole/agent/tools").Start(ctx, "execute_tool "+tool.Name, trace.WithAttributes(
		attribute.String("gen_ai.operation.name", "execute_tool"), attribute.String("gen_ai.tool.name", tool.Name)))
	defer span.End()
	before := s.place(ctx)
	result, err := c.run(ctx)
	if err != nil {
		span.SetStatus(codes.Error, CodeFailed)
	}
	result.Element, result.Wrote, result.Moved = c.Element, c.wrote, s.place(ctx) != before
	return s.safe(result), s.failure(err)
}

func (c *Call) run(ctx context.Context) (Result, error) {
	args, err := c.tool.decode(c.arguments)
	if err != nil {
		return Result{}, err
	}
	if c.Element, err = c.find(ctx, args); err != nil {
		return Result{}, err
	}
	writes := c.tool.Is(Writes)
	if args, ok := args.(writing); ok {
		writes = args.writes()
	}
	if writes {
		if err := c.Permit(ctx, c.Element, Describe(c.tool.Name, c.arguments)); err != nil {
			return Result{}, err
		}
	}
	return c.tool.run(ctx, c, args)
}

func (c *Call) find(ctx context.Context, args any) (*sandbox.Element, error) {
	if args, ok := args.(located); ok {
		return args.locate(ctx, c)
	}
	if args, ok := args.(targeted); ok && args.target() != "" {
		return c.Resolve(ctx, args.target())
	}
	return nil, nil
}

// Resolve finds an element of the active tab by reference or selector.
func (c *Call) Resolve(ctx context.Context, target string) (*sandbox.Element, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return nil, err
	}
	return tab.Resolve(ctx, target)
}

// Permit clears one write, to an element or else to the current frame, and stores its intent.
// The gate calls it before a tool that writes; a tool that makes further writes calls it before each.
func (c *Call) Permit(ctx context.Context, element *sandbox.Element, action string) error {
	intent, err := c.intent(ctx, element, action)
	if err != nil {
		return err
	}
	config := c.Config()
	if config.Approve != nil {
		asked, err := config.Approve(ctx, intent)
		if err != nil {
			return &Error{Code: CodeNotApproved, Message: err.Error()}
		}
		if asked && !c.stillHolds(ctx, intent, element, action) {
			return &Error{Code: CodeNotApproved, Message: "the page changed while the approval was pending, so it is void and nothing was done"}
		}
	}
	if config.Intend != nil {
		if err := config.Intend(ctx, intent.Write); err != nil {
			return err
		}
	}
	c.wrote = true
	return nil
}

func (c *Call) intent(ctx context.Context, element *sandbox.Element, action string) (Intent, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return Intent{}, err
	}
	intent := Intent{Write: stream.Write{Tool: c.tool.Name, Arguments: c.arguments, Description: action, URL: tab.URL()}}
	frameURL := tab.Frame().URL()
	if element != nil {
		frameURL, intent.Form, intent.Controls = element.FrameURL, element.Form, []string{element.Name}
		intent.Description += " on " + element.String()
		if element.Submit != "" && pressesEnter(c.arguments) {
			intent.Controls = append(intent.Controls, element.Submit)
		}
	}
	if address, err := url.Parse(frameURL); err == nil {
		intent.Host = cmp.Or(address.Hostname(), frameURL)
	}
	return intent, nil
}

// pressesEnter reports whether a call's value could submit a form from one of its fields.
func pressesEnter(arguments []byte) bool {
	written := strings.ToLower(string(arguments))
	return slices.ContainsFunc([]string{"enter", "return", `\n`, `\r`}, func(key string) bool { return strings.Contains(written, key) })
}

// stillHolds reports whether the write that was approved is the one that would now be made.
func (c *Call) stillHolds(ctx context.Context, approved Intent, element *sandbox.Element, action string) bool {
	var err error
	if element != nil {
		if element, err = c.Resolve(ctx, element.Ref); err != nil {
			return false
		}
	}
	now, err := c.intent(ctx, element, action)
	return err == nil && now.URL == approved.URL && now.Host == approved.Host &&
		slices.Equal(now.Form, approved.Form) && slices.Equal(now.Controls, approved.Controls)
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
