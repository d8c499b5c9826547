// Package tools is the catalogue of browser tools, and the one gate through which they are called.
//
// A tool is one argument struct and one function, in a file for its subject. A Session holds the
// browsers that tools act on. The package runs no loop and calls no model: the agent, a routine and
// an MCP client all come to Session.Call.
package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"porthole/agent/model"
	"porthole/internal/loose"
	"porthole/sandbox"
)

// Traits say how far a tool reaches.
type Traits uint8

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
)

// Tool is one entry of the catalogue.
type Tool struct {
	Name        string
	Description string
	Traits      Traits
	// Schema describes the arguments. It comes from their struct.
	Schema *jsonschema.Schema

	// collect, if set, starts gathering events in each browser that opens while the tool is selected.
	collect func(*Session, *sandbox.Browser) sandbox.SetUp
	// opens marks a tool that makes further browsers.
	opens bool

	decode func(arguments []byte) (any, error)
	run    func(ctx context.Context, c *Call, args any) (Result, error)
}

// Is reports whether the tool has any of the traits.
func (t *Tool) Is(traits Traits) bool { return t.Traits&traits != 0 }

// Result is what a tool has to say.
type Result struct {
	// Text is the tool's own account of what happened.
	Text string
	// Content is text that was read from a page. It is shown after Text, marked as untrusted.
	Content string
	// View is set by a tool whose result is the outline, so that no second one follows it.
	View   *sandbox.View
	Images []model.Image
	// Effects is what followed an action, of which Text tells. It is nil if the tool did not act on a page.
	Effects *sandbox.Effects

	// Element, Wrote and Moved are set by the gate: what the call was aimed at, whether it counted as
	// a write, and whether another page is now in front.
	Element *sandbox.Element
	Wrote   bool
	Moved   bool
	// Box is where Element was on the screen just before the call, if all of it was there.
	Box *sandbox.Box
	// Probe names the experiment that the call was part of, if one was open.
	Probe string
}

// Say returns a Result of one sentence.
func Say(format string, args ...any) Result { return Result{Text: fmt.Sprintf(format, args...)} }

// Arguments tell the gate about their call through these methods, each of which is optional.
type (
	// targeted arguments name the element that the gate resolves into Call.Element. Empty means none.
	targeted interface{ target() string }
	// located arguments find their element themselves, at a point or by focus. It may be nil.
	located interface {
		locate(ctx context.Context, c *Call) (*sandbox.Element, error)
	}
	// writing arguments say whether this call is a write, in place of the tool's trait.
	writing interface{ writes() bool }
	// addressed arguments give the address that their write goes to, where that may not be the current frame's.
	addressed interface {
		destination(ctx context.Context, c *Call) (string, error)
	}
	// operating arguments name the controls that their write works besides its element.
	operating interface {
		controls(element *sandbox.Element) []string
	}
)

var catalogue []*Tool

// register adds a tool whose arguments are an A, declared with the tags of package loose.
func register[A any](tool Tool, run func(context.Context, *Call, A) (Result, error)) {
	tool.Schema = loose.Schema[A]()
	tool.decode = func(arguments []byte) (any, error) {
		var args A
		err := DecodeArguments(tool.Name, tool.Schema, arguments, &args)
		return args, err
	}
	tool.run = func(ctx context.Context, c *Call, args any) (Result, error) { return run(ctx, c, args.(A)) }
	catalogue = append(catalogue, &tool)
	slices.SortFunc(catalogue, func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
}

// All returns the catalogue, by name.
func All() []*Tool { return slices.Clone(catalogue) }
