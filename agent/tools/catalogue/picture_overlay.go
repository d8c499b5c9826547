package catalogue

import (
	"context"
	"fmt"
	"strings"

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/sandbox"
)

// overlayArgs holds the arguments that say what to draw on.
type overlayArgs struct {
	Action string `json:"action,omitzero" enum:"show,clear|hide" default:"show"`
	Target string `json:"target,omitzero" alias:"ref,selector,element" jsonschema:"@e3 or a CSS selector"`
}

func (a overlayArgs) Aim() string { return a.Target }

// sides are lengths at the top, right, bottom and left.
type sides [4]float64

func (s sides) String() string {
	return fmt.Sprintf("top=%.6g right=%.6g bottom=%.6g left=%.6g", s[0], s[1], s[2], s[3])
}

// around returns a box grown by the sides, or with a sign of -1 shrunk.
func (s sides) around(box sandbox.Box, sign float64) sandbox.Box {
	return sandbox.Box{X: box.X - sign*s[3], Y: box.Y - sign*s[0], Width: box.Width + sign*(s[1]+s[3]), Height: box.Height + sign*(s[0]+s[2])}
}

// geometry is an element's box model, in the tab's viewport.
type geometry struct {
	box     sandbox.Box
	Margin  sides  `json:"margin"`
	Border  sides  `json:"border"`
	Padding sides  `json:"padding"`
	Radius  string `json:"radius"`
	Flow    string `json:"flow"`
}

// drawing is what the overlay snippet draws. Boxes run from the margin's to the content's, if there are several.
type drawing struct {
	Boxes     []sandbox.Box `json:"boxes"`
	Label     string        `json:"label"`
	Colour    string        `json:"colour"`
	Guides    bool          `json:"guides"`
	Distances bool          `json:"distances"`
}

func exactBox(box sandbox.Box) string {
	return fmt.Sprintf("x=%.6g y=%.6g width=%.6g height=%.6g", box.X, box.Y, box.Width, box.Height)
}

type layoutArgs struct {
	overlayArgs
	Guides bool `json:"guides,omitzero" alias:"showGuides,rulers" jsonschema:"extend its edges across the viewport"`
}

func drawLayout(ctx context.Context, c *tools.Call, a layoutArgs) (tools.Result, error) {
	return a.draw(ctx, c, "layout", func(g geometry, _ sides) (drawing, []string) {
		padded := g.Border.around(g.box, -1)
		boxes := []sandbox.Box{g.Margin.around(g.box, 1), g.box, padded, g.Padding.around(padded, -1)}
		return drawing{Boxes: boxes, Guides: a.Guides}, []string{
			"content box: " + exactBox(boxes[3]),
			fmt.Sprintf("padding: %s; box %s", g.Padding, exactBox(boxes[2])),
			fmt.Sprintf("border: %s; box %s", g.Border, exactBox(boxes[1])),
			fmt.Sprintf("margin: %s; box %s", g.Margin, exactBox(boxes[0])),
			g.Flow,
		}
	})
}

type highlightArgs struct {
	overlayArgs
	Colour string `json:"color,omitzero" alias:"colour" max:"50" jsonschema:"a CSS colour"`
}

func highlight(ctx context.Context, c *tools.Call, a highlightArgs) (tools.Result, error) {
	return a.draw(ctx, c, "highlight", func(g geometry, distances sides) (drawing, []string) {
		return drawing{Boxes: []sandbox.Box{g.box}, Label: ", radius " + g.Radius, Colour: a.Colour, Distances: true}, []string{
			fmt.Sprintf("size: %.6gx%.6g", g.box.Width, g.box.Height), "to the viewport: " + distances.String(), "corner radius: " + g.Radius,
		}
	})
}

// draw measures the element, and shows what plan makes of its geometry and its distances to the viewport.
func (a overlayArgs) draw(ctx context.Context, c *tools.Call, name string, plan func(geometry, sides) (drawing, []string)) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	var viewport sandbox.Box
	if err := runSnippet(ctx, tab.Main(), "overlay", &viewport, nil); err != nil || a.Action != "show" {
		return tools.Say("Nothing is drawn on the page now."), err
	}
	if c.Element == nil {
		return tools.Result{}, tools.BadArguments(`give a target such as @e3, or the action "clear"`)
	}
	var g geometry
	if g.box, err = c.Element.Expose(ctx); err != nil {
		return tools.Result{}, err
	}
	if err := runSnippetOn(ctx, c.Element, "geometry", &g); err != nil {
		return tools.Result{}, err
	}
	drawn, lines := plan(g, sides{g.box.Y, viewport.Width - g.box.X - g.box.Width, viewport.Height - g.box.Y - g.box.Height, g.box.X})
	drawn.Label = fmt.Sprintf("%s %.6g × %.6g%s", c.Element.Ref, g.box.Width, g.box.Height, drawn.Label)
	if err := runSnippet(ctx, tab.Main(), "overlay", nil, drawn); err != nil {
		return tools.Result{}, err
	}
	options := sandbox.ScreenshotOptions{PNG: true}
	picture, err := tab.Screenshot(ctx, options)
	if err != nil {
		return tools.Result{}, err
	}
	result := tools.Result{Text: "Drawn. Lengths are CSS pixels.", Content: c.Element.String() + "\n" + strings.Join(lines, "\n")}
	return withPicture(ctx, c, result, name, model.Image{MediaType: options.ContentType(), Data: picture}), nil
}
