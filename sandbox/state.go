package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"
	"golang.org/x/net/publicsuffix"

	"porthole/sandbox/devtools"
)

const (
	// MaxStateBytes bounds what the origins of a State have stored, in all.
	MaxStateBytes = 32 << 20
	// maxFramed is for how many frames of other sites a State keeps storage: the latest. Most are advertisements.
	maxFramed = 50
	// stateTimeout bounds the capture of a State, and the restoring of one site.
	stateTimeout = 2 * time.Minute
)

// ErrStateTooLarge is wrapped by the error for a State above MaxStateBytes.
var ErrStateTooLarge = fmt.Errorf("local storage and IndexedDB hold more than the limit of %d MiB", MaxStateBytes>>20)

// State is what keeps a browser signed in: its cookies, and each origin's local storage and IndexedDB.
// It is as secret as a password. It can be stored as JSON, and its zero value is that of a new browser.
type State struct {
	Cookies []*network.CookieParam `json:"cookies"`
	// Stores are in the order of their latest visit.
	Stores []Stored `json:"stores"`
}

// Stored is what one origin keeps in one Partition.
type Stored struct {
	Partition
	// Data is in a form that only the page script reads.
	Data string `json:"data"`
}

// Partition names an origin's storage. A frame has a separate one under each other site that shows it.
type Partition struct {
	Origin string `json:"origin"`
	Under  string `json:"under,omitzero"`
}

// visits numbers the partitions that a browser's documents have had, in the order of their latest use.
type visits struct {
	latest map[Partition]int
	count  int
}

// note records a frame's new document. It needs the browser's mu.
func (v *visits) note(frame *Frame) {
	if !isWeb(frame.url) || !isWeb(frame.tab.main.url) {
		return
	}
	p, top := Partition{Origin: originOf(frame.url)}, siteOf(frame.tab.main.url)
	if siteOf(frame.url) != top {
		p.Under = top
	}
	if v.latest == nil {
		v.latest = map[Partition]int{}
	}
	if v.count++; p.Origin != "" {
		v.latest[p] = v.count
	}
}

// siteOf returns an address's scheme and registrable domain: https://html.spec.whatwg.org/#obtain-a-site
func siteOf(address string) string {
	parsed, err := url.Parse(originOf(address))
	if err != nil {
		return ""
	}
	host := parsed.Hostname()
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil && net.ParseIP(host) == nil {
		host = domain
	}
	return originOf(parsed.Scheme + "://" + net.JoinHostPort(host, map[string]string{"http": "80", "https": "443"}[parsed.Scheme]))
}

// top is the address of a top document from which the partition can be reached.
func (p Partition) top() string { return cmp.Or(p.Under, p.Origin) }

// Restore gives a State to a browser that has opened no page yet. No site hears of it.
// Writing a site's storage takes a process, so that is put off until a tab is about to go there.
func (b *Browser) Restore(ctx context.Context, state State) error {
	bySite := map[string][]Stored{}
	for _, s := range state.Stores {
		bySite[siteOf(s.top())] = append(bySite[siteOf(s.top())], s)
	}
	b.mu.Lock()
	b.unrestored = map[string]func() error{}
	for site, stores := range bySite {
		b.unrestored[site] = sync.OnceValue(func() error {
			ctx, cancel := context.WithTimeout(b.life, stateTimeout)
			defer cancel()
			_, err := b.runErrands(ctx, stores)
			return err
		})
	}
	b.mu.Unlock()

	var replies []*devtools.Reply
	for cookie := range slices.Chunk(state.Cookies, 1) { // one that Chromium refuses would take all others with it
		replies = append(replies, devtools.Send(b.session, storage.SetCookies, storage.SetCookiesParams{Cookies: cookie}))
	}
	for _, reply := range replies {
		if err := reply.Wait(ctx, nil); err != nil {
			if _, refused := errors.AsType[*cdproto.Error](err); !refused {
				return b.explain(err)
			}
		}
	}
	return nil
}

