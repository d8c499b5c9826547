package secret

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/internal/loose"
)

// rfcSeed is the SHA-1 seed of RFC 6238's test vectors.
const rfcSeed = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"

var shop = []string{"shop.example"}

func TestSecretAsRequestsSendIt(t *testing.T) {
	var got map[string]Secret
	require.NoError(t, loose.Decode([]byte(`{"A": " two words ", "PIN": 1234, "B": {"Value": "v", "domains": "a.test, b.test"}, "C": {"ref": "kept"}}`), &got))
	assert.Equal(t, map[string]Secret{
		"A": {Value: " two words "}, "PIN": {Value: "1234"}, "B": {Value: "v", Domains: []string{"a.test", "b.test"}}, "C": {Ref: "kept"},
	}, got)
	assert.ErrorContains(t, loose.Decode([]byte(`{"A": {"value": "v", "domain": "a.test"}}`), &got), "domains")
}

func TestNewVaultRefuses(t *testing.T) {
	for reason, s := range map[string]Secret{
		"where it may be typed": {Value: "hunter2"},
		"exactly one":           {Value: "hunter2", TOTP: rfcSeed, Domains: shop},
		"keeps no secret":       {Ref: "kept", Domains: shop},
		"base32":                {TOTP: "hunter1!", Domains: shop},
		"otpauth":               {TOTP: "otpauth://hotp/a?secret=" + rfcSeed, Domains: shop},
		"longer than 8 KiB":     {Value: strings.Repeat("hunter2", 2000), Domains: shop},
		"64 KiB in all":         {Value: strings.Repeat("hunter2", 1<<20), Domains: shop},
		"not a domain":          {Value: "hunter2", Domains: []string{"*"}},
	} {
		_, err := NewVault(map[string]Secret{"PW": s})
		require.ErrorContains(t, err, reason)
		assert.NotContains(t, err.Error(), "hunter")
	}
	_, err := NewVault(map[string]Secret{"a}}b": {Value: "v", Domains: shop}})
	assert.ErrorContains(t, err, "a name begins")
}

func TestExpand(t *testing.T) {
	v, err := NewVault(map[string]Secret{"USER": {Value: "{{PW}}", Domains: shop}, "PW": {Value: "hunter2", Domains: shop}})
	require.NoError(t, err)

	got, err := v.Expand("{{USER}}:{{ PW }} {{1 + 1}}", "https://login.shop.example")
	require.NoError(t, err)
	assert.Equal(t, "{{PW}}:hunter2 {{1 + 1}}", got)

	for _, frame := range []string{"https://ads.example/", "https://shop.example@ads.example/", "about:blank", "null", ""} {
		got, err = v.Expand("{{PW}}", frame)
		assert.ErrorContains(t, err, "may be typed only on shop.example", frame)
		assert.Empty(t, got)
	}
	_, err = v.Expand("{{PW}} {{PASS}}", "https://shop.example/")
	assert.EqualError(t, err, "{{PASS}} is not a secret; there are {{PW}}, {{USER}}")
	_, err = (*Vault)(nil).Expand("{{PW}}", "https://shop.example/")
	assert.ErrorContains(t, err, "this run has none")
}

func TestTOTP(t *testing.T) {
	for seed, want := range map[string]string{
		rfcSeed: "287082",
		"gezd gnbv gy3t qojq gezd gnbv gy3t qojq":                                                                    "287082",
		"otpauth://totp/Shop:kim?digits=8&secret=" + rfcSeed:                                                         "94287082",
		"otpauth://totp/a?digits=8&algorithm=SHA256&secret=GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQGEZA====": "46119246",
	} {
		g, err := newGenerator(seed)
		require.NoError(t, err, seed)
		code, err := g.code(time.Unix(59, 0))
		require.NoError(t, err)
		assert.Equal(t, want, code, seed)
	}

	v, err := NewVault(map[string]Secret{"OTP": {TOTP: rfcSeed, Domains: shop}})
	require.NoError(t, err)
	code, err := v.Expand("{{OTP}}", "https://shop.example/")
	require.NoError(t, err)
	assert.Regexp(t, `^\d{6}$`, code)
	assert.Equal(t, "{{OTP}} {{OTP}}", v.Redact(code+" "+rfcSeed))
}
