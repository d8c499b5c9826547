package request

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustParse(t *testing.T, body string) *Request {
	t.Helper()
	r, err := Parse([]byte(body))
	require.NoError(t, err)
	return r
}

func TestDefaults(t *testing.T) {
	r := mustParse(t, `{"task": "x", "max_steps": "", "timeout": null, "llm_temperature": ""}`)
	assert.Equal(t, 100, r.MaxSteps)
	assert.Equal(t, 10*time.Minute, r.Timeout.Duration())
	assert.Equal(t, 0.5, *r.Temperature)
	assert.True(t, *r.EnableRecording && *r.SaveProfile)

	r = mustParse(t, `{"task": "x", "llm_temperature": 0, "enable_recording": "false"}`)
	assert.Zero(t, *r.Temperature)
	assert.False(t, *r.EnableRecording)
}

func TestEverySpellingIsTheSameRequest(t *testing.T) {
	const clean = `{"task": "Buy\nmilk", "max_steps": 25, "timeout": 120, "use_vision": true, "api_key": "k",
		"allowed_domains": ["a.com", "b.com"], "metadata": {"n": 1}, "files": [{"name": "a.txt", "content_base64": "Pz8+Pw=="}]}`
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	form, err := FormJSON(url.Values{
		"task": {"Buy\r\nmilk"}, "max-steps": {"25"}, "timeout": {"2m"}, "use_vision": {"on"}, "api_key": {"k"}, "model": {""},
		"allowed_domains[]": {"a.com", "b.com"}, "metadata": {`{"n": 1}`},
		"files[name]": {"a.txt"}, "files.content_base64": {"Pz8-Pw"},
	})
	require.NoError(t, err)

	for name, body := range map[string]string{
		"a mark and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          string(wide),
		"a form":          string(form),
		"a form builder": `{"Prompt": " Buy\r\nmilk\r\n", "maxSteps": "25", "TIMEOUT": "2m", "use-vision": "true", "apiKey": "k\n",
			"allowedDomains": "a.com,\r\nb.com", "metadata": "{\"n\": 1}", "tools": "", "secrets": null, "copilotModel": {}, "start_url": " ",
			"files": "[{\"name\": \"C:\\\\fakepath\\\\a.txt\", \"contentBase64\": \"data:text/plain;base64,Pz8+\\nPw==\"}]"}`,
	} {
		assert.Equal(t, mustParse(t, clean), mustParse(t, body), name)
	}
}

