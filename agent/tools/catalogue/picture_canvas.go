package catalogue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"porthole/agent/tools"
	"porthole/sandbox"
)

// canvasTarget is the argument that names a canvas.
type canvasTarget struct {
	Target string `json:"target,omitzero" alias:"ref,selector,canvas,element" jsonschema:"@e3 or a CSS selector; else the page's only canvas"`
}

func (a canvasTarget) Locate(ctx context.Context, c *tools.Call) (*sandbox.Element, error) {
	return soleOr(ctx, c, a.Target, "canvas")
}

// canvasFacts are a canvas's size in its own pixels, and the part of its box that shows them.
type canvasFacts struct {
	Width   int         `json:"width"`
	Height  int         `json:"height"`
	Content sandbox.Box `json:"content"`
}

type canvasInspectArgs struct {
	canvasTarget
	Action string `json:"action,omitzero" enum:"info,size,bounds,context,pixel,pixels" default:"info" jsonschema:"each tells all; pixels adds the picture"`
	X      *int   `json:"x,omitzero" min:"0" jsonschema:"in the canvas's own pixels"`
	Y      *int   `json:"y,omitzero" min:"0"`
	Width  int    `json:"width,omitzero" min:"1" default:"1" jsonschema:"of the area from x,y"`
	Height int    `json:"height,omitzero" min:"1" default:"1"`
	SaveAs string `json:"save_as,omitzero" alias:"name,filename,file" jsonschema:"keep the picture, as for canvas-diff"`
}

func inspectCanvas(ctx context.Context, c *tools.Call, a canvasInspectArgs) (tools.Result, error) {
	var facts canvasFacts
	if err := runSnippetOn(ctx, c.Element, "canvas", &facts, false); err != nil {
		return tools.Result{}, err
	}
	bounds, err := boxText(ctx, c.Element)
	if err != nil {
		return tools.Result{}, err
	}
	kind, err := contextKind(ctx, c.Element)
	if err != nil {
		return tools.Result{}, err
	}
	lines := []string{c.Element.String(), fmt.Sprintf("size: %dx%d", facts.Width, facts.Height), "bounds: " + bounds, "context: " + kind}
	if facts.Width*facts.Height == 0 {
		return tools.Result{Content: strings.Join(lines, "\n")}, nil
	}
	picture, err := readPixels(ctx, c, c.Element, kind)
	if err != nil {
		return tools.Result{}, err
	}
	lines = append(lines, "colours: "+mainColours(picture, picture.Rect))
	if a.X != nil || a.Y != nil {
		x, y := *cmp.Or(a.X, new(0)), *cmp.Or(a.Y, new(0))
		area := image.Rect(x, y, x+a.Width, y+a.Height).Intersect(image.Rect(0, 0, facts.Width, facts.Height))
		if area.Empty() {
			return tools.Result{}, tools.BadArguments("%d,%d is outside the canvas, which is %dx%d", x, y, facts.Width, facts.Height)
		}
		lines = append(lines, facts.listPixels(picture, area)...)
	}
	result := tools.Result{Content: strings.Join(lines, "\n")}
	if a.SaveAs == "" && a.Action != "pixels" {
		return result, nil
	}
	result.Text = "The canvas."
	return showPicture(ctx, c, result, "canvas", picture, encodingArgs{SaveAs: a.SaveAs})
}

// listPixels reads an area of the canvas from its picture, which has another scale if it came from the screen.
func (f canvasFacts) listPixels(picture *image.NRGBA, area image.Rectangle) (lines []string) {
	const mostListed = 100
	scaled := func(p image.Point) image.Point {
		return image.Pt(p.X*picture.Rect.Dx()/f.Width, p.Y*picture.Rect.Dy()/f.Height)
	}
	if area.Dx()*area.Dy() > mostListed {
		colours := mainColours(picture, image.Rectangle{scaled(area.Min), scaled(area.Max)})
		return []string{fmt.Sprintf("colours of the area (up to %d pixels are listed singly): %s", mostListed, colours)}
	}
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			at := scaled(image.Pt(x, y))
			lines = append(lines, fmt.Sprintf("pixel %d,%d: %s", x, y, colourText(picture.NRGBAAt(at.X, at.Y))))
		}
	}
	return lines
}

func colourText(c color.NRGBA) string {
	return fmt.Sprintf("#%02x%02x%02x rgba(%[1]d, %d, %d, %.2g)", c.R, c.G, c.B, float64(c.A)/255)
}

// mainColours names the commonest colours of an area, from an even sample if it is large.
func mainColours(picture *image.NRGBA, area image.Rectangle) string {
	const most, samplesEachWay = 5, 300
	counts, total := map[color.NRGBA]int{}, 0
	for y := area.Min.Y; y < area.Max.Y; y += area.Dy()/samplesEachWay + 1 {
		for x := area.Min.X; x < area.Max.X; x += area.Dx()/samplesEachWay + 1 {
			counts[picture.NRGBAAt(x, y)]++
			total++
		}
	}
	var named []string
	for _, colour := range slices.SortedFunc(maps.Keys(counts), func(a, b color.NRGBA) int { return counts[b] - counts[a] })[:min(len(counts), most)] {
		named = append(named, fmt.Sprintf("%s %.1f%%", colourText(colour), 100*float64(counts[colour])/float64(total)))
	}
	return strings.Join(named, "; ")
}

