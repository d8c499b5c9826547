package sandbox

import "context"

// OnScreen returns where the element was in its tab's viewport when it was found, or nil unless all of it was there.
// For an element of the main frame it asks the browser nothing.
func (e *Element) OnScreen(ctx context.Context) *Box {
	offset, err := e.Frame.Offset(ctx)
	if err != nil {
		return nil
	}
	x, y := offset.Apply(e.Box.X, e.Box.Y)
	box := Box{x, y, e.Box.Width * offset.Scale, e.Box.Height * offset.Scale}
	screen := e.Frame.tab.browser.Settings().Viewport
	if box.Width*box.Height == 0 || x < 0 || y < 0 || x+box.Width > float64(screen.Width) || y+box.Height > float64(screen.Height) {
		return nil
	}
	return &box
}
