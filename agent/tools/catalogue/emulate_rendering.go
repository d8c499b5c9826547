package catalogue

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/animation"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"

	"porthole/agent/tools"
	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

type visionArgs struct {
	Type string `json:"type" alias:"deficiency,value,mode,filter,action,vision" enum:"none|reset,blurredVision|blurred,reducedContrast|lowContrast,achromatopsia,deuteranopia,protanopia,tritanopia"`
}

func simulateVision(ctx context.Context, c *tools.Call, a visionArgs) (tools.Result, error) {
	browser, err := c.Browser(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	params := emulation.SetEmulatedVisionDeficiencyParams{Type: emulation.SetEmulatedVisionDeficiencyType(a.Type)}
	err = browser.Prepare(ctx, "vision", func(target sandbox.Target) []*devtools.Reply {
		if !target.Top() { // the top's filter covers its frames
			return nil
		}
		return []*devtools.Reply{devtools.Send(target.Session, emulation.SetEmulatedVisionDeficiency, params)}
	})
	if a.Type == "none" {
		return tools.Say("Pages are drawn as usual."), err
	}
	return tools.Say("Pages are drawn as with %s.", a.Type), err
}

type animationArgs struct {
	Action string   `json:"action,omitzero" enum:"list,pause,resume,setRate|rate|set|setPlaybackRate" default:"list"`
	Rate   *float64 `json:"rate,omitzero" alias:"playbackRate,value,speed" min:"0" max:"100" jsonschema:"1 is the usual speed"`
}

// animationPace is how a browser's animations run. A rate of 0 is the usual one.
type animationPace struct {
	rate   float64
	paused bool
}

func controlAnimations(ctx context.Context, c *tools.Call, a animationArgs) (tools.Result, error) {
	browser, pace, err := tools.BrowserState[animationPace](ctx, c)
	switch {
	case err != nil:
		return tools.Result{}, err
	case a.Action == "pause" || a.Rate != nil && *a.Rate == 0:
		pace.paused = true
	case a.Rate != nil:
		*pace = animationPace{rate: *a.Rate}
	case a.Action == "resume":
		pace.paused = false
	case a.Action == "list":
		return listAnimations(ctx, c, *pace)
	default:
		return tools.Result{}, tools.BadArguments("%s needs a rate, such as 0.5", a.Action)
	}
	params := animation.SetPlaybackRateParams{PlaybackRate: cmp.Or(pace.rate, 1)}
	if pace.paused {
		params.PlaybackRate = 0
	}
	browser.KeepPace(params.PlaybackRate != 1)
	enable, set := inPages(animation.Enable, cdp.Empty{}), inPages(animation.SetPlaybackRate, params) // enabled, the rate outlasts a document
	return tools.Result{Text: pace.String()}, browser.Prepare(ctx, "animation", func(target sandbox.Target) []*devtools.Reply {
		return append(enable(target), set(target)...)
	})
}

func (p animationPace) String() string {
	if p.paused {
		return "Animations are paused."
	}
	return fmt.Sprintf("Animations run at rate %g.", cmp.Or(p.rate, 1))
}

func listAnimations(ctx context.Context, c *tools.Call, pace animationPace) (tools.Result, error) {
	frame, err := frameNamed(ctx, c, "")
	if err != nil {
		return tools.Result{}, err
	}
	var found struct {
		Count int          `json:"count"`
		First []pageSource `json:"first"`
	}
	if err := runSnippet(ctx, frame, "animations", &found); err != nil {
		return tools.Result{}, err
	}
	var lines []string
	for _, each := range found.First {
		lines = append(lines, c.Line(each.Text, longestListed)+" on "+mention(frame, each.Facts))
	}
	result := tools.Result{Text: fmt.Sprintf("%s The page has %d.", pace, found.Count), Content: strings.Join(lines, "\n")}
	if found.Count > len(lines) {
		result.Text += fmt.Sprintf(" The first %d:", len(lines))
	}
	return result, nil
}

type pinchArgs struct {
	Scale  float64  `json:"scale" alias:"scaleFactor,factor,zoom,value" min:"0.1" max:"10" jsonschema:"2 zooms in to twice the size; 0.5 zooms out"`
	X      *float64 `json:"x,omitzero" min:"0"`
	Y      *float64 `json:"y,omitzero" min:"0"`
	Target string   `json:"target,omitzero" alias:"ref,selector" jsonschema:"@e3 or a CSS selector"`
}

func (a pinchArgs) Aim() string { return a.Target }

func pinch(ctx context.Context, c *tools.Call, a pinchArgs) (tools.Result, error) {
	const pixelsPerSecond = 2000
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	var box sandbox.Box
	if c.Element != nil {
		if box, err = c.Element.Expose(ctx); err != nil {
			return tools.Result{}, err
		}
	}
	before, err := cdp.Call(ctx, tab, page.GetLayoutMetrics, cdp.Empty{})
	if err != nil {
		return tools.Result{}, err
	}
	view := before.CSSVisualViewport
	x, y := *cmp.Or(a.X, new(view.ClientWidth/2)), *cmp.Or(a.Y, new(view.ClientHeight/2))
	if c.Element != nil {
		x = min(max(box.X+box.Width/2-view.OffsetX, 0), view.ClientWidth-1)
		y = min(max(box.Y+box.Height/2-view.OffsetY, 0), view.ClientHeight-1)
	}
	if x >= view.ClientWidth || y >= view.ClientHeight {
		return tools.Result{}, tools.BadArguments("%g,%g is outside the viewport, which shows %.0fx%.0f", x, y, view.ClientWidth, view.ClientHeight)
	}
	effects, err := tab.Settle(ctx, func(ctx context.Context) error {
		_, err := cdp.Call(ctx, tab, input.SynthesizePinchGesture, input.SynthesizePinchGestureParams{X: x, Y: y, ScaleFactor: a.Scale, RelativeSpeed: pixelsPerSecond})
		return err
	})
	if err != nil {
		return tools.Result{}, err
	}
	after, err := cdp.Call(ctx, tab, page.GetLayoutMetrics, cdp.Empty{})
	if err != nil {
		return tools.Result{}, err
	}
	return tools.Tell(fmt.Sprintf("Pinched by %g at %.0f,%.0f. The page's zoom was %.3g and is %.3g.", a.Scale, x, y, view.Scale, after.CSSVisualViewport.Scale), effects), nil
}
