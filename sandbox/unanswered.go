package sandbox

import (
	"net/http"
	"slices"

	"github.com/chromedp/cdproto/network"
)

// TakeUnanswered returns nil unless an action since the last call sent a write that the site had not answered when
// the action was given up on. The function reports whether that is still so: an answer may come late.
func (b *Browser) TakeUnanswered() (still func() bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	sent := b.unanswered
	if b.unanswered = nil; len(sent) == 0 {
		return nil
	}
	return func() bool {
		return locked(b, func() bool { return slices.ContainsFunc(sent, (*request).unansweredWrite) })
	}
}

// What follows needs the browser's mu.

func (r *request) unansweredWrite() bool { return r.method != http.MethodGet && r.status == 0 }

// noteUnanswered keeps a request of the action in progress if the site may have acted on it without saying so.
func (t *Tab) noteUnanswered(r *request) {
	if b := t.browser; r.watch != nil && r.unansweredWrite() && len(b.unanswered) < maxRequests {
		b.unanswered = append(b.unanswered, r)
	}
}

// lostWrite reports whether a request's failure leaves a write in doubt. Pages drop their reports to other sites all the time.
func (t *Tab) lostWrite(r *request, cancelled bool) bool {
	return r.kind == network.ResourceTypeDocument || !cancelled && originOf(r.url) == originOf(t.main.url)
}