// restoresFirst reports whether a request for a tab's document must wait for its site's storage, and if so lets it go
// once that is written. If it cannot be, the site stays closed, so that Capture hands on what was stored. It needs b.mu.
func (b *Browser) restoresFirst(paused fetch.EventRequestPaused) bool {
	tab := b.tabByID(target.ID(paused.FrameID))
	if tab == nil || len(b.unrestored) == 0 || paused.ResourceType != network.ResourceTypeDocument {
		return false
	}
	site := siteOf(paused.Request.URL)
	restore := b.unrestored[site]
	if restore == nil {
		return false
	}
	b.spawnLocked(func() {
		err := restore()
		b.mu.Lock()
		defer b.mu.Unlock()
		defer b.wake()
		if err != nil {
			tab.fail(paused.Request.URL, fmt.Errorf("the profile could not be loaded: %w", err))
			tab.main.load.advance(idle)
			b.abort(paused)
			return
		}
		delete(b.unrestored, site)
		b.letGo(paused)
	})
	return true
}

// Capture returns the browser's State, given the one that it was restored from. Its tabs stay as they are, and no
// site hears of it.
func (b *Browser) Capture(ctx context.Context, restored State) (State, error) {
	ctx, cancel := context.WithTimeout(ctx, stateTimeout)
	defer cancel()
	latest := locked(b, func() map[Partition]int { return maps.Clone(b.visits.latest) })
	var visited []Stored
	for _, p := range slices.SortedFunc(maps.Keys(latest), func(a, b Partition) int { return latest[a] - latest[b] }) {
		visited = append(visited, Stored{Partition: p})
	}
	read, err := b.runErrands(ctx, withLatestFrames(visited))
	if err != nil {
		return State{}, err
	}
	unchanged := slices.DeleteFunc(slices.Clone(restored.Stores), func(old Stored) bool {
		return slices.ContainsFunc(read, func(now Stored) bool { return now.Partition == old.Partition })
	})
	stores := withLatestFrames(slices.DeleteFunc(append(unchanged, read...), func(s Stored) bool { return s.Data == "" }))
	if err := checkSize(stores); err != nil {
		return State{}, err
	}
	cookies, err := b.cookies(ctx)
	return State{Cookies: cookies, Stores: stores}, err
}

func withLatestFrames(stores []Stored) (kept []Stored) {
	framed := 0
	for _, s := range slices.Backward(stores) {
		if s.Under != "" {
			framed++
		}
		if s.Under == "" || framed <= maxFramed {
			kept = append(kept, s)
		}
	}
	slices.Reverse(kept)
	return kept
}

func checkSize(stores []Stored) error {
	size, largest := 0, Stored{}
	for _, s := range stores {
		if size += len(s.Data); len(s.Data) > len(largest.Data) {
			largest = s
		}
	}
	if size > MaxStateBytes {
		return tooLarge(largest.Origin)
	}
	return nil
}

func tooLarge(origin string) error {
	return fmt.Errorf("%w, most of it for %s", ErrStateTooLarge, origin)
}

func (b *Browser) cookies(ctx context.Context) (cookies []*network.CookieParam, err error) {
	jar, err := cdp.Call(ctx, b, storage.GetCookies, storage.GetCookiesParams{})
	for _, c := range jar.Cookies {
		cookie := &network.CookieParam{
			Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Secure: c.Secure, HTTPOnly: c.HTTPOnly, SameSite: c.SameSite,
			Priority: c.Priority, SourceScheme: c.SourceScheme, SourcePort: c.SourcePort, PartitionKey: c.PartitionKey,
		}
		if !c.Session {
			cookie.Expires = cdp.TimeSinceEpoch(c.Expires)
		}
		if !c.PartitionKeyOpaque { // else it ends with its frame
			cookies = append(cookies, cookie)
		}
	}
	return cookies, err
}
