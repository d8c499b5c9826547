package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/extensions"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/serviceworker"
	"github.com/chromedp/cdproto/target"

	"porthole/sandbox/devtools"
)

// workerTimeout is how long an extension's service worker has to start.
const workerTimeout = 20 * time.Second

// Extension is an unpacked extension in a browser of its own. Its methods must not overlap.
type Extension struct {
	Browser *Browser
	ID      string

	dir    string
	worker *devtools.Session
	// workerID is the worker's target, and former that of the worker before the latest reload.
	workerID, former target.ID
}

// LaunchExtension starts the full browser with the extension in a folder. Its tabs may open that extension's pages.
func (p *Pool) LaunchExtension(ctx context.Context, options Options, dir string) (*Extension, error) {
	browser, err := p.startVariant(ctx, options, variant{full: true, flags: []string{"--enable-unsafe-extension-debugging"}})
	if err != nil {
		return nil, err
	}
	e := &Extension{Browser: browser, dir: dir}
	if err := e.Reload(ctx); err != nil {
		return nil, errors.Join(err, browser.Close(context.WithoutCancel(ctx)))
	}
	return e, nil
}

// URL returns the address of one of the extension's files.
func (e *Extension) URL(path string) string {
	return "chrome-extension://" + e.ID + "/" + strings.TrimPrefix(path, "/")
}

// Reload reads the extension from its folder again, which closes its pages and replaces its worker.
func (e *Extension) Reload(ctx context.Context) error {
	b := e.Browser
	loaded, err := cdp.Call(ctx, b, extensions.LoadUnpacked, extensions.LoadUnpackedParams{Path: e.dir})
	if err != nil {
		return fmt.Errorf("the browser did not load the extension: %s", strings.ReplaceAll(err.Error(), e.dir, "its folder"))
	}
	e.ID, e.worker, e.former = loaded.ID, nil, e.workerID
	b.mu.Lock()
	defer b.mu.Unlock()
	b.extension = e.URL("")
	return nil
}

// Worker returns the extension's service worker once that has started. It does not go to sleep afterwards.
func (e *Extension) Worker(ctx context.Context) (*devtools.Session, error) {
	const interval = 50 * time.Millisecond // no event says that a worker's script has run
	ctx, cancel := context.WithTimeoutCause(ctx, workerTimeout, errors.New("the extension's service worker did not start: its script may throw or be missing"))
	defer cancel()
	for {
		if e.worker == nil {
			if err := e.findWorker(ctx); err != nil {
				return nil, err
			}
		}
		if e.worker != nil {
			state, err := cdp.Call(ctx, e.worker, runtime.Evaluate, runtime.EvaluateParams{Expression: "serviceWorker.state"})
			if err != nil {
				e.worker = nil
			} else if string(state.Result.Value) == `"activated"` {
				return e.worker, nil
			}
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(interval):
		}
	}
}

// findWorker attaches to the worker if it runs, and otherwise wakes it.
func (e *Extension) findWorker(ctx context.Context) error {
	b := e.Browser
	found, err := cdp.Call(ctx, b, target.GetTargets, target.GetTargetsParams{})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(found.TargetInfos, func(info *target.Info) bool {
		return info.Type == "service_worker" && info.TargetID != e.former && strings.HasPrefix(info.URL, e.URL(""))
	})
	if i < 0 {
		tab, err := b.Tab(ctx)
		if err == nil {
			devtools.Send(tab.session, serviceworker.Enable, cdp.Empty{})
			devtools.Send(tab.session, serviceworker.StartWorker, serviceworker.StartWorkerParams{ScopeURL: e.URL("")})
		}
		return err
	}
	id := found.TargetInfos[i].TargetID
	if attached, err := cdp.Call(ctx, b, target.AttachToTarget, target.AttachToTargetParams{TargetID: id, Flatten: new(true)}); err == nil {
		e.worker, e.workerID = b.session.Child(attached.SessionID), id
	}
	return nil
}

// mayOpen judges an address for a tab. It needs b.mu.
func (b *Browser) mayOpen(address string) error {
	if b.extension != "" && strings.HasPrefix(address, b.extension) {
		return nil
	}
	return b.options.Domains.Check(address)
}
