package sandbox

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAddressesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"example.com/a?b=c:d\r\n": "https://example.com/a?b=c:d",
		"example.com:8443":        "https://example.com:8443",
		"//example.com":           "https://example.com",
		"localhost:3000/a":        "http://localhost:3000/a",
		"intranet/wiki":           "http://intranet/wiki",
		"Shop.LOCALHOST":          "http://Shop.LOCALHOST",
		"kim@example.com":         "kim@example.com",
		"example.com/@kim":        "https://example.com/@kim",
		"[::1]:3000":              "http://[::1]:3000",
		"HTTP://example.com":      "HTTP://example.com",
		"javascript:alert(1)":     "javascript:alert(1)",
	} {
		assert.Equal(t, want, WithScheme(typed))
	}
	for typed, want := range map[string]string{
		"Example.com/login": "https://example.com", "http://example.com:80": "http://example.com",
		"https://bücher.example:8443/": "https://xn--bcher-kva.example:8443", "ftp://example.com": "", "": "",
	} {
		assert.Equal(t, want, originOf(typed))
	}
}
