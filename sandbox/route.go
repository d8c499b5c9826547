package sandbox

import (
	"context"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"porthole/sandbox/devtools"
)

// A Router answers a request that a page at an address is about to send, with the method and the parameters of a
// command of the Fetch domain, or with no method to let it go. It runs under the browser's lock, so it must not call the browser.
type Router func(request fetch.EventRequestPaused, page string) (method string, params any)

// Route puts every request before a router, once the allowed domains have admitted it. Nil ends that.
// The cache is off meanwhile, since what comes from there is never asked for.
func (b *Browser) Route(ctx context.Context, router Router) error {
	b.mu.Lock()
	b.router = router
	reply := b.intercept()
	b.mu.Unlock()
	if err := reply.Wait(ctx, nil); err != nil {
		return b.explain(err)
	}
	return b.Prepare(ctx, "route", func(target Target) []*devtools.Reply {
		return []*devtools.Reply{devtools.Send(target.Session, network.SetCacheDisabled, network.SetCacheDisabledParams{CacheDisabled: router != nil})}
	})
}

// routed reports whether the router has answered a request. It needs b.mu.
func (b *Browser) routed(paused fetch.EventRequestPaused) bool {
	if b.router == nil {
		return false
	}
	var page string // stays empty for a worker, and for a tab's own document, which belongs to no other
	switch tab := b.tabWith(paused.FrameID); {
	case tab == nil && b.Attached(), tab != nil && tab.Private():
		return false
	case tab != nil && (paused.FrameID != tab.main.id || paused.ResourceType != network.ResourceTypeDocument):
		page = tab.main.url
	}
	method, params := b.router(paused, page)
	if method != "" {
		b.session.Send(method, params)
	}
	return method != ""
}
