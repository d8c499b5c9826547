// Package tools is the one gate through which browser tools are called: selection, arguments, the element, approval,
// the stored intent of a write, and redaction. Session.Call is the way in for the agent, a routine and an MCP client.
//
// A Session holds the browsers that tools act on. The tools themselves are in package catalogue. Nothing here runs a
// loop or calls a model.
package tools

import (
	"context"

	"github.com/google/jsonschema-go/jsonschema"

	"porthole/internal/loose"
	"porthole/sandbox"
)

// Traits say how far a tool reaches.
type Traits uint16

const (
	// Default tools are offered when a request selects none.
	Default Traits = 1 << iota
	// Sensitive tools reach further than reading a page.
	Sensitive
	// Operator tools reach outside the sandbox, so the server must allow them too.
	Operator
	// Writes marks a tool that may change something on a site, and so may need approval.
	Writes
	// Acts marks a tool that may change what the page shows, so that a view should follow it.
	Acts
	// Opens marks a tool that makes further browsers.
	Opens
	// Looks marks a tool that leaves both page and browser as they are.
	Looks
	// Discards marks a tool that can lose what a page holds, though it writes nothing to its site.
	Discards
	// Scripts marks a tool that runs its caller's script, which can do whatever the page can.
	Scripts
	// Developer tools are offered to MCP clients besides the default ones.
	Developer

	// OneTab marks a tool that reaches only the tab in front, or records that leave private tabs out. Any other may
	// reach what all of a browser's tabs share, and so does not run beside a private one.
	OneTab
	// Records marks a tool that takes in all that happens between two calls, in a tab that was private too.
	Records
	// EveryBrowser marks a call that reaches all of a Session's browsers.
	EveryBrowser
)

// Tool is one argument struct and one function.
type Tool struct {
	Name        string
	Description string
	Traits      Traits
	// Schema describes the arguments. It comes from their struct.
	Schema *jsonschema.Schema

	collect func(*Session, *sandbox.Browser) sandbox.SetUp
	decode  func(arguments []byte) (any, error)
	run     func(ctx context.Context, c *Call, args any) (Result, error)
}

// New returns a tool whose arguments are an A, declared with the tags of package loose.
func New[A any](name string, run func(context.Context, *Call, A) (Result, error), traits Traits, description string) *Tool {
	schema := loose.Schema[A]()
	return &Tool{
		Name: name, Description: description, Traits: traits, Schema: schema,
		decode: func(arguments []byte) (any, error) {
			var args A
			err := DecodeArguments(name, schema, arguments, &args)
			return args, err
		},
		run: func(ctx context.Context, c *Call, args any) (Result, error) { return run(ctx, c, args.(A)) },
	}
}

// Collecting has the tool gather events in each browser that opens while it is selected.
func (t *Tool) Collecting(collect func(*Session, *sandbox.Browser) sandbox.SetUp) *Tool {
	t.collect = collect
	return t
}

// Is reports whether the tool has any of the traits.
func (t *Tool) Is(traits Traits) bool { return t.Traits&traits != 0 }

// Arguments tell the gate about their call through these methods, each of which is optional.
type (
	// targeted arguments name the element that the gate resolves into Call.Element. Empty means none.
	targeted interface{ Aim() string }
	// located arguments find their element themselves, at a point or by focus. It may be nil.
	located interface {
		Locate(ctx context.Context, c *Call) (*sandbox.Element, error)
	}
	// writing arguments say whether this call is a write, in place of the tool's trait.
	writing interface{ Writes() bool }
	// reaching arguments say how far this call reaches, in place of the tool's trait: OneTab, EveryBrowser or neither.
	reaching interface{ Reach() Traits }
	// addressed arguments give the address that their write goes to, where that may not be the current frame's.
	addressed interface {
		Destination(ctx context.Context, c *Call) (string, error)
	}
	// operating arguments name the controls that their write works besides its element.
	operating interface {
		Controls(element *sandbox.Element) []string
	}
)
