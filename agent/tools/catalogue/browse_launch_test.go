package catalogue_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/agent/tools/toolstest"
	"porthole/sandbox/chromium"
	"porthole/sandbox/sandboxtest"
)

func TestLaunchAndRefs(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{"/": `<title>Home</title>`, "/two": `<title>Two</title>`})
	s.Eval("document.cookie = 'first=1'")
	assert.Contains(t, s.Fail("browser-launch", toolstest.Args{"flags": "--no-proxy-server"}), "not allowed")
	assert.Contains(t, s.Do("browser-launch", toolstest.Args{
		"url": site.URL, "name": "oslo", "locale": "nb-NO", "colorScheme": "dark", "flags": "--force-prefers-reduced-motion",
		"geolocation": toolstest.Args{"latitude": 59.9, "longitude": 10.7},
	}), "sessionRef is 2")
	assert.Equal(t, ",nb-NO,true,true", s.Eval(`[document.cookie, navigator.language, ...['color-scheme: dark', 'reduced-motion'].map(q => matchMedia('(prefers-' + q + ')').matches)]`))
	assert.Equal(t, "59.9", s.Eval("new Promise((got, failed) => navigator.geolocation.getCurrentPosition(p => got(p.coords.latitude), e => failed(new Error(e.message))))"))

	assert.Contains(t, s.Do("browser-cookies", toolstest.Args{"sessionRef": 1}), "first=1")
	s.Do("browser-tabs", toolstest.Args{"action": "create", "url": site.URL + "/two", "session_ref": "oslo"})
	assert.Contains(t, s.Do("browser-evaluate", toolstest.Args{"expression": "document.title + navigator.language", "tabRef": "tab-1"}), "Homenb-NO")
	assert.Contains(t, s.Do("browser-tabs", toolstest.Args{"action": "close", "tabRef": 2}), "Closed tab 2")
	assert.Contains(t, s.Fail("browser-snapshot", toolstest.Args{"tabRef": 2}), "an open tab")
	assert.Contains(t, s.Fail("browser-snapshot", toolstest.Args{"sessionRef": "bergen"}), `browser 2 ("oslo")`)
	assert.Contains(t, s.Fail("browser-disconnect", nil), "no browser is attached")
	s.Do("browser-close", toolstest.Args{"sessionRef": 2})
	assert.Equal(t, "first=1", s.Eval("document.cookie"))
}

// runningChrome starts a browser of somebody else's on a page, and returns its DevTools address and a way to end it.
func runningChrome(t *testing.T, page string) (address *url.URL, kill func()) {
	path, err := chromium.Find("", false)
	require.NoError(t, err)
	profile, err := os.MkdirTemp("", "chrome") // not t.TempDir, which fails if a dying helper still writes there
	require.NoError(t, err)
	cmd := exec.Command(path, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--disable-component-update",
		"--remote-debugging-port=0", "--user-data-dir="+profile, page)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	printed, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	kill = sync.OnceFunc(func() {
		_, _, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), cmd.Wait(), os.RemoveAll(profile)
	})
	t.Cleanup(kill)
	for lines := bufio.NewScanner(printed); address == nil && lines.Scan(); {
		if announced, ok := strings.CutPrefix(lines.Text(), "DevTools listening on "); ok {
			address, _ = url.Parse(announced)
		}
	}
	require.NotNil(t, address)
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	return address, kill
}

func TestConnectRemoteAndDisconnect(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{
		"/":       `<p>our own`,
		"/theirs": `<p>their page</p><input>`,
		"/other-protocol": func(w http.ResponseWriter, r *http.Request) {
			if conn, err := websocket.Accept(w, r, nil); err == nil {
				defer conn.Close(websocket.StatusNormalClosure, "")
				_, _, _ = conn.Read(r.Context())
				_ = conn.Write(r.Context(), websocket.MessageText, []byte(`{"id": 1, "error": {"error": {"message": "unknown guid"}}}`))
			}
		},
	}, withHiddenValue)
	address, kill := runningChrome(t, site.URL+"/theirs")

	s.Do("browser-connect", toolstest.Args{"host": address.Hostname(), "port": address.Port()})
	s.Do("browser-wait", toolstest.Args{"text": "their page", "timeout": 60})
	assert.Contains(t, s.Fail("browser-interact", toolstest.Args{"action": "fill", "target": "input", "value": "{{KEY}}"}), "gets no secrets")
	assert.Contains(t, s.Fail("browser-storage", toolstest.Args{"action": "set", "key": "k", "value": "{{KEY}}"}), "gets no secrets")
	s.Do("browser-interact", toolstest.Args{"action": "fill", "target": "input", "value": "left behind"})
	s.Do("browser-disconnect", nil)
	assert.Contains(t, s.Page(), "our own")

	assert.Contains(t, s.Do("browser-remote", toolstest.Args{"url": address.String()}), "/theirs")
	assert.Contains(t, s.Page(), "left behind")
	attached := s.Current()
	kill()
	<-attached.Done()
	require.Eventually(t, func() bool { return len(s.Browsers()) == 1 }, time.Minute, time.Millisecond)
	assert.Contains(t, s.Fail("browser-snapshot", nil), "browser 3 has gone")
	assert.Contains(t, s.Do("browser-snapshot", nil), "our own")

	assert.Contains(t, s.Fail("browser-remote", toolstest.Args{"url": "ws" + site.URL[4:] + "/other-protocol"}), "Playwright")
}

