package sandbox

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"porthole/sandbox/chromium"
)

// variant is how one browser differs from those that a Pool starts ahead.
type variant struct {
	full  bool
	flags []string
}

// SafeFlags are the Chromium flags that a caller may add. They change how pages look and behave, and none of them
// touches the network's route, the sandbox or the host's files.
var SafeFlags = []string{
	"--autoplay-policy", "--disable-3d-apis", "--disable-gpu", "--disable-lcd-text", "--disable-notifications",
	"--disable-remote-fonts", "--disable-webgl", "--font-render-hinting", "--force-dark-mode", "--force-high-contrast",
	"--force-prefers-reduced-motion", "--hide-scrollbars", "--lang", "--mute-audio", "--use-fake-device-for-media-stream",
}

var plainFlag = regexp.MustCompile(`^(--[a-z0-9-]+)(=[\w.-]{1,50})?$`)

// Launch is Take for a browser with some of SafeFlags, which has to be started for the purpose.
func (p *Pool) Launch(ctx context.Context, options Options, flags []string) (*Browser, error) {
	if len(flags) == 0 {
		return p.Take(ctx, options)
	}
	for _, flag := range flags {
		if parts := plainFlag.FindStringSubmatch(flag); parts == nil || !slices.Contains(SafeFlags, parts[1]) {
			return nil, fmt.Errorf("the flag %.80q is not allowed; the safe ones are %s", flag, strings.Join(SafeFlags, ", "))
		}
	}
	return p.startVariant(ctx, options, variant{flags: flags})
}

func (p *Pool) startVariant(ctx context.Context, options Options, v variant) (*Browser, error) {
	config := p.config
	if v.full && chromium.IsShell(config.Path) {
		config.Path = ""
	}
	return p.takeOwn(ctx, options, func(<-chan struct{}) (*Browser, error) {
		browser, err := launch(p.life, config, v)
		if err == nil {
			browser.warmUp(nil) // whole, since an extension may need the proxy before any page has
		}
		return browser, err
	})
}
