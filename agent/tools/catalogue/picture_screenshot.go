package catalogue

import (
	"bytes"
	"context"
	"fmt"

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/sandbox"
)

type screenshotArgs struct {
	Target   string `json:"target,omitzero" alias:"ref,selector" jsonschema:"@e3 or a CSS selector"`
	FullPage bool   `json:"fullPage,omitzero"`
	Format   string `json:"format,omitzero" alias:"type" enum:"jpeg|jpg,png" default:"jpeg"`
	Marks    bool   `json:"marks,omitzero" alias:"annotate" jsonschema:"draw references on"`
}

func (a screenshotArgs) Aim() string { return a.Target }

func screenshot(ctx context.Context, c *tools.Call, a screenshotArgs) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	options, subject := sandbox.ScreenshotOptions{PNG: a.Format == "png", FullPage: a.FullPage}, "the viewport"
	switch {
	case c.Element != nil:
		area, err := c.Element.Expose(ctx)
		if err != nil {
			return tools.Result{}, err
		}
		options.Area, subject = &area, c.Element.String()
	case a.FullPage:
		subject = "the whole page"
	}
	take := tab.Screenshot
	if a.Marks {
		take = tab.MarkedScreenshot
	}
	picture, err := take(ctx, options)
	if err != nil {
		return tools.Result{}, err
	}
	result := tools.Say("Took a picture of %s.", subject)
	result.Images = []model.Image{{MediaType: options.ContentType(), Data: picture}}
	if c.Files != nil {
		name, err := c.Files.Keep(ctx, sandbox.File{Name: "picture." + a.Format, Kind: "screenshot", ContentType: options.ContentType(), Body: bytes.NewReader(picture)})
		if err != nil {
			result.Text += " It could not be kept: " + err.Error()
		} else {
			result.Text += fmt.Sprintf(" It is kept as %q.", name)
		}
	}
	return result, nil
}