func TestRefusals(t *testing.T) {
	with := func(members string) string { return `{"task": "x", ` + members + `}` }
	repeat := strings.Repeat
	for _, c := range []struct {
		body         string
		status       int
		field, words string
	}{
		{`{"task": "x"`, 400, "", "not valid JSON"},
		{`["x"]`, 400, "", "object"},
		{"{\"task\": \"M\xfcller\"}", 400, "", "UTF-8"},
		{``, 400, "task", "required"},
		{`{"task": " \r\n"}`, 400, "task", "required"},
		{with(`"prompt": "y"`), 400, "task", "twice"},
		{with(`"max_step": 3`), 400, "max_step", `"max_steps"`},
		{with(`"max_steps": 0`), 400, "max_steps", "1 to 500"},
		{with(`"timeout": 4`), 400, "timeout", "5 to 86400"},
		{with(`"approve_writes": "always"`), 400, "approve_writes", "never, host, each"},
		{with(`"api_key": "a\r\nX-Header: b"`), 400, "api_key", "one line"},
		{with(`"thread_id": "` + repeat("a", MaxName+1) + `"`), 400, "thread_id", "255"},
		{with(`"start_url": "file:///etc/hosts"`), 400, "start_url", "http"},
		{with(`"start_url": "javascript:alert(1)"`), 400, "start_url", "http"},
		{with(`"start_url": "mailto:kim@example.com"`), 400, "start_url", "http"},
		{with(`"start_url": "kim@example.com"`), 400, "start_url", "http"},
		{with(`"webhook_url": "example.com/hook"`), 400, "webhook_url", "http"},
		{with(`"webhook_events": "question"`), 400, "webhook_events", "webhook_url"},
		{with(`"browser": {"viewport": "wide"}`), 400, "browser.viewport", "1280x800"},
		{with(`"allowed_domains": "not a domain"`), 400, "allowed_domains", "example.com"},
		{`{"task": "Sign in at https://example.com", "secrets": {"PIN": "1234"}}`, 400, "secrets", "domains"},
		{with(`"secrets": {"CODE": {"totp": "!", "domains": "a.com"}}`), 400, "secrets", "CODE"},
		{with(`"files": [{"name": "a", "content_base64": "*"}]`), 400, "files[0].content_base64", "base64"},
		{with(`"files": [{"name": "a", "content_base64": "="}]`), 400, "files[0].content_base64", "empty"},
		{with(`"files": [{"name": "..", "content_base64": "YQ"}]`), 400, "files[0].name", "name of a file"},
		{with(`"files": [{"name": "a", "content_base64": "YQ"}, {"name": "b/a", "content_base64": "YQ"}]`), 400, "files[1].name", "two files"},

		{`{"task": "` + repeat("é", MaxTask+1) + `"}`, 413, "task", "100000"},
		{repeat(" ", MaxBody+1), 413, "", "32 MiB"},
		{with(`"tools": [` + repeat("0,", MaxValues) + `0]`), 413, "", "values"},
		{with(`"tools": "` + repeat("a,", MaxItems+1) + `"`), 413, "tools", "1000"},
		{with(`"tools": [` + repeat("0,", MaxItems) + `0]`), 413, "tools", "1000"},
		{with(`"webhook_events": "[` + repeat("null,", MaxItems) + `0]"`), 413, "webhook_events", "1000"},
		{with(`"browser": {` + repeat(`"a": 0,`, MaxItems) + `"a": 0}`), 413, "browser", "1000"},
		{with(`"secrets": {"A": {"value": "hunter22", "domains": "` + repeat("a,", MaxItems+1) + `"}}`), 413, "secrets.A.domains", "1000"},
		{with(repeat(`"a": 0,`, MaxItems) + `"a": 0`), 413, "", "1000"},
		{with(`"files": [` + repeat(`{"name": "a", "content_base64": "YQ"},`, MaxFiles) + `{"name": "a", "content_base64": "YQ"}]`), 413, "files", "100"},
		{with(`"metadata": "` + repeat("a", MaxMetadata) + `"`), 413, "metadata", "bytes"},
		{with(`"metadata": ` + repeat("[", MaxNesting+1) + repeat("]", MaxNesting+1)), 413, "metadata", "levels"},
		{with(`"metadata": ` + repeat("[", 1<<20)), 400, "", "depth"},
		{with(`"output_schema": {"title": "` + repeat("a", MaxSchema) + `"}`), 413, "output_schema", "bytes"},
		{with(`"output_schema": ` + repeat(`{"not":`, MaxNesting) + "{}" + repeat("}", MaxNesting)), 413, "output_schema", "levels"},
	} {
		name := fmt.Sprintf("%.70s", c.body)
		_, err := Parse([]byte(c.body))
		var refusal *Refusal
		if assert.ErrorAs(t, err, &refusal, name) {
			assert.Equal(t, c.status, refusal.Status, name)
			assert.Equal(t, c.field, refusal.Field, name)
			assert.Contains(t, refusal.Message, c.words, name)
		}
	}
	assert.Len(t, mustParse(t, with(`"tools": "`+repeat(`a, \r\n`, MaxItems)+`"`)).Tools, MaxItems)
	assert.Len(t, mustParse(t, with(`"tools": [`+repeat("0,", MaxItems-1)+`0]`)).Tools, MaxItems)
	mustParse(t, with(`"metadata": [`+repeat("0,", 2*MaxItems)+`0]`))
	mustParse(t, `{"task": "`+repeat("é", MaxTask)+`", "metadata": `+repeat("[", MaxNesting)+repeat("]", MaxNesting)+`}`)
}

func TestStartURL(t *testing.T) {
	for task, want := range map[string]string{
		"Open https://a.com/x.":                                 "https://a.com/x",
		"Is it on https://a.com/x?q=1&r=2?":                     "https://a.com/x?q=1&r=2",
		"At http://127.0.0.1:8080, buy milk":                    "http://127.0.0.1:8080",
		"At http://127.0.0.1:8080: buy milk":                    "http://127.0.0.1:8080",
		"At https://a.com,buy milk":                             "https://a.com",
		"At http://[::1]:8080/x!":                               "http://[::1]:8080/x",
		"The shop (https://a.com/x) has it":                     "https://a.com/x",
		"Read (https://en.wikipedia.org/wiki/Go_(game)).":       "https://en.wikipedia.org/wiki/Go_(game)",
		`Open "https://a.com/x", or 'https://a.com/x'`:          "https://a.com/x",
		"Open “https://a.com/x” and «https://a.com/x/»":         "https://a.com/x/",
		"Open <https://a.com/x>, `https://a.com/x`":             "https://a.com/x",
		"Open <https://a.com/x|the shop>":                       "https://a.com/x",
		"Open **https://a.com/x**…":                             "https://a.com/x",
		"Open [https://a.com/x](https://a.com/x)":               "https://a.com/x",
		"Open HTTPS://A.com/X\u00a0now":                         "HTTPS://A.com/X",
		"Open www.a.com; buy milk":                              "https://www.a.com",
		"打开https://a.com然后购买":                                   "https://a.com",
		"打开https://zh.wikipedia.org/wiki/北京，然后总结。":              "https://zh.wikipedia.org/wiki/北京",
		"Open https://a.com/login?next=https://a.com/x":         "https://a.com/login?next=https://a.com/x",
		"Compare https://a.com and https://b.com":               "",
		"Compare https://a.com/x,https://b.com/x":               "",
		"Mail kim@www.a.com about report.pdf and node.js":       "",
		"Open https://a.com/{{CODE}}":                           "",
		"Addresses start with https://, or so say ftp://a.com/": "",
	} {
		body, _ := json.Marshal(Request{Task: task})
		assert.Equal(t, want, mustParse(t, string(body)).StartURL, task)
	}
	for members, want := range map[string]string{
		`"start_url": "b.com/x"`:        "https://b.com/x",
		`"start_url": "localhost:3000"`: "http://localhost:3000",
		`"start_url": "intranet/wiki"`:  "http://intranet/wiki",
		`"allowed_domains": "b.com"`:    "",
		`"continue_from": "an-old-run"`: "",
	} {
		assert.Equal(t, want, mustParse(t, `{"task": "Open https://a.com", `+members+`}`).StartURL, members)
	}
}

