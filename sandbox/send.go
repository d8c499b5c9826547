package sandbox

import (
	"crypto/tls"
	"net/http"
	"net/url"
)

// WhyFailed explains Chromium's code for a request that failed, by what the guard knows of it. It takes no lock of the browser.
func (b *Browser) WhyFailed(address, code string) error { return b.networkError(address, code) }

// Send makes one HTTP request the way that a tab's would go: within the allowed domains, through the guard and any
// upstream proxy, and with the credentials that the settings have for its origin. It adds no cookie and follows no redirect.
func (b *Browser) Send(request *http.Request, trustAnyCertificate bool) (*http.Response, error) {
	address := request.URL.String()
	if err := b.options.Domains.Check(address); err != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.report(TroubleDomain, err.Error())
		return nil, err
	}
	if auth := b.Settings().HTTPAuth; auth != nil && originOf(auth.Origin) == originOf(address) && request.Header.Get("Authorization") == "" {
		request.SetBasicAuth(auth.Username, auth.Password)
	}
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: trustAnyCertificate}}
	if b.Attached() {
		transport.DialContext = b.guard.DialContext
	} else {
		transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: b.proxy.Addr(), User: url.UserPassword(b.proxy.Credentials())})
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, b.networkError(address, err.Error())
	}
	return response, nil
}
