package catalogue

import (
	"context"
	"fmt"
	"strings"

	"porthole/agent/tools"
	"porthole/sandbox"
	"porthole/sandbox/outline"
)

type elementArgs struct {
	Target string `json:"target" alias:"ref,selector"`
}

func (a elementArgs) Aim() string { return a.Target }

// inspection is what the page script knows of an element. Its texts are not yet redacted.
type inspection struct {
	Tag        string      `json:"tag"`
	Visible    bool        `json:"visible"`
	OnScreen   bool        `json:"onScreen"`
	Enabled    bool        `json:"enabled"`
	Focused    bool        `json:"focused"`
	States     []string    `json:"states"`
	Text       string      `json:"text"`
	Value      string      `json:"value"`
	Link       string      `json:"link"`
	Attributes [][2]string `json:"attributes"`
	Styles     [][2]string `json:"styles"`
}

func inspect(ctx context.Context, element *sandbox.Element) (found inspection, err error) {
	if element == nil {
		return found, tools.BadArguments("this needs a target, such as @e3")
	}
	err = element.Run(ctx, "inspect", &found)
	return found, err
}

// boxText returns an element's place in the tab's viewport.
func boxText(ctx context.Context, element *sandbox.Element) (string, error) {
	offset, err := element.Frame.Offset(ctx)
	x, y := offset.Apply(element.Box.X, element.Box.Y)
	return fmt.Sprintf("x=%.0f y=%.0f width=%.0f height=%.0f", x, y, element.Box.Width*offset.Scale, element.Box.Height*offset.Scale), err
}

func describeElement(ctx context.Context, c *tools.Call, _ elementArgs) (tools.Result, error) {
	const longestText, longestAttribute, mostAttributes = 2000, 300, 40
	found, err := inspect(ctx, c.Element)
	if err != nil {
		return tools.Result{}, err
	}
	box, err := boxText(ctx, c.Element)
	if err != nil {
		return tools.Result{}, err
	}
	around, err := c.Element.Around(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	quote := func(s string, limit int) string { return outline.Quote(c.Secrets.Redact(s), limit) }
	pairs := func(list [][2]string) string {
		var written []string
		for _, pair := range list[:min(len(list), mostAttributes)] {
			written = append(written, strings.Trim(quote(pair[0], longestAttribute), `"`)+"="+quote(pair[1], longestAttribute))
		}
		return strings.Join(written, " ")
	}
	lines := []string{
		strings.Join(append([]string{c.Element.String()}, found.States...), " "),
		"tag: " + found.Tag,
		"box: " + box,
		fmt.Sprintf("visible: %t, on screen: %t, enabled: %t, focused: %t", found.Visible, found.OnScreen, found.Enabled, found.Focused),
	}
	for _, part := range [][2]string{{"text", found.Text}, {"value", found.Value}, {"link", found.Link}, {"around it", around}} {
		if part[1] != "" {
			lines = append(lines, part[0]+": "+quote(part[1], longestText))
		}
	}
	lines = append(lines, "attributes: "+pairs(found.Attributes), "styles: "+pairs(found.Styles))
	return tools.Result{Content: strings.Join(lines, "\n")}, nil
}
