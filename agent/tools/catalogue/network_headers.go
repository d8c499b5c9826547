package catalogue

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"golang.org/x/net/http/httpguts"

	"porthole/agent/tools"
)

// headerArgs are HTTP headers that a caller gives.
type headerArgs map[string]string

// connectionHeaders say where a request goes and how it is framed, which is not the caller's to say.
var connectionHeaders = []string{"connection", "content-length", "cookie2", "host", "keep-alive", "set-cookie", "te", "trailer", "transfer-encoding", "upgrade"}

// check refuses what would not stay one header.
func (h headerArgs) check(ofRequest bool) error {
	for name, value := range h {
		lower := strings.ToLower(name)
		switch {
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return tools.BadArguments("the header %.80q needs a name without spaces and a value of one line", name)
		case ofRequest && (slices.Contains(connectionHeaders, lower) || strings.HasPrefix(lower, "proxy-")):
			return tools.BadArguments("the header %s belongs to the connection and cannot be set", name)
		}
	}
	return nil
}

func headersOf(request *network.Request) http.Header {
	headers := http.Header{}
	for name, value := range request.Headers {
		headers.Set(name, fmt.Sprint(value))
	}
	return headers
}

func headerEntries(headers http.Header) (entries []*fetch.HeaderEntry) {
	for name, values := range headers {
		for _, value := range values {
			entries = append(entries, &fetch.HeaderEntry{Name: name, Value: value})
		}
	}
	return entries
}

// contentTypeOf names the type of a body that came without one, by what it is wanted for or else by its form.
func contentTypeOf(body string, use network.ResourceType) string {
	switch {
	case use == network.ResourceTypeScript:
		return "text/javascript; charset=utf-8"
	case use == network.ResourceTypeStylesheet:
		return "text/css; charset=utf-8"
	case json.Valid([]byte(body)):
		return "application/json"
	case use == network.ResourceTypeDocument:
		return "text/html; charset=utf-8"
	}
	return "text/plain; charset=utf-8"
}
