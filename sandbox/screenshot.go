package sandbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

const (
	jpegQuality = 70
	// maxPictureSide bounds a picture of a whole page, in pixels.
	maxPictureSide = 8000
	// Chromium refuses a picture of a tab that it has yet to draw. It is asked again this often, for this long.
	captureRetry    = 20 * time.Millisecond
	refusalPatience = 10 * time.Second
)

// ScreenshotOptions say what to picture. The zero value is the viewport, as JPEG.
type ScreenshotOptions struct {
	PNG bool
	// FullPage takes the page from its top, up to 8,000 pixels each way.
	FullPage bool
	// Area is a part of the page, in the viewport's coordinates.
	Area *Box
}

// ContentType is that of the picture.
func (o ScreenshotOptions) ContentType() string {
	if o.PNG {
		return "image/png"
	}
	return "image/jpeg"
}

// Screenshot takes a picture. One of the viewport changes nothing, and may overlap any other call.
func (t *Tab) Screenshot(ctx context.Context, options ScreenshotOptions) ([]byte, error) {
	params := page.CaptureScreenshotParams{Format: page.CaptureScreenshotFormatPng, OptimizeForSpeed: new(true)}
	if !options.PNG {
		params.Format, params.Quality = page.CaptureScreenshotFormatJpeg, new(int64(jpegQuality))
	}
	if options.FullPage || options.Area != nil {
		metrics, err := cdp.Call(ctx, t, page.GetLayoutMetrics, cdp.Empty{})
		if err != nil {
			return nil, err
		}
		view := metrics.CSSVisualViewport
		area := Box{-view.PageX, -view.PageY, metrics.CSSContentSize.Width, metrics.CSSContentSize.Height}
		if options.Area != nil {
			area = *options.Area
		}
		params.CaptureBeyondViewport = new(area.X < 0 || area.Y < 0 || area.X+area.Width > view.ClientWidth || area.Y+area.Height > view.ClientHeight)
		params.Clip = &page.Viewport{
			X: area.X + view.PageX, Y: area.Y + view.PageY, Scale: 1,
			Width: min(max(area.Width, 1), maxPictureSide), Height: min(max(area.Height, 1), maxPictureSide),
		}
	}
	// No event says when a tab that is new, or whose page is being replaced, can be pictured.
	for began := time.Now(); ; {
		picture, err := t.capture(ctx, params)
		var patience time.Duration
		if _, refused := errors.AsType[*cdproto.Error](err); refused {
			patience = refusalPatience
		} else if errors.Is(err, ErrNavigated) {
			patience = t.browser.Settings().NavigationTimeout.Duration()
		}
		if time.Since(began) >= patience {
			return picture, err
		}
		select {
		case <-time.After(captureRetry):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Expose scrolls the element into view, where alone a panel or a cross-site frame draws it, and returns its area for a screenshot.
func (e *Element) Expose(ctx context.Context) (Box, error) {
	var box Box
	if err := e.Run(ctx, "expose", &box); err != nil {
		return Box{}, err
	}
	if box.Width == 0 || box.Height == 0 {
		return Box{}, fmt.Errorf("%s is not shown, so there is nothing to picture", e)
	}
	offset, err := e.Frame.Offset(ctx)
	return offset.ApplyToBox(box), err
}

// OnScreen returns where the element was in its tab's viewport when it was found, or nil unless all of it was there.
// For an element of the main frame it asks the browser nothing.
func (e *Element) OnScreen(ctx context.Context) *Box {
	offset, err := e.Frame.Offset(ctx)
	if err != nil {
		return nil
	}
	box := offset.ApplyToBox(e.Box)
	screen := e.Frame.tab.browser.Settings().Viewport
	if box.Width*box.Height == 0 || box.X < 0 || box.Y < 0 || box.X+box.Width > float64(screen.Width) || box.Y+box.Height > float64(screen.Height) {
		return nil
	}
	return &box
}

// capture gives up if the document is replaced meanwhile, since Chromium then may never answer.
func (t *Tab) capture(ctx context.Context, params page.CaptureScreenshotParams) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	document := cdp.LoaderID(t.Document())
	go func() {
		if t.browser.until(ctx, func() bool { return t.main.document != document }) == nil {
			cancel(ErrNavigated)
		}
	}()
	picture, err := cdp.Call(ctx, t, page.CaptureScreenshot, params)
	return picture.Data, err
}
