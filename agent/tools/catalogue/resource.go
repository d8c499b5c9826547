package catalogue

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdpio "github.com/chromedp/cdproto/io"
	"github.com/chromedp/cdproto/page"

	"porthole/agent/tools"
	"porthole/sandbox"
)

const (
	// largestFile bounds, in bytes, a resource that a tool reads and a file that it has Chromium make.
	largestFile     = 64 << 20
	resourceTimeout = 30 * time.Second
)

// readResource returns something that a frame has loaded or refers to: the browser's own copy if it still has one.
func readResource(ctx context.Context, c *tools.Call, frame *sandbox.Frame, address string) ([]byte, error) {
	if rest, ok := strings.CutPrefix(address, "data:"); ok {
		kind, data, _ := strings.Cut(rest, ",")
		data, err := url.PathUnescape(data)
		if err != nil || !strings.HasSuffix(kind, ";base64") {
			return []byte(data), err
		}
		return base64.StdEncoding.DecodeString(data)
	}
	kept, err := cdp.Call(ctx, frame, page.GetResourceContent, page.GetResourceContentParams{FrameID: frame.ID(), URL: address})
	if err == nil && len(kept.Content) > 0 {
		return kept.Content, nil
	}
	return fetchFor(ctx, c, frame, address)
}

// fetchFor gets an address that a frame has named, through the guard. Cookies go only to the frame's own host.
func fetchFor(ctx context.Context, c *tools.Call, frame *sandbox.Frame, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Transport: frameTransport{c, frame}, Timeout: resourceTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("%s answered %d", c.Line(address, longestListed), response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, largestFile+1))
	if len(body) > largestFile {
		return nil, fmt.Errorf("%s is over %d MiB", c.Line(address, longestListed), largestFile>>20)
	}
	return body, err
}

type frameTransport struct {
	call  *tools.Call
	frame *sandbox.Frame
}

func (t frameTransport) RoundTrip(asked *http.Request) (*http.Response, error) {
	tab := t.frame.Tab()
	request, err := requestArgs{Method: http.MethodGet, URL: asked.URL.String()}.build(asked.Context(), t.call, tab)
	if err != nil {
		return nil, err
	}
	if own, err := url.Parse(tools.FrameAddress(t.frame)); err != nil || own.Hostname() != asked.URL.Hostname() {
		request.Header.Del("Cookie")
	}
	return tab.Browser().Send(request, bool(*tools.State[certificatesIgnored](t.call.Session, tab.Browser())))
}

// readStream reads and closes a file that Chromium has made.
func readStream(ctx context.Context, session cdp.Session, handle cdpio.StreamHandle) (body []byte, err error) {
	defer session.Call(ctx, cdpio.CommandClose, cdpio.CloseParams{Handle: handle}, nil) //nolint:errcheck // it goes with its tab too
	for len(body) <= largestFile {
		read, err := cdp.Call(ctx, session, cdpio.Read, cdpio.ReadParams{Handle: handle})
		if body = append(body, read.Data...); err != nil || read.EOF {
			return body, err
		}
	}
	return nil, fmt.Errorf("the file would be over %d MiB: ask for less", largestFile>>20)
}
