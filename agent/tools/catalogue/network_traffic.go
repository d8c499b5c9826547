package catalogue

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/har"
	"github.com/chromedp/cdproto/network"

	"porthole/agent/tools"
	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

// longestHeaders bounds what is kept of one set of headers.
const longestHeaders = 16 << 10

type headerList []*har.NameValuePair

// An exchange is one request and its answer. Each redirect begins another.
type exchange struct {
	tab             int
	session         *devtools.Session // holds the body
	id              network.RequestID
	chain           *redirectChain
	hop             int
	method, url     string
	kind            network.ResourceType
	posted          string
	began           time.Time
	start, end      cdp.MonotonicTime // end is 0 while it is open
	asked, answered headerList
	response        *network.Response
	size            int64 // on the wire
	failure         string
	body            []byte // only where bodies are kept
}

// A redirectChain is all that has one request id. The headers as they were on the wire, cookies included,
// come in events of their own, before or after the others.
type redirectChain struct {
	hops           []*exchange
	sent, received []headerList
}

// headers returns those on the wire if each hop had them, and otherwise those that the page saw.
func (e *exchange) headers() (request, response headerList) {
	request, response = e.asked, e.answered
	if len(e.chain.sent) == len(e.chain.hops) {
		request = e.chain.sent[e.hop]
	}
	if len(e.chain.received) == len(e.chain.hops) {
		response = e.chain.received[e.hop]
	}
	return request, response
}

// traffic follows the requests of a browser's tabs.
type traffic struct {
	journal[*exchange]
	chains map[network.RequestID]*redirectChain
	order  []network.RequestID
	// finished, if set, hears of each exchange whose body has arrived, under the lock.
	finished func(*exchange)
	stopped  bool
}

// stop ends the following, and hands over the entries.
func (t *traffic) stop() (entries []entry[*exchange]) {
	t.Lock()
	defer t.Unlock()
	entries, t.entries, t.chains, t.stopped = t.entries, nil, nil, true
	return entries
}

// follow returns the listener for one target.
func (t *traffic) follow(s *tools.Session, target sandbox.Target) func(devtools.Event) {
	return func(event devtools.Event) {
		if !strings.HasPrefix(event.Method, "Network.") || target.Tab.Private() {
			return
		}
		t.Lock()
		defer t.Unlock()
		if t.stopped {
			return
		}
		if e, ok := devtools.As(event, network.RequestWillBeSent); ok && !strings.HasPrefix(e.Request.URL, "data:") {
			t.begin(s, target, e)
		} else if e, ok := devtools.As(event, network.RequestWillBeSentExtraInfo); ok {
			chain := t.chain(e.RequestID)
			chain.sent = append(chain.sent, listHeaders(s, e.Headers))
		} else if e, ok := devtools.As(event, network.ResponseReceivedExtraInfo); ok {
			chain := t.chain(e.RequestID)
			chain.received = append(chain.received, listHeaders(s, e.Headers))
		} else if e, ok := devtools.As(event, network.ResponseReceived); ok {
			t.update(e.RequestID, func(x *exchange) { x.answer(s, e.Response) })
		} else if e, ok := devtools.As(event, network.LoadingFinished); ok {
			t.update(e.RequestID, func(x *exchange) {
				if x.session, x.end, x.size = target.Session, e.Timestamp, int64(e.EncodedDataLength); t.finished != nil {
					t.finished(x)
				}
			})
		} else if e, ok := devtools.As(event, network.LoadingFailed); ok {
			t.update(e.RequestID, func(x *exchange) {
				x.end, x.failure = e.Timestamp, cmp.Or(e.ErrorText, string(e.BlockedReason))
				if !e.Canceled && x.response == nil {
					x.failure = target.Tab.Browser().WhyFailed(x.url, x.failure).Error()
				}
			})
		}
	}
}

func (t *traffic) begin(s *tools.Session, target sandbox.Target, e network.EventRequestWillBeSent) {
	if e.RedirectResponse != nil {
		t.update(e.RequestID, func(x *exchange) { x.answer(s, e.RedirectResponse); x.end = e.Timestamp })
	}
	var posted []byte
	for _, part := range e.Request.PostDataEntries {
		posted = append(posted, part.Bytes...)
	}
	chain := t.chain(e.RequestID)
	x := &exchange{
		tab: target.Tab.Number(), session: target.Session, id: e.RequestID, chain: chain, hop: len(chain.hops),
		method: e.Request.Method, url: s.Clip(e.Request.URL, longestEntry), kind: e.Type, posted: s.Clip(string(posted), 2*longestEntry),
		began: time.UnixMilli(int64(e.WallTime * 1000)), start: e.Timestamp, asked: listHeaders(s, e.Request.Headers),
	}
	chain.hops = append(chain.hops, x)
	t.add(target.Tab, x, len(x.url)+len(x.posted))
}

func (t *traffic) chain(id network.RequestID) *redirectChain {
	if t.chains == nil {
		t.chains = map[network.RequestID]*redirectChain{}
	}
	if t.chains[id] == nil {
		t.chains[id], t.order = &redirectChain{}, append(t.order, id)
	}
	if len(t.order) > maxEntries {
		delete(t.chains, t.order[0])
		t.order = t.order[1:]
	}
	return t.chains[id]
}

// update changes the latest exchange of a request, if that is still kept.
func (t *traffic) update(id network.RequestID, change func(*exchange)) {
	if chain := t.chains[id]; chain != nil && len(chain.hops) > 0 {
		change(chain.hops[len(chain.hops)-1])
	}
}

func (e *exchange) answer(s *tools.Session, r *network.Response) {
	e.answered = listHeaders(s, r.Headers)
	e.response = &network.Response{Status: r.Status, StatusText: s.Clip(r.StatusText, longestListed), MimeType: r.MimeType, Protocol: r.Protocol, Timing: r.Timing}
}

func (e *exchange) milliseconds() float64 { return max(float64(e.end-e.start)*1000, 0) }

// listHeaders sorts and bounds headers. It leaves out those for the browser's own proxy, which hold its password.
func listHeaders(s *tools.Session, headers network.Headers) headerList {
	list, room := headerList{}, longestHeaders
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		for value := range strings.SplitSeq(fmt.Sprint(headers[name]), "\n") {
			if room -= len(name); room > 0 && !strings.HasPrefix(strings.ToLower(name), "proxy-") {
				value = s.Clip(value, longestEntry)
				list, room = append(list, &har.NameValuePair{Name: name, Value: value}), room-len(value)
			}
		}
	}
	return list
}

func (h headerList) values(name string) (values []string) {
	for _, header := range h {
		if strings.EqualFold(header.Name, name) {
			values = append(values, header.Value)
		}
	}
	return values
}

func (h headerList) get(name string) string { return strings.Join(h.values(name), ", ") }

func (h headerList) String() string {
	var lines strings.Builder
	for _, header := range h {
		fmt.Fprintf(&lines, "%s: %s\n", header.Name, header.Value)
	}
	return lines.String()
}
