package guard

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDomainsAsPeopleTypeThem(t *testing.T) {
	for typed, canonical := range map[string]string{
		"https://Example.com/":      "example.com",
		"*.example.com":             "example.com",
		"https://*.example.com/*":   "example.com",
		".example.com.":             "example.com",
		"example.com/login?next=a":  "example.com",
		"http://localhost:3000/app": "localhost:3000",
		"BÜCHER.example":            "xn--bcher-kva.example",
		"faß.de":                    "xn--fa-hia.de",
		"my_host.internal":          "my_host.internal",
		"[::1]:8080":                "[::1]:8080",
		"127.1":                     "127.0.0.1",
	} {
		d, err := ParseDomains([]string{" " + typed + " ", ""})
		require.NoError(t, err, typed)
		assert.Equal(t, canonical, d.String())
	}
	for _, typed := range []string{"*", "example.*", "a b.com", "https://", "example.com:web", "a..b"} {
		_, err := ParseDomains([]string{typed})
		assert.ErrorContains(t, err, "is not a domain", typed)
	}
}

func TestDomainsCheck(t *testing.T) {
	d, err := ParseDomains([]string{"example.com", "bücher.example", "localhost:3000", "127.0.0.2"})
	require.NoError(t, err)
	for _, allowed := range []string{
		"https://example.com", "HTTP://Shop.Example.COM.:8080/100%", "https://user:pw@example.com/", "https://xn--bcher-kva.example/",
		"https://www.bücher.example/", "http://localhost:3000/", "http://2130706434/",
	} {
		assert.NoError(t, d.Check(allowed), allowed)
	}
	for _, refused := range []string{
		"https://example.com@evil.test/", "https://example.com:pw@evil.test/", `https://evil.test\@example.com/`, "https://evil.test#@example.com",
		"https://example.com.evil.test/", "https://notexample.com/", "https://evil.test/?https://example.com", "https://bucher.example/",
		"https://еxample.com/", "http://localhost:3001/", "http://localhost/", "http://1.127.0.0.2/", "http:evil.test/://example.com", "http", "",
		"file://example.com/etc/passwd", "data:text/html,example.com", "chrome://version", "view-source:https://example.com", "javascript://example.com",
	} {
		assert.ErrorAs(t, d.Check(refused), new(*Refusal), refused)
	}
	assert.ErrorContains(t, d.Check("https://evil.test/a"), "evil.test is blocked: it is not in allowed_domains (example.com, ")
	assert.True(t, d.Has("WWW.example.com"))
	assert.False(t, d.Has("localhost:1"))
}

func TestNoDomainsLimitOnlyTheScheme(t *testing.T) {
	assert.NoError(t, Domains{}.Check("https://anything.test/"))
	assert.ErrorContains(t, Domains{}.Check("file:///etc/passwd"), "only http and https")
	assert.False(t, Domains{}.Has("anything.test"))
}

func FuzzDomains(f *testing.F) {
	for _, seed := range []string{"https://example.com/", "https://example.com@evil.test", `http://evil.test\.example.com`, "http://a.example.com:80?@b", "http://example。com"} {
		f.Add(seed)
	}
	d, err := ParseDomains([]string{"example.com"})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, rawURL string) {
		_, _ = ParseDomains([]string{rawURL})
		u, err := url.Parse(rawURL)
		if d.Check(rawURL) != nil || err != nil {
			return
		}
		host, err := canonicalHost(u.Hostname())
		require.NoError(t, err)
		require.True(t, strings.HasSuffix("."+host, ".example.com"), "net/url would go to %q", host)
	})
}
