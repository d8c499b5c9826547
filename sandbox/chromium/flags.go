package chromium

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Options say how to start a browser.
type Options struct {
	Path      string
	Headed    bool
	NoSandbox bool
	// Proxy is the host and port that every connection goes through.
	Proxy string
	// HeapMiB bounds the script heap of each page.
	HeapMiB int
	// Flags come after the usual ones.
	Flags []string
}

// quietFlags stop all that the browser would do of its own accord.
var quietFlags = []string{
	"--no-first-run", "--no-default-browser-check", "--disable-default-apps", "--disable-search-engine-choice-screen",
	"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-domain-reliability",
	"--disable-component-extensions-with-background-pages", "--disable-client-side-phishing-detection",
	"--disable-breakpad", "--disable-crash-reporter", "--metrics-recording-only", "--disable-field-trial-config",
	"--password-store=basic", "--use-mock-keychain", "--mute-audio",
}

// drivenFlags suit a browser that a program drives.
var drivenFlags = []string{
	"--remote-debugging-pipe", "--enable-automation",
	"--site-per-process",       // the headless shell would otherwise put every site of a tab in one process
	"--allow-pre-commit-input", // input that comes before a page's first paint is not dropped
	"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
	"--disable-back-forward-cache", "--disable-hang-monitor", "--disable-popup-blocking", "--disable-prompt-on-repost",
	"--disable-smooth-scrolling", "--force-color-profile=srgb",
	// The first saves a process and a hop for each request; the second saves each screenshot a frame.
	"--enable-features=NetworkServiceInProcess2,CDPScreenshotNewSurface",
}

var disabledFeatures = []string{
	// These reach the network unasked, or load a page that no tab has gone to.
	"AutofillServerCommunication", "MediaRouter", "DialMediaRouteProvider", "NetworkTimeServiceQuerying", "OptimizationHints",
	"Translate", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "Prerender2", "PreconnectToSearch",
	"SpareRendererForSitePerProcess", // an idle process for each browser, and a launch during each first page
	// These make a page wait for its next frame, or cost a new frame host for each document.
	"DeferRendererTasksAfterInput", "PaintHolding", "RenderDocument", "BackForwardCache",
	// These put off a script that has come, while the page looks idle.
	"ConsumeCodeCacheOffThread", "LowPriorityAsyncScriptExecution",
}

// preferences make the full browser download a PDF, as the shell does, and keep it from preloading and from prompts.
const preferences = `{"plugins":{"always_open_pdf_externally":true},"net":{"network_prediction_options":2},` +
	`"webrtc":{"ip_handling_policy":"disable_non_proxied_udp"},"credentials_enable_service":false,` +
	`"autofill":{"profile_enabled":false,"credit_card_enabled":false},"safebrowsing":{"enabled":false}}`

func (o Options) arguments(dir string) []string {
	args := slices.Concat(quietFlags, drivenFlags, []string{
		"--user-data-dir=" + filepath.Join(dir, profileFolder),
		"--disable-features=" + strings.Join(disabledFeatures, ","),
		"--js-flags=--max-old-space-size=" + strconv.Itoa(o.HeapMiB),
		// Loopback, QUIC and WebRTC's UDP would each go round the proxy.
		"--proxy-server=http://" + o.Proxy, "--proxy-bypass-list=<-loopback>", "--disable-quic",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp", "--webrtc-ip-handling-policy=disable_non_proxied_udp",
	})
	if !o.Headed {
		args = append(args, "--headless", "--hide-scrollbars", "--disable-gpu",
			// With no mouse attached, pages would be told that nothing can hover.
			"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4")
	}
	if o.NoSandbox {
		args = append(args, "--no-sandbox")
	}
	if IsShell(o.Path) {
		// The profile stays in memory, which spares making, syncing and removing its databases. The full browser would
		// also refuse extensions and third parties' cookies.
		args = append(args, "--incognito")
	}
	if o.drawsInProcess() {
		args = append(args, "--in-process-gpu", "--no-unsandboxed-zygote")
	}
	if !sharedMemoryIsRoomy() {
		args = append(args, "--disable-dev-shm-usage")
	}
	return append(append(args, o.Flags...), "about:blank")
}

// drawsInProcess reports whether the browser does without a graphics process. With no sandbox that is no barrier, and it
// costs two processes.
func (o Options) drawsInProcess() bool { return o.NoSandbox && IsShell(o.Path) }

// sharedMemoryIsRoomy reports whether /dev/shm can take another browser's pictures. Containers give it 64 MB, and a
// page crashes when it is full. The other place for them is the browser's folder, where each costs far more to make.
func sharedMemoryIsRoomy() bool {
	const path, roomy = "/dev/shm", 2 << 30
	var shm unix.Statfs_t
	return unix.Access(path, unix.W_OK) == nil && unix.Statfs(path, &shm) == nil && shm.Bavail*uint64(shm.Bsize) >= roomy
}

// environment holds nothing of the service's own, which has its keys, but the way to its display and fonts.
func (o Options) environment(dir string) []string {
	env := []string{"PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8", "HOME=" + dir, "TMPDIR=" + dir}
	if o.drawsInProcess() {
		// The graphics thread sets this for a moment as it starts. Adding a variable moves the environment, which now and
		// then crashes another thread that is reading it. Replacing one does not.
		env = append(env, "VK_ICD_FILENAMES=none")
	}
	passed := []string{"FONTCONFIG_FILE", "FONTCONFIG_PATH"}
	if o.Headed {
		passed = append(passed, "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "XAUTHORITY")
		if home, err := os.UserHomeDir(); err == nil {
			env = append(env, "XAUTHORITY="+filepath.Join(home, ".Xauthority")) // X's default, which a later entry replaces
		}
	}
	for _, name := range passed {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}
