package sandbox

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"porthole/sandbox/chromium"
	"porthole/sandbox/devtools"
	"porthole/sandbox/guard"
)

const (
	launchTimeout = time.Minute
	// methodNotFound is JSON-RPC's code for a command that the browser does not have.
	methodNotFound = -32601
)

// launch starts a browser behind a proxy of its own. The browser ends with life, if not before.
func launch(life context.Context, config Config, v variant) (*Browser, error) {
	path, err := chromium.Find(config.Path, config.Headed || v.full)
	if err != nil {
		return nil, err
	}
	proxy, err := guard.NewProxy(config.Guard)
	if err != nil {
		return nil, err
	}
	process, err := chromium.Start(chromium.Options{
		Path: path, Headed: config.Headed, NoSandbox: config.NoSandbox, Proxy: proxy.Addr(), HeapMiB: maxHeapMiB,
		Flags: append([]string{fmt.Sprintf("--window-size=%d,%d", defaultViewport.Width, defaultViewport.Height)}, v.flags...),
	})
	if err != nil {
		return nil, errors.Join(err, proxy.Close())
	}
	b := newBrowser(life, devtools.Open(process.Transport), config.Log)
	b.process, b.proxy, b.info = process, proxy, Info{Path: path, Sandboxed: !config.NoSandbox}
	b.windowless = !config.Headed
	proxy.OnRefusal(b.onRefusal)
	go b.clearAway()

	ctx, cancel := context.WithTimeout(life, launchTimeout)
	defer cancel()
	if err := b.connect(ctx); err != nil {
		if life.Err() == nil {
			err = process.WhyNotStarted()
		}
		b.end(err)
		<-b.cleared
		return nil, err
	}
	return b, nil
}

// connect takes charge of the browser's tabs, requests and downloads, and returns when its first tab answers.
func (b *Browser) connect(ctx context.Context) error {
	version, err := cdp.Call(ctx, b, browser.GetVersion, cdp.Empty{})
	if err != nil {
		return err
	}
	b.info.Version, b.userAgent = version.Product, version.UserAgent
	b.session.Listen(b.onEvent)
	replies := []*devtools.Reply{b.intercept()}
	if !b.Attached() {
		replies = append(replies, devtools.Send(b.session, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
			Behavior: browser.SetDownloadBehaviorBehaviorAllowAndName, DownloadPath: b.downloadDir(), EventsEnabled: new(true),
		}), devtools.Send(b.session, browser.SetPermission, browser.SetPermissionParams{
			// Browsers let every page copy on a click, as a Copy button does, but the shell denies what is not granted.
			Permission: &browser.PermissionDescriptor{Name: "clipboard-write"}, Setting: browser.PermissionSettingGranted,
		}))
	}
	err = waitAll(ctx, append(replies, devtools.Send(b.session, target.SetAutoAttach, target.SetAutoAttachParams{
		AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true), Filter: target.Filter{{Type: "page"}},
	}))...)
	if err != nil || b.Attached() {
		return err
	}
	if err := b.until(ctx, func() bool { return b.active != nil }); err != nil {
		return err
	}
	tab, err := b.Tab(ctx)
	if err != nil {
		return err
	}
	// With no recording going, a browser that has the command refuses it in another way than one that lacks it.
	refusal, _ := errors.AsType[*cdproto.Error](tab.session.Call(ctx, page.CommandStopScreenRecording, nil, nil))
	b.info.CanRecord = refusal == nil || refusal.Code != methodNotFound
	return b.Err()
}

func (b *Browser) downloadDir() string { return filepath.Join(b.process.Dir(), "downloads") }

// clearAway waits for the browser to end, for whatever reason, and then removes every trace of it.
func (b *Browser) clearAway() {
	defer close(b.cleared)
	select {
	case <-b.Done():
	case <-b.conn.Done():
		b.end(ErrDied)
	}
	if !b.Attached() {
		b.process.Kill() // before the pipe closes, on which it would begin to exit by itself
	}
	b.conn.Close()
	b.mu.Lock()
	b.clearing = true
	b.mu.Unlock()
	b.work.Wait()
	if b.Attached() {
		return
	}
	b.process.Stop()
	if err := b.proxy.Close(); err != nil {
		b.log.Warn().Err(err).Msg("closing a browser's proxy")
	}
}

func waitAll(ctx context.Context, replies ...*devtools.Reply) error {
	for _, reply := range replies {
		if err := reply.Wait(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}
