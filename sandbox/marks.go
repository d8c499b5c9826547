package sandbox

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"golang.org/x/image/font"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"
)

// markColours are dark enough to carry white text, and tell a label's box from its neighbours'.
var markColours = []color.RGBA{{200, 0, 60, 255}, {0, 90, 200, 255}, {0, 120, 50, 255}, {130, 40, 180, 255}, {170, 80, 0, 255}}

// mark is a control's place in the tab's viewport.
type mark struct {
	ref string
	box Box
}

// MarkedScreenshot is Screenshot with a box and a reference on each control that is on screen. They are drawn on the
// picture and not in the page, so neither the page nor a recording can tell.
func (t *Tab) MarkedScreenshot(ctx context.Context, options ScreenshotOptions) ([]byte, error) {
	marks, err := t.main.marks(ctx, 0)
	if err != nil {
		return nil, err
	}
	picture, err := t.Screenshot(ctx, options)
	if err != nil || len(marks) == 0 {
		return picture, err
	}
	shown, err := t.pictured(ctx, options)
	if err != nil {
		return nil, err
	}
	decoded, _, err := image.Decode(bytes.NewReader(picture))
	if err != nil {
		return nil, err
	}
	canvas := image.NewRGBA(decoded.Bounds())
	draw.Draw(canvas, canvas.Rect, decoded, image.Point{}, draw.Src)
	scale := float64(canvas.Rect.Dx()) / shown.Width
	boxes := make([]image.Rectangle, len(marks))
	for i, m := range marks {
		x, y := (m.box.X-shown.X)*scale, (m.box.Y-shown.Y)*scale
		boxes[i] = image.Rect(int(x), int(y), int(x+m.box.Width*scale), int(y+m.box.Height*scale))
	}
	for i, m := range marks {
		drawMark(canvas, boxes[i], placeLabel(m.ref, boxes[i], boxes, canvas.Rect), m.ref, markColours[i%len(markColours)])
	}
	var encoded bytes.Buffer
	if options.PNG {
		err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, canvas)
	} else {
		err = jpeg.Encode(&encoded, canvas, nil)
	}
	return encoded.Bytes(), err
}

// pictured returns the origin and width of what a screenshot shows, in the viewport's coordinates.
func (t *Tab) pictured(ctx context.Context, options ScreenshotOptions) (Box, error) {
	if options.Area != nil {
		return Box{X: options.Area.X, Y: options.Area.Y, Width: min(max(options.Area.Width, 1), maxPictureSide)}, nil
	}
	metrics, err := cdp.Call(ctx, t, page.GetLayoutMetrics, cdp.Empty{})
	if err != nil {
		return Box{}, err
	}
	view := metrics.CSSVisualViewport
	if options.FullPage {
		return Box{X: -view.PageX, Y: -view.PageY, Width: min(metrics.CSSContentSize.Width, maxPictureSide)}, nil
	}
	var width float64
	err = t.main.Run(ctx, "viewportWidth", &width)
	return Box{X: view.OffsetX, Y: view.OffsetY, Width: width}, err
}

// marks returns the controls on screen in the frame and in those inside it. An inner frame that fails has none.
func (f *Frame) marks(ctx context.Context, depth int) ([]mark, error) {
	var found struct {
		Document string `json:"document"`
		Boxes    []struct {
			ID    int  `json:"id"`
			Frame bool `json:"frame"`
			Box   Box  `json:"box"`
		} `json:"boxes"`
	}
	if err := f.Run(ctx, "marks", &found); err != nil {
		return nil, err
	}
	offset, err := f.Offset(ctx)
	if err != nil {
		return nil, err
	}
	var marks []mark
	for _, element := range found.Boxes {
		at := address{f, found.Document, element.ID}
		if !element.Frame {
			marks = append(marks, mark{f.tab.browser.refs.ref(at), offset.ApplyToBox(element.Box)})
		} else if inner, _ := at.innerFrame(ctx); inner != nil && depth < maxFrameDepth {
			within, _ := inner.marks(ctx, depth+1)
			marks = append(marks, within...)
		}
	}
	return marks, nil
}

// placeLabel returns where a box's label goes: above it, or else beside or below it, but never on another control,
// to which it would seem to belong. If there is no such place it goes in the box's own top right corner.
func placeLabel(label string, box image.Rectangle, controls []image.Rectangle, picture image.Rectangle) image.Rectangle {
	const height = 14
	width := font.MeasureString(inconsolata.Bold8x16, label).Ceil() + 2
	at := func(x, y int) image.Rectangle { return image.Rect(x, y, x+width, y+height) }
	for _, place := range []image.Rectangle{at(box.Min.X, box.Min.Y-height), at(box.Max.X, box.Min.Y), at(box.Min.X-width, box.Min.Y), at(box.Min.X, box.Max.Y)} {
		taken := slices.ContainsFunc(controls, func(other image.Rectangle) bool { return place.Overlaps(other) && !box.In(other) })
		if place.In(picture) && !taken {
			return place
		}
	}
	return at(max(min(box.Max.X, picture.Max.X)-width, 0), max(box.Min.Y, 0))
}

// drawMark outlines a box, and writes its label in the given place.
func drawMark(canvas *image.RGBA, box, place image.Rectangle, label string, colour color.RGBA) {
	const stroke, baseline = 2, 11
	fill := func(r image.Rectangle) { draw.Draw(canvas, r, image.NewUniform(colour), image.Point{}, draw.Src) }
	outer := box.Inset(-stroke)
	fill(image.Rect(outer.Min.X, outer.Min.Y, outer.Max.X, box.Min.Y))
	fill(image.Rect(outer.Min.X, box.Max.Y, outer.Max.X, outer.Max.Y))
	fill(image.Rect(outer.Min.X, box.Min.Y, box.Min.X, box.Max.Y))
	fill(image.Rect(box.Max.X, box.Min.Y, outer.Max.X, box.Max.Y))

	pen := font.Drawer{Dst: canvas, Src: image.White, Face: inconsolata.Bold8x16}
	fill(place)
	pen.Dot = fixed.P(place.Min.X+1, place.Min.Y+baseline)
	pen.DrawString(label)
}
