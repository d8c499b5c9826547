package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"porthole/sandbox/devtools"
)

// Attach gives files to a file input, hidden or not, to the chooser that a click on the element opens, or else to the
// element as a place to drop them.
func (e *Element) Attach(ctx context.Context, files ...File) (Account, error) {
	paths, err := e.Frame.tab.browser.stage(files)
	if err != nil {
		return Account{}, err
	}
	return e.Frame.tab.perform(func(a *act) (string, error) {
		var field runtime.RemoteObjectID
		if err := e.Run(ctx, "fileInputOf", &field); err != nil {
			return "", err
		}
		if field != "" {
			return a.setFiles(ctx, e, field, paths)
		}
		choosers := e.Frame.watchChoosers()
		defer choosers.stop()
		if err := a.press(ctx, Spot{Element: e}, Gesture{}); err != nil {
			return "", fmt.Errorf("nothing was attached: %v", err) //nolint:errorlint // an interruption is a failure here
		}
		chooser := choosers.opened()
		if chooser == nil || chooser.BackendNodeID == 0 || chooser.FrameID != e.Frame.id {
			return a.dropFiles(ctx, e, paths)
		}
		if field, err = e.Frame.Node(ctx, chooser.BackendNodeID); err != nil {
			return "", err
		}
		return a.setFiles(ctx, e, field, paths)
	})
}

// stage writes files into the browser's own folder. A page reads them when it likes, so they stay until that goes.
func (b *Browser) stage(files []File) (paths []string, err error) {
	if b.Attached() {
		return nil, errors.New("files cannot be given to a browser that runs elsewhere")
	}
	for _, file := range files {
		dir, err := os.MkdirTemp(b.process.Dir(), "upload")
		if err != nil {
			return nil, err
		}
		staged, err := os.Create(filepath.Join(dir, filepath.Base(file.Name)))
		if err != nil {
			return nil, err
		}
		_, err = io.Copy(staged, file.Body)
		if err := errors.Join(err, staged.Close()); err != nil {
			return nil, err
		}
		paths = append(paths, staged.Name())
	}
	return paths, nil
}

func (a *act) setFiles(ctx context.Context, e *Element, field runtime.RemoteObjectID, paths []string) (string, error) {
	var rules struct {
		Multiple bool `json:"multiple"`
		Disabled bool `json:"disabled"`
	}
	switch err := e.Frame.Run(ctx, "fileInputRules", &rules, field); {
	case err != nil:
		return "", err
	case rules.Disabled:
		return "", aimed{Obstacle: "disabled"}.refusal(e)
	case len(paths) > 1 && !rules.Multiple:
		return "", fmt.Errorf("%s takes one file at a time", e)
	}
	said := fmt.Sprintf("Attached %s to %s.", a.quoteFiles(paths), e)
	err := a.settle(ctx, e.Frame, func(ctx context.Context) error {
		_, err := cdp.Call(ctx, e.Frame, dom.SetFileInputFiles, dom.SetFileInputFilesParams{Files: paths, ObjectID: field})
		return err
	})
	var count int
	if err == nil {
		err = e.Frame.Run(ctx, "attachedCount", &count, field)
	}
	if err == nil && count != len(paths) {
		return "", fmt.Errorf("%s took %d of the %d files", e, count, len(paths))
	}
	a.proved()
	return said, err
}

func (a *act) dropFiles(ctx context.Context, e *Element, paths []string) (string, error) {
	const copyOperation = 1
	at, err := e.aim(ctx, needs{Enabled: true})
	if err == nil {
		err = e.Frame.Run(ctx, "awaitDrop", nil)
	}
	if err != nil {
		return "", err
	}
	drag := func(kind input.DispatchDragEventType) command {
		data := &input.DragData{Items: []*input.DragDataItem{}, Files: paths, DragOperationsMask: copyOperation}
		return command{input.CommandDispatchDragEvent, input.DispatchDragEventParams{Type: kind, X: at.X, Y: at.Y, Data: data}}
	}
	var welcome bool
	err = a.settle(ctx, e.Frame, func(ctx context.Context) error {
		if err := a.tab.main.input(ctx, drag(input.DispatchDragEventTypeDragEnter), drag(input.DispatchDragEventTypeDragOver)); err != nil {
			return err
		}
		// A file that the page does not want, the browser would open.
		if err := e.Frame.Run(ctx, "dropIsWelcome", &welcome); err != nil || !welcome {
			return errors.Join(err, a.tab.main.input(ctx, drag(input.DispatchDragEventTypeDragCancel)))
		}
		if err := a.tab.main.input(ctx, drag(input.DispatchDragEventTypeDrop)); err != nil {
			return err
		}
		return e.Frame.painted(ctx)
	})
	if !welcome && (err == nil || errors.Is(err, errInterrupted)) {
		return "", fmt.Errorf("%s takes no files: it was clicked but opened no chooser, and it is no place to drop them", e)
	}
	return fmt.Sprintf("Dropped %s on %s.", a.quoteFiles(paths), e), err
}

func (a *act) quoteFiles(paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = filepath.Base(path)
	}
	return a.quoteAll(names)
}

// choosers notes a file chooser that a page opens, which then is not shown.
type choosers struct {
	latest atomic.Pointer[page.EventFileChooserOpened]
	stop   func()
}

// interceptChoosers waits for no reply: it is in force before any command that follows. It is always on in a browser
// with no window. In another, a person may want the chooser between actions.
func interceptChoosers(session *devtools.Session, on bool) {
	devtools.Send(session, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: on})
}

func (f *Frame) watchChoosers() *choosers {
	c, session := &choosers{}, f.Session()
	intercept := func(on bool) {
		if !f.tab.browser.windowless {
			interceptChoosers(session, on)
		}
	}
	unlisten := session.Listen(func(event devtools.Event) {
		if opened, ok := devtools.As(event, page.FileChooserOpened); ok {
			c.latest.Store(&opened)
		}
	})
	intercept(true)
	c.stop = func() { unlisten(); intercept(false) }
	return c
}

func (c *choosers) opened() *page.EventFileChooserOpened { return c.latest.Load() }