// contextKind names a canvas's context. Asking a blank canvas might give it one, and so deny the page any other kind,
// so that one's is looked for among the page's objects, which costs a garbage collection for each kind.
func contextKind(ctx context.Context, canvas *sandbox.Element) (kind string, err error) {
	if err := runSnippetOn(ctx, canvas, "drawn-context", &kind); err != nil || kind != "" {
		return kind, err
	}
	frame := canvas.Frame
	object, err := inPageWorld(ctx, canvas)
	if err != nil {
		return "", err
	}
	defer frame.Call(ctx, runtime.CommandReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: scriptObjects}, nil) //nolint:errcheck // they go with their page too
	for _, kind := range [][2]string{{"2d", "CanvasRenderingContext2D"}, {"webgl2", "WebGL2RenderingContext"}, {"webgl", "WebGLRenderingContext"}} {
		prototype, err := frame.Evaluate(ctx, runtime.EvaluateParams{Expression: "globalThis." + kind[1] + "?.prototype", ObjectGroup: scriptObjects})
		if err != nil {
			return "", err
		}
		if prototype.Result.ObjectID == "" {
			continue
		}
		all, err := cdp.Call(ctx, frame, runtime.QueryObjects, runtime.QueryObjectsParams{PrototypeObjectID: prototype.Result.ObjectID, ObjectGroup: scriptObjects})
		if err != nil {
			return "", err
		}
		found, err := cdp.Call(ctx, frame, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
			FunctionDeclaration: snippet("has-context"), ObjectID: object, Arguments: []*runtime.CallArgument{{ObjectID: object}, {ObjectID: all.Objects.ObjectID}},
		})
		if err != nil || string(found.Result.Value) == "true" {
			return kind[0], err
		}
	}
	return "none that has drawn", nil
}

type diffArgs struct {
	Before    string  `json:"before" alias:"a,first,target,baseline,source,expected,reference,left,ref,selector"`
	After     string  `json:"after" alias:"b,second,other,with,value,compare,compareTo,against,actual,current,right"`
	Threshold float64 `json:"threshold,omitzero" alias:"tolerance" min:"0" max:"255" jsonschema:"how far a channel may differ: a share below 1, or else of 255"`
	SaveAs    string  `json:"save_as,omitzero" alias:"name,filename" jsonschema:"the name for the picture of the differences"`
}

func diffPictures(ctx context.Context, c *tools.Call, a diffArgs) (tools.Result, error) {
	before, err := pictureNamed(ctx, c, a.Before)
	if err != nil {
		return tools.Result{}, fmt.Errorf("before: %w", err)
	}
	after, err := pictureNamed(ctx, c, a.After)
	if err != nil {
		return tools.Result{}, fmt.Errorf("after: %w", err)
	}
	whole := before.Rect.Union(after.Rect)
	if whole.Dx()*whole.Dy() > mostPixels {
		return tools.Result{}, fmt.Errorf("%s and %s are too unlike in shape to compare", sizeOf(before), sizeOf(after))
	}
	if a.Threshold < 1 {
		a.Threshold *= 255
	}
	marked, differing, within := difference(before, after, uint8(a.Threshold))
	total := whole.Dx() * whole.Dy()
	if differing == 0 {
		return tools.Say("They are identical: 0 of %d pixels differ (0%%).", total), nil
	}
	result := tools.Say("%d of %d pixels differ (%.4g%%), within x=%d y=%d width=%d height=%d.",
		differing, total, 100*float64(differing)/float64(total), within.Min.X, within.Min.Y, within.Dx(), within.Dy())
	if before.Rect != after.Rect {
		result.Text += fmt.Sprintf(" Their sizes differ: %s and %s.", sizeOf(before), sizeOf(after))
	}
	return showPicture(ctx, c, result, "diff", marked, encodingArgs{SaveAs: a.SaveAs})
}

// pictureNamed returns the viewport, a file of the run, or an element.
func pictureNamed(ctx context.Context, c *tools.Call, name string) (*image.NRGBA, error) {
	file, err := openFile(ctx, c, name)
	if err == nil {
		defer file.Close()
		encoded, err := io.ReadAll(io.LimitReader(file, largestFile))
		if err != nil {
			return nil, err
		}
		return decodePicture(encoded)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	tab, err := c.Tab(ctx)
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(name, "viewport") {
		return screenPixels(ctx, tab, nil)
	}
	element, err := tab.Resolve(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("no file has that name, and as a target: %w", err)
	}
	return pixelsOf(ctx, c, element)
}

// difference returns a pale copy of before with the pixels that differ in red, their number and their bounds.
// A pixel that only one picture has differs.
func difference(before, after *image.NRGBA, tolerance uint8) (marked *image.NRGBA, differing int, within image.Rectangle) {
	apart := func(a, b uint8) bool { return max(a, b)-min(a, b) > tolerance }
	marked, shared := image.NewNRGBA(before.Rect.Union(after.Rect)), before.Rect.Intersect(after.Rect)
	for y := range marked.Rect.Dy() {
		for x := range marked.Rect.Dx() {
			p, q := before.NRGBAAt(x, y), after.NRGBAAt(x, y)
			if image.Pt(x, y).In(shared) && (p.A == 0 && q.A == 0 || !apart(p.R, q.R) && !apart(p.G, q.G) && !apart(p.B, q.B) && !apart(p.A, q.A)) {
				pale := 255 - uint8((255-int(p.G))*int(p.A)/255/4)
				marked.SetNRGBA(x, y, color.NRGBA{pale, pale, pale, 255})
				continue
			}
			marked.SetNRGBA(x, y, color.NRGBA{R: 255, A: 255})
			differing, within = differing+1, within.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	return marked, differing, within
}