func TestCrawl(t *testing.T) {
	var images atomic.Int32
	s, site := openSite(t, sandboxtest.Pages{
		"/":     `<a href=/p/1>1</a><a href="/p/1#top">again</a><a href=/p/2>2</a><a href=/gone>3</a><a href="{{other}}/p/9">far</a><script>document.cookie = 'sid=abc'</script>`,
		"/dot":  func(http.ResponseWriter, *http.Request) { images.Add(1) },
		"/gone": serveText("application/zip", "PK"),
		"/p/{n}": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `<html><title>Page %s</title>%s mobile=%t <img src=/dot><a href=/p/%[1]s0>deeper</a><script>confirm('Stay?')</script>`,
				r.PathValue("n"), r.Header.Get("Cookie"), strings.Contains(r.UserAgent(), "Mobile"))
		},
	})
	s.Eval("document.cookie = 'login=kim'")
	said := s.Do("browser-crawl", toolstest.Args{"depth": 2, "maxPages": 5, "block": "image", "devices": "desktop, mobile"})
	assert.Contains(t, said, "Read 4 pages; 1 failed; 1 more were beyond maxPages")
	assert.Regexp(t, `/p/1 → 200 "Page 1": .*login=kim.* mobile=true`, said)
	assert.Regexp(t, `/p/2 → 200 "Page 2": .* mobile=false`, said)
	assert.Contains(t, said, "/gone failed: it is a file")
	assert.Zero(t, images.Load())
	var pages []struct {
		URL   string
		Depth int
	}
	require.NoError(t, json.Unmarshal(s.Files.Get("crawl.json"), &pages))
	assert.Equal(t, site.URL+"/p/10", pages[4].URL)
	assert.Equal(t, 2, pages[4].Depth)
	assert.Contains(t, s.Do("browser-tabs", nil), "tab 1")
	assert.Len(t, s.Current().Tabs(), 1)
}

func TestExtensions(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/extensions")))
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<p>a page</p>`})
	s := toolstest.New(t, func(config *tools.Config) { config.ExtensionsDir = dir })
	assert.Contains(t, s.Fail("extension-open", nil), "extension-launch")
	assert.Contains(t, s.Fail("extension-launch", toolstest.Args{"name": "../notes"}), `["notes"]`)

	assert.Contains(t, s.Do("extension-launch", toolstest.Args{"name": "notes", "url": site.URL}), `"Notes" 1.0`)
	assert.Contains(t, s.Page(), "Notes was here")
	s.Do("extension-open", toolstest.Args{"page": "options"})
	assert.Contains(t, s.Page(), "Options of Notes")
	assert.Contains(t, s.Do("extension-open", toolstest.Args{"page": "side panel"}), "popup.html?panel")
	s.Do("extension-open", nil)
	assert.Contains(t, s.Page(), `button "Add a note"`)

	s.Do("extension-storage", toolstest.Args{"action": "set", "key": "notes", "value": []string{"milk"}})
	assert.Contains(t, s.Do("extension-background", toolstest.Args{"expression": "edition + (await chrome.storage.local.get()).notes[0]"}), "firstmilk")

	require.NoError(t, os.WriteFile(filepath.Join(dir, "notes", "worker.js"), []byte(`globalThis.edition = "second"`), 0o600))
	s.Do("extension-reload", nil)
	assert.Contains(t, s.Do("extension-background", toolstest.Args{"expression": "edition"}), "second")
	assert.Contains(t, s.Do("extension-storage", nil), `{"notes":["milk"]}`)
	assert.Contains(t, s.Do("extension-storage", toolstest.Args{"action": "remove", "key": "notes"}), "{}")
	assert.Contains(t, s.Fail("browser-navigate", toolstest.Args{"url": "chrome://version"}), "only http")
}
