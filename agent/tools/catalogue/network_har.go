package catalogue

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto/har"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

// maxArchivedBodies bounds the bytes of all the bodies in one archive.
const maxArchivedBodies = 32 << 20

type harArgs struct {
	Action  string `json:"action" enum:"start,stop"`
	Name    string `json:"name,omitzero" alias:"file,filename,path,saveAs" max:"200" jsonschema:"of the file"`
	Pattern string `json:"pattern,omitzero" alias:"url,urlFilter,filter" max:"1000" jsonschema:"keep only URLs that match"`
	Bodies  bool   `json:"bodies,omitzero" alias:"content,includeContent,includeBodies" default:"true" jsonschema:"for start: keep the responses' bodies"`
}

// harRecorder is a browser's recording, if it has traffic.
type harRecorder struct {
	started harArgs
	traffic *traffic
}

func archive(ctx context.Context, c *tools.Call, a harArgs) (tools.Result, error) {
	browser, recorder, err := tools.BrowserState[harRecorder](ctx, c)
	switch {
	case err != nil:
		return tools.Result{}, err
	case c.Files == nil:
		return tools.Result{}, tools.ErrNoFiles
	case a.Action == "start" && recorder.traffic != nil:
		return tools.Result{}, errors.New("a HAR is already being recorded: stop it first")
	case a.Action == "start":
		*recorder = harRecorder{a, &traffic{}}
		return tools.Say("Recording requests; stop writes the file."), browser.Prepare(ctx, "har", recorder.setUp(c.Session))
	case recorder.traffic == nil:
		return tools.Result{}, errors.New(`no HAR is being recorded: begin with {"action": "start"}`)
	}
	log, started := recorder.traffic, recorder.started
	recorder.traffic = nil
	// One round trip to each target lets its events arrive, and another the bodies that were then asked for.
	roundTrip := func(target sandbox.Target) []*devtools.Reply {
		return []*devtools.Reply{target.Session.Send(runtime.CommandGetIsolateID, nil)}
	}
	err = browser.Prepare(ctx, "har", roundTrip)
	recorded := log.stop()
	if err := errors.Join(err, browser.Prepare(ctx, "har", roundTrip), browser.Prepare(ctx, "har", nil)); err != nil {
		return tools.Result{}, err
	}

	entries, pattern := []harEntry{}, urlPattern(cmp.Or(a.Pattern, started.Pattern))
	log.Lock()
	for _, e := range recorded {
		if pattern.MatchString(c.Secrets.Redact(e.value.url)) {
			entries = append(entries, e.value.archived())
		}
	}
	log.Unlock()
	body, err := json.MarshalIndent(map[string]any{"log": map[string]any{
		"version": "1.2", "creator": har.Creator{Name: "Porthole", Version: "1"}, "entries": entries,
	}}, "", " ")
	if err != nil {
		return tools.Result{}, err
	}
	name, err := c.KeepFile(ctx, cmp.Or(a.Name, started.Name, "traffic.har"), "application/json", body)
	result := tools.Say("Wrote %q with %s.", name, text.Count(len(entries), "request", "requests"))
	if log.dropped > 0 {
		result.Text += " It lacks the first " + text.Count(log.dropped, "request", "requests") + ": record less at a time."
	}
	return result, err
}

func (r *harRecorder) setUp(s *tools.Session) sandbox.SetUp {
	log, room := r.traffic, maxArchivedBodies
	if r.started.Bodies { // a body is asked for at once, since it goes with its page
		log.finished = func(e *exchange) {
			devtools.SendThen(e.session, network.GetResponseBody, network.GetResponseBodyParams{RequestID: e.id}, func(got network.GetResponseBodyResult) {
				log.Lock()
				defer log.Unlock()
				if len(got.Body) <= room {
					e.body, room = got.Body, room-len(got.Body)
				}
			})
		}
	}
	return func(target sandbox.Target) []*devtools.Reply {
		target.Session.Listen(log.follow(s, target))
		return nil
	}
}

// These stand in for the parts of package har that write every body as base64.
type (
	harEntry struct {
		har.Entry
		Response harResponse `json:"response"`
	}
	harResponse struct {
		har.Response
		Content harContent `json:"content"`
	}
	harContent struct {
		har.Content
		Text string `json:"text,omitzero"`
	}
)

// archived follows http://www.softwareishard.com/blog/har-12-spec/, where -1 is a size that is not known.
func (e *exchange) archived() harEntry {
	asked, answered := e.headers()
	response := cmp.Or(e.response, &network.Response{})
	version := strings.ToUpper(response.Protocol)
	request := &har.Request{
		Method: e.method, URL: e.url, HTTPVersion: version, Headers: asked, HeadersSize: -1, BodySize: int64(len(e.posted)),
		Cookies: []*har.Cookie{}, QueryString: headerList{},
	}
	for _, cookie := range (&http.Request{Header: http.Header{"Cookie": asked.values("Cookie")}}).Cookies() {
		request.Cookies = append(request.Cookies, &har.Cookie{Name: cookie.Name, Value: cookie.Value})
	}
	if _, query, _ := strings.Cut(e.url, "?"); query != "" {
		for pair := range strings.SplitSeq(query, "&") {
			values, _ := url.ParseQuery(pair) // a broken pair is still in the URL
			for name := range values {
				request.QueryString = append(request.QueryString, &har.NameValuePair{Name: name, Value: values.Get(name)})
			}
		}
	}
	if e.posted != "" {
		request.PostData = &har.PostData{MimeType: asked.get("Content-Type"), Text: e.posted, Params: []*har.Param{}}
	}

	answer := harResponse{Response: har.Response{
		Status: response.Status, StatusText: response.StatusText, HTTPVersion: version, Headers: append(headerList{}, answered...),
		Cookies: []*har.Cookie{}, RedirectURL: answered.get("Location"), HeadersSize: -1, BodySize: -1, Comment: e.failure,
	}}
	for _, cookie := range (&http.Response{Header: http.Header{"Set-Cookie": answered.values("Set-Cookie")}}).Cookies() {
		answer.Cookies = append(answer.Cookies, &har.Cookie{
			Name: cookie.Name, Value: cookie.Value, Path: cookie.Path, Domain: cookie.Domain, HTTPOnly: cookie.HttpOnly, Secure: cookie.Secure,
		})
	}
	answer.Content = harContent{Content: har.Content{Size: int64(len(e.body)), MimeType: cmp.Or(response.MimeType, "x-unknown")}, Text: string(e.body)}
	if !tools.IsText(e.body) {
		answer.Content.Text, answer.Content.Encoding = base64.StdEncoding.EncodeToString(e.body), "base64"
	}

	timings := &har.Timings{Wait: e.milliseconds()}
	if t := response.Timing; t != nil {
		blocked := max((t.RequestTime-float64(e.start))*1000+t.SendStart, 0)
		timings = &har.Timings{Blocked: &blocked, Send: max(t.SendEnd-t.SendStart, 0), Wait: max(t.ReceiveHeadersEnd-t.SendEnd, 0)}
		timings.Receive = max(e.milliseconds()-blocked-timings.Send-timings.Wait, 0)
	}
	return harEntry{Response: answer, Entry: har.Entry{
		StartedDateTime: e.began.UTC().Format(time.RFC3339Nano), Request: request, Cache: &har.Cache{}, Timings: timings,
		Time: *cmp.Or(timings.Blocked, new(0.0)) + timings.Send + timings.Wait + timings.Receive,
	}}
}
