package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

func init() {
	enter("floor", contestant{"Floor: raw DevTools", floor, func(_ context.Context, r *rig, _ string) (driver, error) {
		return &bare{path: r.Browser}, nil
	}})
}

//go:embed floor.js
var floorScript string

// bare sends the same input over Chromium's pipe and reads a little text. It knows the pages, and makes no outline.
type bare struct {
	path   string
	tab    context.Context // nil while idle
	cancel context.CancelFunc
}

func (b *bare) open(ctx context.Context, url string) (string, error) {
	if b.tab == nil {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(b.path), chromedp.NoSandbox,
			chromedp.DisableGPU, chromedp.WindowSize(1280, 800), chromedp.Flag("disable-component-update", true))
		b.tab, b.cancel = chromedp.NewExecAllocator(context.Background(), options...)
		b.tab, _ = chromedp.NewContext(b.tab) // it ends with its allocator
	}
	defer context.AfterFunc(ctx, b.cancel)()
	if err := chromedp.Do(b.tab, chromedp.Navigate(url)); err != nil {
		return "", err
	}
	return chromedp.Run(b.tab, inPage[string]("read", ""))
}

func (b *bare) act(ctx context.Context, t turn) (string, error) {
	defer context.AfterFunc(ctx, b.cancel)()
	for i, a := range t.actions {
		var err error
		switch a.role {
		case combobox:
			_, err = chromedp.Run(b.tab, inPage[[]byte]("choose", a.selector, a.value))
		case textbox:
			if _, err = chromedp.Run(b.tab, inPage[[]byte]("focus", a.selector)); err == nil {
				_, err = chromedp.Call(b.tab, input.InsertText, input.InsertTextParams{Text: a.value})
			}
		default:
			err = b.click(a.selector, t.leaves && i == len(t.actions)-1)
		}
		if err != nil {
			return "", err
		}
	}
	return chromedp.Run(b.tab, inPage[string]("read", t.expect))
}

func (b *bare) click(selector string, leaves bool) error {
	at, err := chromedp.Run(b.tab, inPage[[2]float64]("centre", selector))
	if err != nil {
		return err
	}
	click := chromedp.MouseClickXY(at[0], at[1])
	if !leaves {
		return chromedp.Do(b.tab, click)
	}
	_, err = chromedp.Run(b.tab, chromedp.WaitEvent(page.DomContentEventFired, nil, click))
	return err
}

func inPage[T any](function string, args ...string) chromedp.Action[T] {
	list, _ := json.Marshal(args) // texts always marshal
	return chromedp.Evaluate[T](fmt.Sprintf("%s.%s(...%s)", floorScript, function, list), chromedp.EvalAwaitPromise)
}

func (b *bare) rest(context.Context) error {
	b.close()
	return nil
}

func (b *bare) pid() int {
	if b.tab == nil || chromedp.FromContext(b.tab).Browser == nil {
		return 0
	}
	return chromedp.FromContext(b.tab).Browser.Process().Pid
}

func (b *bare) close() {
	if b.tab != nil {
		b.cancel()
		b.tab = nil
	}
}