func TestSecretsTakeTheRequestsDomains(t *testing.T) {
	const secrets = `{"task": "x", "secrets": {"A": "hunter22", "B": {"value": "hunter33", "domains": "b.com"}}, "start_url": "https://s.com/in"`
	assert.Equal(t, []string{"s.com"}, mustParse(t, secrets+`}`).Secrets["A"].Domains)
	r := mustParse(t, secrets+`, "allowed_domains": "a.com"}`)
	assert.Equal(t, []string{"a.com"}, r.Secrets["A"].Domains)
	assert.Equal(t, []string{"b.com"}, r.Secrets["B"].Domains)
}

func TestAQueryTakesNoCredentials(t *testing.T) {
	for name, value := range map[string]string{
		"apiKey":         "hunter22",
		"webhook_secret": "hunter22",
		"secrets":        `{"A": {"value": "hunter22", "domains": "a.com"}}`,
		"browser.proxy":  "kim:hunter22@a.com:3128",
		"browser":        `{"http_auth": {"origin": "https://a.com", "username": "kim", "password": "hunter22"}}`,
		"copilotModel":   `{"model": "m", "copilot": {"modelProvider": {"providerName": "openai", "credentials": {"api_key": "hunter22"}}}}`,
		"base_url":       "https://kim:hunter22@a.com",
	} {
		_, err := FromQuery(url.Values{"task": {"x"}, name: {value}})
		require.ErrorContains(t, err, "POST", name)
		assert.NotContains(t, err.Error(), "hunter22")
	}
	_, err := FromQuery(url.Values{"task": {"x"}, "secrets.A.ref": {"kept"}})
	assert.NoError(t, err)
}

func TestFingerprint(t *testing.T) {
	of := func(members string) string {
		return mustParse(t, `{"task": "x", "allowed_domains": "a.com", `+members+`}`).Fingerprint()
	}
	first := of(`"metadata": {"a": 1, "b": 2}, "api_key": "k1", "secrets": {"A": "hunter22"}`)
	assert.Equal(t, first, of(`"metadata": {"b":2,"a":1}, "api_key": "k2", "secrets": {"A": "hunter33"}, "max_steps": 100, "webhook_url": "https://h.com"`))
	assert.NotEqual(t, first, of(`"metadata": {"a": 1, "b": 3}, "secrets": {"A": "hunter22"}`))
	assert.NotEqual(t, first, of(`"metadata": {"a": 1, "b": 2}, "secrets": {"B": "hunter22"}`))
}

// Whatever is sent is refused or understood, and what was understood means the same when it is sent on.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"task": "Open (https://a.com/x).", "maxSteps": "3", "timeout": "1m", "llm_temperature": 0, "metadata": {"a": [1]}}`,
		`{"prompt": "x", "secrets": {"A": "hunter22"}, "start_url": "a.com", "files": [{"name": "a", "content_base64": "YQ=="}]}`,
		`{"task": "x", "browser": {"viewport": "800x600", "proxy": "kim:pw@a.com:3128"}, "tools": "default,browser-pdf"}`,
		`{"task": "x", "copilotModel": {"model": "m", "copilot": {"modelProvider": {"providerName": "openai", "credentials": {"api_key": "k"}}}}}`,
		`{"task": "x\r\r\ny", "copilotModel": {"copilot": {"modelProvider": {"credentials": {}}}}}`,
		"\xff\xfe{\x00}\x00",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		r, err := Parse(body)
		if err != nil {
			var refusal *Refusal
			require.ErrorAs(t, err, &refusal)
			require.Contains(t, []int{400, 413}, refusal.Status)
			return
		}
		again, err := json.Marshal(r)
		require.NoError(t, err)
		require.Equal(t, r.Fingerprint(), mustParse(t, string(again)).Fingerprint())
	})
}
