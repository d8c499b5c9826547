package sandbox

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"regexp"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"porthole/sandbox/devtools"
)

// Navigate opens an address, which may lack its scheme, and waits for the page as Settle does.
// An address that turns out to be a file is downloaded, and the tab keeps its page.
func (t *Tab) Navigate(ctx context.Context, address string) (Effects, error) {
	address = WithScheme(address)
	if address != blankPage {
		if err := locked(t.browser, func() error { return t.browser.mayOpen(address) }); err != nil {
			t.browser.mu.Lock()
			t.browser.report(TroubleDomain, err.Error())
			t.browser.mu.Unlock()
			return Effects{}, errors.Join(err, t.browser.flushReports(ctx))
		}
	}
	return t.travel(ctx, page.CommandNavigate, page.NavigateParams{URL: address})
}

// Reload loads the tab's page again.
func (t *Tab) Reload(ctx context.Context) (Effects, error) {
	return t.travel(ctx, page.CommandReload, nil)
}

// Back goes to the page before this one in the tab's history.
func (t *Tab) Back(ctx context.Context) (Effects, error) {
	return t.step(ctx, -1, "there is no earlier page in this tab's history")
}

// Forward goes to the page after this one in the tab's history.
func (t *Tab) Forward(ctx context.Context) (Effects, error) {
	return t.step(ctx, 1, "there is no later page in this tab's history")
}

func (t *Tab) step(ctx context.Context, by int, atEnd string) (Effects, error) {
	history, err := cdp.Call(ctx, t.session, page.GetNavigationHistory, cdp.Empty{})
	if err != nil {
		return Effects{}, t.explain(err, false)
	}
	index := int(history.CurrentIndex) + by
	if index < 0 || index >= len(history.Entries) || index == 0 && history.Entries[0].URL == blankPage {
		return Effects{}, errors.New(atEnd)
	}
	return t.travel(ctx, page.CommandNavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: history.Entries[index].ID})
}

// travel settles a command that starts a navigation, whose failure is then the error.
func (t *Tab) travel(ctx context.Context, method string, params any) (Effects, error) {
	b := t.browser
	b.mu.Lock()
	t.dismissDialog()
	b.mu.Unlock()
	effects, err := t.Settle(ctx, func(ctx context.Context) error {
		b.mu.Lock()
		t.main.load.advance(requested)
		b.mu.Unlock()
		// The reply comes with the server's, so it has the navigation's deadline, which the watch then enforces.
		patient, cancel := context.WithTimeout(ctx, b.Settings().NavigationTimeout.Duration()+time.Millisecond)
		defer cancel()
		if err := t.session.Send(method, params).Wait(patient, nil); err != nil && patient.Err() == nil {
			return t.explain(err, false)
		}
		return context.Cause(ctx)
	})
	if ctx.Err() != nil {
		devtools.Send(t.session, page.StopLoading, cdp.Empty{})
	}
	if err == nil {
		err = effects.Failure
	}
	return effects, err
}

// scheme matches the start of an address that has one. A colon before digits begins a port.
var scheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:($|\D)`)

// WithScheme completes an address as people type it: with https, or with http for a local name or a bare IP address.
// An e-mail address is left as it is, and so is not taken for a visit to its domain.
func WithScheme(address string) string {
	address = strings.TrimSpace(address)
	if scheme.MatchString(address) {
		return address
	}
	address = strings.TrimPrefix(address, "//")
	host := strings.ToLower(address[:strings.IndexAny(address+"/", "/?#")])
	if strings.Contains(host, "@") {
		return address
	}
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil || !strings.Contains(host, ".") || strings.HasSuffix(host, ".localhost") {
		return "http://" + address
	}
	return "https://" + address
}
