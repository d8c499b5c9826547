package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func vaultOf(t require.TestingT, value string, keys ...string) *Vault {
	v, err := NewVault(map[string]Secret{"PW": {Value: value, Domains: shop}}, keys...)
	require.NoError(t, err)
	return v
}

func TestRedactKnowsEachEcho(t *testing.T) {
	const value = `p@ss w/örd&<"'>\(😀)`
	v := vaultOf(t, value)
	quoted, _ := json.Marshal(value)
	for _, echo := range []string{
		value, url.QueryEscape(value), url.PathEscape(value), url.QueryEscape(url.QueryEscape(value)), strings.ToLower(url.QueryEscape(value)),
		html.EscapeString(value), strings.Trim(string(quoted), `"`), `p@ss w\/\u00f6rd&<\"'>\\(\ud83d\ude00)`,
		base64.StdEncoding.EncodeToString([]byte(value)), base64.RawURLEncoding.EncodeToString([]byte(value)),
		url.QueryEscape(base64.StdEncoding.EncodeToString([]byte(value))),
	} {
		assert.Equal(t, "a={{PW}}&b", v.Redact("a="+echo+"&b"), echo)
	}
}

func TestRedactFindsBase64AtAnyAlignment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringN(6, 30, -1).Draw(t, "value")
		around := rapid.StringN(0, 8, -1)
		encoding := rapid.SampledFrom([]*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding}).Draw(t, "encoding")
		encoded := encoding.EncodeToString([]byte(around.Draw(t, "before") + value + around.Draw(t, "after")))
		require.Contains(t, vaultOf(t, value).Redact(encoded), "{{PW}}")
	})
}

func TestShortSecretsDamageNothing(t *testing.T) {
	assert.Equal(t, `button "{{PW}} of 1234" @e123`, vaultOf(t, "123").Redact(`button "123 of 1234" @e123`))
	assert.Equal(t, `pin{{PW}} @e1234`, vaultOf(t, "1234").Redact(`pin1234 @e1234`))
	assert.Equal(t, `{{PW}}`, vaultOf(t, "PW").Redact(`{{PW}}`))
	assert.Equal(t, `{"true" : true, "a\"": ["{{PW}}", 1]}`, string(vaultOf(t, "true").RedactJSON([]byte(`{"true" : true, "a\"": ["tru\u0065", 1]}`))))
	assert.Equal(t, `{"cut": "{{PW}}`, string(vaultOf(t, "hunter2").RedactJSON([]byte(`{"cut": "hunter2`))))
}

func TestKeys(t *testing.T) {
	v := vaultOf(t, "hunter2", "sk-first-key", "", "ollama")
	var adding sync.WaitGroup
	for i := range 8 {
		adding.Go(func() {
			key := "sk-later-" + strconv.Itoa(i)
			v.Add(key)
			assert.Equal(t, "[redacted] [redacted] ollama", v.Redact("sk-first-key "+key+" ollama"))
		})
	}
	adding.Wait()

	var none *Vault
	none.Add("sk-first-key")
	assert.Equal(t, "sk-first-key", none.Redact("sk-first-key")+none.Stream().Flush())
}

func TestStreamHoldsBackOnlyWhatMayBeASecret(t *testing.T) {
	s := vaultOf(t, "hunter2").Stream()
	assert.Equal(t, []string{"it is ", "{{PW}}, ", "hunt"}, []string{s.Next("it is hun"), s.Next("ter2, hunt"), s.Flush()})
}

func checkRedaction(t require.TestingT, value, text string, pieceSize int) {
	v := vaultOf(t, value, "sk-some-key")
	redacted := v.Redact(text)
	stream, streamed := v.Stream(), ""
	for i := 0; i < len(text); i += pieceSize {
		streamed += stream.Next(text[i:min(i+pieceSize, len(text))])
	}
	require.Equal(t, redacted, streamed+stream.Flush())

	quoted, _ := json.Marshal(text)
	require.True(t, json.Valid(v.RedactJSON(fmt.Appendf(nil, `{%s: [%[1]s]}`, quoted))))
}

func TestRedactionProperties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[PWe12%&\\" é]{1,6}`).Draw(t, "value")
		parts := rapid.SliceOf(rapid.SampledFrom([]string{value, url.QueryEscape(value), value[:1], "{{PW}}", "sk-some-key", "@e12", "{", "x", "-"}))
		text := strings.Join(parts.Draw(t, "parts"), rapid.SampledFrom([]string{"", ","}).Draw(t, "between"))
		checkRedaction(t, value, text, rapid.IntRange(1, 9).Draw(t, "piece size"))

		v := vaultOf(t, value, "sk-some-key")
		once := v.Redact(text)
		require.Equal(t, once, v.Redact(once))
	})
}

func FuzzRedact(f *testing.F) {
	f.Add("hunter2", "a hunter2 aHVudGVyMg== %68unter2")
	f.Add("a{", "a{{PW}} a{")
	f.Add(`\\\\`, `\\\\\\\\\"`)
	f.Fuzz(func(t *testing.T, value, text string) {
		if value != "" {
			checkRedaction(t, value, text, 3)
		}
	})
}

func TestANumberInDataIsRedacted(t *testing.T) {
	vault, err := NewVault(map[string]Secret{"PIN": {Value: "482913", Domains: []string{"bank.example"}}})
	require.NoError(t, err)
	assert.JSONEq(t, `{"pin": "{{PIN}}", "others": [-1.5e3, true, "{{PIN}}"]}`, string(vault.RedactData([]byte(`{"pin": 482913, "others": [-1.5e3, true, "482913"]}`))))
	assert.Equal(t, `"{{PIN}}"`, string(vault.RedactData([]byte(`482913`))))
}
