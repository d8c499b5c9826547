package sandbox

import (
	"context"
	_ "embed"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// warmUpTimeout bounds the warm-up, which a browser can do without.
const warmUpTimeout = 10 * time.Second

//go:embed warmup.html
var warmUpPage string

// warmUp does ahead of time what would make a first page slow, and leaves the tab blank. It stops early once wanted is closed.
func (b *Browser) warmUp(wanted <-chan struct{}) {
	ctx, cancel := context.WithTimeout(b.life, warmUpTimeout)
	defer cancel()
	tab, err := b.Tab(ctx)
	if err != nil {
		return
	}
	show := func(html string) error {
		_, err := cdp.Call(ctx, tab.session, page.SetDocumentContent, page.SetDocumentContentParams{FrameID: tab.main.id, HTML: html})
		return err
	}
	for _, step := range []func() error{
		// The proxy refuses its own address, but only after the browser has learnt its credentials.
		func() error {
			_, err := cdp.Call(ctx, tab.session, page.Navigate, page.NavigateParams{URL: b.primingURL()})
			return err
		},
		// Fonts, styles and layout are loaded on first use.
		func() error {
			defer show("") //nolint:errcheck // it fails only with the browser
			if err := show(warmUpPage); err != nil {
				return err
			}
			return tab.main.Run(ctx, "hasText", nil, "")
		},
	} {
		select {
		case <-wanted:
			return
		default:
		}
		if err := step(); err != nil {
			b.log.Debug().Err(err).Msg("warming a browser up")
			return
		}
	}
}

// primingURL is a page that never replaces the tab's own: onFetch aborts it once the proxy has answered.
func (b *Browser) primingURL() string { return "http://" + b.proxy.Addr() + "/warm-up" }
