package sandbox

import (
	"errors"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"porthole/sandbox/devtools"
)

// intercept holds each document request until it has been judged, and takes over challenges for credentials.
// It does so for the browser as a whole, so no new tab is missed and a tab's own Fetch domain stays free.
// All in this file needs b.mu.
func (b *Browser) intercept() *devtools.Reply {
	patterns := []*fetch.RequestPattern{{ResourceType: network.ResourceTypeDocument}}
	if b.router != nil {
		patterns = append(patterns, &fetch.RequestPattern{URLPattern: "*"})
	}
	if auth := b.options.Settings.HTTPAuth; auth != nil {
		patterns = append(patterns, &fetch.RequestPattern{URLPattern: originOf(auth.Origin) + "/*"})
	}
	return devtools.Send(b.session, fetch.Enable, fetch.EnableParams{Patterns: patterns, HandleAuthRequests: new(true)})
}

func (b *Browser) onFetch(event devtools.Event) {
	if paused, ok := devtools.As(event, fetch.RequestPaused); ok {
		answered := paused.ResponseErrorReason != "" || paused.ResponseStatusCode != 0
		if answered || !b.admit(paused) {
			b.abort(paused)
		} else if !b.restoresFirst(paused) {
			b.letGo(paused)
		}
	} else if asked, ok := devtools.As(event, fetch.AuthRequired); ok {
		devtools.Send(b.session, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: asked.RequestID, AuthChallengeResponse: b.credentials(asked)})
	}
}

// abort ends a request. A navigation that is ended so leaves the tab on the page that it has.
func (b *Browser) abort(paused fetch.EventRequestPaused) {
	devtools.Send(b.session, fetch.FailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonAborted})
}

func (b *Browser) letGo(paused fetch.EventRequestPaused) {
	if !b.routed(paused) {
		devtools.Send(b.session, fetch.ContinueRequest, fetch.ContinueRequestParams{
			RequestID: paused.RequestID, InterceptResponse: new(!b.Attached() && paused.Request.URL == b.primingURL()),
		})
	}
}

// admit judges a request before it is sent. The allowed domains bear only on a tab's own document.
func (b *Browser) admit(paused fetch.EventRequestPaused) bool {
	tab, address := b.tabByID(target.ID(paused.FrameID)), paused.Request.URL
	if tab == nil || paused.ResourceType != network.ResourceTypeDocument {
		return !b.closing[paused.FrameID] && (paused.ResourceType != network.ResourceTypeDocument || b.nesting(paused.FrameID) <= maxNesting)
	}
	if err := b.mayOpen(address); err != nil {
		tab.refuse(address, err)
		return false
	}
	if tab.watch.looping(address) {
		tab.note("The page kept reloading or redirecting, and was stopped.")
		tab.main.load.advance(idle)
		return false
	}
	b.reported.pages++
	return true
}

// maxNesting is how deep frames may load, which stops a page that frames itself without end.
const maxNesting = 16

func (b *Browser) nesting(id cdp.FrameID) (depth int) {
	if tab := b.tabWith(id); tab != nil {
		for frame := tab.frames[id]; frame.parent != nil; frame = frame.parent {
			depth++
		}
	}
	return depth
}

// refuse records that the tab may not go to an address. A pop-up that has shown nothing else is closed.
func (t *Tab) refuse(address string, cause error) {
	t.fail(address, cause)
	t.main.load.advance(idle)
	t.browser.report(TroubleDomain, cause.Error())
	if t.watch == nil {
		t.note("The browser %s.", t.failure)
	}
	if t.popUp {
		t.browser.discard(t, errTabClosed)
	}
}

// checkCommitted leaves a document that came with no request to judge, such as one of another scheme or from a service worker.
func (t *Tab) checkCommitted(address string) {
	if address == blankPage || strings.HasPrefix(address, "blob:") {
		return
	}
	if err := t.browser.mayOpen(address); err != nil {
		t.refuse(address, err)
		t.main.load.advance(requested)
		devtools.Send(t.session, page.Navigate, page.NavigateParams{URL: blankPage})
	}
}

// credentials answers a challenge: our proxy's with its own, and a site's only if it is the origin that the settings name.
func (b *Browser) credentials(asked fetch.EventAuthRequired) *fetch.AuthChallengeResponse {
	give := func(username, password string) *fetch.AuthChallengeResponse {
		return &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseProvideCredentials, Username: username, Password: password}
	}
	if b.Attached() {
		return &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseDefault}
	}
	if asked.AuthChallenge.Source == fetch.AuthChallengeSourceProxy {
		return give(b.proxy.Credentials())
	}
	origin, auth, id := originOf(asked.AuthChallenge.Origin), b.options.Settings.HTTPAuth, string(asked.RequestID)
	cause := errors.New(origin + " asks for a user name and password (HTTP authentication), which only the request's browser.http_auth can give")
	if auth != nil && originOf(auth.Origin) == origin {
		if !b.challenge[id] {
			b.challenge[id] = true
			return give(auth.Username, auth.Password)
		}
		cause = errors.New(origin + " rejected the user name and password in browser.http_auth")
	}
	if tab := b.tabByID(target.ID(asked.FrameID)); tab != nil && asked.ResourceType == network.ResourceTypeDocument {
		tab.fail(asked.Request.URL, cause)
	} else {
		b.note("%s.", cause)
	}
	return &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseCancelAuth}
}
