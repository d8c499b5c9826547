package sandbox

import (
	"context"
	"fmt"
	"maps"
	"time"

	"porthole/sandbox/guard"
)

// The codes that Options.OnTrouble is given.
const (
	TroubleNetwork = "network_refused" // the guard refused a connection
	TroubleDomain  = "domain_refused"  // a tab was sent outside the allowed domains
	TroublePage    = "page_crashed"
	TroubleLimit   = "limit_reached"
	TroubleFile    = "file_not_kept" // a download or a recording was lost
)

const (
	// maxReports is how many reports may wait for a slow listener; a page that causes more loses the rest.
	maxReports = 256
	// maxTroubles is how many different troubles are reported of one document.
	maxTroubles = 20
)

// reported is what the browser's listeners have been told.
type reported struct {
	url      string
	troubles map[string]int // each with the count of pages when it was told
	pages    int            // documents that tabs have asked for
	looking  bool           // the title for a new address is being fetched
}

func (b *Browser) deliverReports() {
	for {
		select {
		case report := <-b.reports:
			report()
		case <-b.Done():
			return
		}
	}
}

// flushReports returns when the listeners have heard all that has happened so far.
func (b *Browser) flushReports(ctx context.Context) error {
	heard := make(chan struct{})
	queue := b.reports
	for {
		select {
		case queue <- func() { close(heard) }:
			queue = nil
		case <-heard:
			return nil
		case <-b.Done():
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (b *Browser) onRefusal(refusal *guard.Refusal) {
	if refusal.Target == b.proxy.Addr() { // the warm-up's request, which may end after a run has taken the browser
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.report(TroubleNetwork, refusal.Error())
}

// What follows needs b.mu.

func (b *Browser) queue(report func()) {
	select {
	case b.reports <- report:
	default:
	}
}

// trouble tells both the listener and whoever reads the next Effects.
func (b *Browser) trouble(code, format string, args ...any) {
	b.note(format, args...)
	b.report(code, fmt.Sprintf(format, args...))
}

// report tells the listener of a trouble, once for each document.
func (b *Browser) report(code, message string) {
	listener := b.options.OnTrouble
	if _, told := b.reported.troubles[message]; told || listener == nil || code == TroubleNetwork && len(b.reported.troubles) >= maxTroubles {
		return
	}
	if b.reported.troubles == nil {
		b.reported.troubles = map[string]int{}
	}
	b.reported.troubles[message] = b.reported.pages
	b.queue(func() { listener(code, message) })
}

// turnPage forgets the troubles of earlier documents. The proxy may tell of a new one's before Chromium tells of it.
func (r *reported) turnPage() {
	maps.DeleteFunc(r.troubles, func(_ string, pages int) bool { return pages < r.pages })
}

// addressChanged reports the active tab's address once its title is known. During an action, that action's end does.
func (b *Browser) addressChanged() {
	const patience = time.Second
	tab := b.active
	if b.options.OnURL == nil || b.reported.looking || tab == nil || tab.watch != nil || tab.main.url == b.reported.url || tab.main.url == blankPage {
		return
	}
	b.reported.looking = true
	b.queue(func() {
		ctx, cancel := context.WithTimeout(b.life, patience)
		defer cancel()
		var title string
		err := tab.main.Run(ctx, "title", &title)
		b.mu.Lock()
		if b.reported.looking = false; err == nil {
			tab.title = title
		}
		report := b.addressReport()
		b.mu.Unlock()
		report()
	})
}

func (b *Browser) reportAddress() { b.queue(b.addressReport()) }

func (b *Browser) addressReport() func() {
	tab, listener := b.active, b.options.OnURL
	if listener == nil || tab == nil || tab.main.url == b.reported.url || tab.main.url == blankPage {
		return func() {}
	}
	address, title := tab.main.url, tab.title
	b.reported.url = address
	return func() { listener(address, title) }
}
