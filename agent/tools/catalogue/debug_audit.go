package catalogue

import (
	"cmp"
	"context"
	_ "embed" // the audit's libraries
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
)

var (
	//go:embed third_party/axe-core/axe.min.js
	axeSource string
	//go:embed third_party/web-vitals/web-vitals.iife.js
	webVitalsSource string
)

type auditArgs struct {
	Categories []string `json:"categories,omitzero" alias:"category,type,only,onlyCategories" enum:"performance,accessibility,best-practices,seo" jsonschema:"else all"`
	Target     string   `json:"target,omitzero" alias:"ref,selector" jsonschema:"check accessibility only within this element"`
	Frame      string   `json:"frame,omitzero" alias:"frameRef" jsonschema:"a frame's number, name or part of its URL"`
	Limit      int      `json:"limit,omitzero" min:"1" max:"200" default:"5" jsonschema:"elements named for each finding"`
	Part       int      `json:"part,omitzero" min:"0" jsonschema:"of a long report"`
}

func (a auditArgs) Aim() string { return a.Target }

// An auditor is one category of the report: a snippet, and the library that it needs under a global name.
type auditor struct {
	category, title, snippet string
	global, library          string
}

var auditors = []auditor{
	{"performance", "Performance", "audit-performance", "webVitals", webVitalsSource},
	{"accessibility", "Accessibility", "audit-accessibility", "axe", axeSource},
	{category: "best-practices", title: "Best practices", snippet: "audit-practices"},
	{category: "seo", title: "SEO", snippet: "audit-seo"},
}

// auditSection is what an auditor's snippet returns. See Section in snippets/types.d.ts.
type auditSection struct {
	Notes    []string `json:"notes"`
	Passed   int      `json:"passed"`
	Findings []struct {
		Rule     string `json:"rule"`
		Impact   string `json:"impact"`
		Message  string `json:"message"`
		Count    int    `json:"count"`
		Elements []struct {
			Facts  json.RawMessage `json:"facts"`
			Tag    string          `json:"tag"`
			Detail string          `json:"detail"`
		} `json:"elements"`
	} `json:"findings"`
}

func audit(ctx context.Context, c *tools.Call, a auditArgs) (tools.Result, error) {
	frame, err := scriptArgs{Frame: a.Frame}.frame(ctx, c)
	if err != nil {
		return tools.Result{}, err
	}
	report, err := frame.Tab().LongText(fmt.Sprint("audit", frame.ID(), a.Categories, a.Target, a.Limit), a.Part <= 1, func() (string, error) {
		var sections []string
		for _, auditor := range auditors {
			if len(a.Categories) > 0 && !slices.Contains(a.Categories, auditor.category) {
				continue
			}
			section, err := auditor.run(ctx, c, frame, a.Limit)
			if err != nil {
				return "", fmt.Errorf("auditing %s: %w", auditor.category, err)
			}
			sections = append(sections, auditor.title+": "+section.write(c, frame))
		}
		if inner := len(frame.Children()); inner > 0 {
			sections = append(sections, fmt.Sprintf("Not audited: %s inside. Name one with frame.", text.Count(inner, "frame", "frames")))
		}
		return strings.Join(sections, "\n\n"), nil
	})
	if err != nil {
		return tools.Result{}, err
	}
	return inParts(c, "The audit (a score is the share of checks passed)", report, a.Part)
}

func (a auditor) run(ctx context.Context, c *tools.Call, frame *sandbox.Frame, limit int) (section auditSection, err error) {
	if err := a.load(ctx, frame); err != nil {
		return section, err
	}
	var within *runtime.CallArgument
	if c.Element != nil {
		object, err := c.Element.Object(ctx)
		if err != nil {
			return section, err
		}
		within = &runtime.CallArgument{ObjectID: object}
	}
	world, err := frame.World(ctx)
	if err != nil {
		return section, err
	}
	called, err := cdp.Call(ctx, frame, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: fmt.Sprintf("async (within) => (%s)(await (%s)(within), %d)", snippet("audit"), snippet(a.snippet), limit),
		ExecutionContextID:  world, Arguments: []*runtime.CallArgument{cmp.Or(within, &runtime.CallArgument{})},
		AwaitPromise: new(true), ReturnByValue: new(true),
	})
	if err == nil {
		err = snippetOutcome(called.Result, called.ExceptionDetails, &section)
	}
	return section, err
}

// load runs the library in the frame's isolated world, once for each document.
func (a auditor) load(ctx context.Context, frame *sandbox.Frame) error {
	if a.library == "" {
		return nil
	}
	world, err := frame.World(ctx)
	if err != nil {
		return err
	}
	evaluate := func(expression string, out any) error {
		done, err := cdp.Call(ctx, frame, runtime.Evaluate, runtime.EvaluateParams{Expression: expression, ContextID: world})
		if err != nil {
			return err
		}
		return snippetOutcome(done.Result, done.ExceptionDetails, out)
	}
	var loaded bool
	if err := evaluate(fmt.Sprintf("Object.hasOwn(globalThis, %q)", a.global), &loaded); err != nil || loaded {
		return err
	}
	return evaluate(a.library, nil)
}

func (s auditSection) write(c *tools.Call, frame *sandbox.Frame) string {
	checks := s.Passed + len(s.Findings)
	lines := []string{fmt.Sprintf("score %d, %d of %d checks passed", 100*max(s.Passed, 1-checks)/max(checks, 1), s.Passed, checks)}
	for _, note := range s.Notes {
		lines = append(lines, c.Line(note, longestListed))
	}
	for _, finding := range s.Findings {
		lines = append(lines, fmt.Sprintf("- %s (%s): %s", finding.Rule, finding.Impact, c.Line(finding.Message, longestListed)))
		for _, element := range finding.Elements {
			line := "    " + mention(frame, element.Facts) + " " + c.Line(element.Tag, longestListed/2)
			lines = append(lines, strings.TrimRight(line+" "+c.Line(element.Detail, longestListed), " "))
		}
		if more := finding.Count - len(finding.Elements); more > 0 {
			lines = append(lines, fmt.Sprintf("    and %d more: raise limit for them", more))
		}
	}
	return strings.Join(lines, "\n")
}
