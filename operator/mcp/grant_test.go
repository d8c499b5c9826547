package mcp

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatAGrantCovers(t *testing.T) {
	for typed, hosts := range map[string]struct{ covered, not []string }{
		"loopback": {
			[]string{"localhost", "app.localhost", "127.0.0.1", "127.8.9.1", "::1"},
			[]string{"localhost.example.com", "notlocalhost", "10.0.0.1", "127.0.0.1.example.com", "loopback", "about:blank", "*", ""},
		},
		"https://Example.com/cart": {[]string{"example.com", "www.example.com"}, []string{"notexample.com", "example.com.test", "*"}},
		"bücher.example:8443":      {[]string{"xn--bcher-kva.example"}, []string{"bucher.example"}},
		"[2001:db8::1]":            {[]string{"2001:db8::1"}, []string{"2001:db8::2"}},
		"*":                        {[]string{"example.com", "*"}, nil},
	} {
		grants, err := ParseGrants([]string{typed, ""})
		require.NoError(t, err)
		require.Len(t, grants, 1)
		for _, host := range slices.Concat(hosts.covered, hosts.not) {
			assert.Equal(t, slices.Contains(hosts.covered, host), grants[0].covers("any", host), "%s over %s", typed, host)
		}
	}
	asked := Grant{Host: "example.com", Client: "one"}
	assert.True(t, asked.covers("one", "example.com"))
	assert.False(t, asked.covers("other", "example.com"))
	assert.False(t, asked.covers("one", "www.example.com"))
}
