package sandbox

import (
	"context"
	"errors"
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
	if config.variant = v; v.full && chromium.IsShell(config.Path) {
		config.Path = ""
	}
	return p.startOwn(ctx, options, func() (*Browser, error) {
		browser, err := launch(p.life, config)
		if err == nil {
			browser.warmUp(nil)
		}
		return browser, err
	})
}

// startOwn gives a run a browser that is no spare. The Pool ends it on Close like any other.
func (p *Pool) startOwn(ctx context.Context, options Options, start func() (*Browser, error)) (*Browser, error) {
	if err := options.Settings.Validate(); err != nil {
		return nil, err
	}
	s := &spare{started: make(chan struct{})}
	p.mu.Lock()
	if p.life.Err() != nil {
		p.mu.Unlock()
		return nil, context.Cause(p.life)
	}
	p.work.Go(func() {
		s.browser, s.err = start()
		if close(s.started); s.err == nil {
			<-s.browser.cleared
		}
	})
	p.mu.Unlock()
	select {
	case <-s.started:
	case <-ctx.Done():
		go s.discard()
		return nil, context.Cause(ctx)
	}
	if s.err != nil {
		return nil, s.err
	}
	if err := s.browser.assign(ctx, options); err != nil {
		return nil, errors.Join(err, s.browser.Close(context.WithoutCancel(ctx)))
	}
	return s.browser, nil
}
