package sandbox

import (
	"context"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"porthole/sandbox/devtools"
)

// Frame is the top of a tab or an iframe in it. It stays the same while documents come and go in it.
// As a DevTools session it is the target that holds it now, which for a cross-site frame is not the tab's.
type Frame struct {
	tab    *Tab
	id     cdp.FrameID
	parent *Frame

	// Guarded by the browser's mu.
	session   *devtools.Session
	children  []*Frame
	url       string
	name      string
	document  cdp.LoaderID
	world     world
	pageWorld string // the unique id of the page's own
	load      load
	stalled   *devtools.Reply // a call that it did not answer in time
}

var _ cdp.Session = (*Frame)(nil)

// Tab returns the tab that the frame is in.
func (f *Frame) Tab() *Tab { return f.tab }

// ID is the frame's name in DevTools.
func (f *Frame) ID() cdp.FrameID { return f.id }

// Parent returns the frame around this one, or nil for the main frame.
func (f *Frame) Parent() *Frame { return f.parent }

// Children returns the frames directly inside this one, oldest first.
func (f *Frame) Children() []*Frame {
	return locked(f.tab.browser, func() []*Frame { return slices.Clone(f.children) })
}

// URL returns the address of the frame's document, or the address that failed to load.
func (f *Frame) URL() string { return locked(f.tab.browser, func() string { return f.url }) }

// Name returns the frame's name attribute.
func (f *Frame) Name() string { return locked(f.tab.browser, func() string { return f.name }) }

// Document identifies the frame's document. It changes with each new one.
func (f *Frame) Document() string {
	return locked(f.tab.browser, func() string { return string(f.document) })
}

// Attached reports whether the frame is still part of its page.
func (f *Frame) Attached() bool { return locked(f.tab.browser, f.attached) }

func (f *Frame) attached() bool { return f.tab.frames[f.id] == f }

// Choose makes this the frame that Tab.Frame returns.
func (f *Frame) Choose() {
	f.tab.browser.mu.Lock()
	defer f.tab.browser.mu.Unlock()
	if f.attached() {
		f.tab.current = f
	}
}

// Session returns the bare session of the target that holds the frame now.
func (f *Frame) Session() *devtools.Session {
	return locked(f.tab.browser, func() *devtools.Session { return f.session })
}

// Subscribe buffers the events of one method of the target that holds the frame now.
func (f *Frame) Subscribe(method string) (<-chan jsonv2.Value, func()) {
	return f.Session().Subscribe(method)
}

// appendTree appends the frame and all inside it. It needs the browser's mu.
func (f *Frame) appendTree(frames []*Frame) []*Frame {
	frames = append(frames, f)
	for _, child := range f.children {
		frames = child.appendTree(frames)
	}
	return frames
}

// Owner returns the iframe element of a frame that has a parent, as an argument for the parent's Run.
func (f *Frame) Owner(ctx context.Context) (runtime.RemoteObjectID, error) {
	owner, err := cdp.Call(ctx, f.parent, dom.GetFrameOwner, dom.GetFrameOwnerParams{FrameID: f.id})
	if err != nil {
		return "", err
	}
	return f.parent.Node(ctx, owner.BackendNodeID)
}

// Offset places a frame's viewport in the tab's.
type Offset struct {
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
	Scale float64 `json:"scale"`
}

// Apply turns a point of the frame into a point of the tab.
func (o Offset) Apply(x, y float64) (float64, float64) { return o.X + x*o.Scale, o.Y + y*o.Scale }

// ApplyToBox does so for a box.
func (o Offset) ApplyToBox(box Box) Box {
	x, y := o.Apply(box.X, box.Y)
	return Box{x, y, box.Width * o.Scale, box.Height * o.Scale}
}

// Offset measures where the frame is now. For the main frame that costs nothing.
func (f *Frame) Offset(ctx context.Context) (Offset, error) {
	total := Offset{Scale: 1}
	for ; f.parent != nil; f = f.parent {
		owner, err := f.Owner(ctx)
		if err != nil {
			return Offset{}, err
		}
		var inParent Offset
		if err := f.parent.Run(ctx, "contentOrigin", &inParent, owner); err != nil {
			return Offset{}, err
		}
		total.X, total.Y = inParent.Apply(total.X, total.Y)
		total.Scale *= inParent.Scale
	}
	return total, nil
}
