package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"porthole/sandbox"
)

func init() {
	register(Tool{
		Name:        "browser-launch",
		Description: "Start a further browser, with no cookies and its own settings, and make it the current one. sessionRef on any tool chooses between browsers.",
		Traits:      Sensitive | Acts,
		opens:       true,
	}, launchBrowser)
	register(Tool{
		Name:        "browser-connect",
		Description: "Attach to a Chrome that runs with --remote-debugging-port, and make it the current browser. It gets no secrets.",
		Traits:      Operator | Acts,
		opens:       true,
	}, connectBrowser)
	register(Tool{
		Name:        "browser-remote",
		Description: "Attach to a remote browser by its DevTools WebSocket address, and make it the current one. It gets no secrets.",
		Traits:      Operator | Acts,
		opens:       true,
	}, remoteBrowser)
	register(Tool{Name: "browser-disconnect", Description: "Let go of an attached browser, and leave it running.", Traits: Acts}, disconnectBrowser)
}

// further adds a browser that start makes, which becomes the current one.
func (c *Call) further(ctx context.Context, held *holding, start func(sandbox.Options) (*sandbox.Browser, error)) (err error) {
	c.opening.Lock()
	defer c.opening.Unlock()
	open := c.Browsers()
	switch {
	case c.life.Err() != nil:
		return context.Cause(c.life)
	case len(open) >= MaxBrowsers:
		return fmt.Errorf("at most %d browsers can be open: close one first", MaxBrowsers)
	case held.name != "" && slices.ContainsFunc(open, func(b *sandbox.Browser) bool {
		other := c.holding(b)
		return other != nil && strings.EqualFold(other.name, held.name)
	}):
		return fmt.Errorf("a browser named %q is open already", held.name)
	}
	options := c.options()
	if held.untrusted {
		options.Secrets, options.Settings.HTTPAuth = options.Secrets.Withheld(), nil
	}
	if held.browser, err = start(options); err != nil {
		return err
	}
	return c.adopt(ctx, held)
}

// introduce tells of a further browser, after opening an address in it if there is one.
func (c *Call) introduce(ctx context.Context, held *holding, verb, address string) (Result, error) {
	said := fmt.Sprintf("%s %s, which is now the current one; its sessionRef is %d.", verb, held, held.number)
	tab, err := held.browser.Tab(ctx)
	switch {
	case err != nil:
		return Result{}, err
	case address == "" && held.browser.Attached():
		return Result{Text: said, Content: listTabs(c, tab)}, nil
	case address == "":
		return Result{Text: said}, nil
	}
	effects, err := tab.Navigate(ctx, address)
	if err != nil {
		return Result{}, fmt.Errorf("%s But it %w", said, err)
	}
	return tell(said, effects), nil
}

type launchArgs struct {
	URL  string `json:"url,omitzero" jsonschema:"to open"`
	Name string `json:"name,omitzero" max:"100" jsonschema:"for sessionRef"`
	Persona
	Conditions
	Ignore bool     `json:"ignoreCertificateErrors,omitzero" alias:"ignoreHTTPSErrors" jsonschema:"needs browser-security"`
	Proxy  string   `json:"proxy,omitzero" jsonschema:"an http, https or socks5 URL; the browser then gets no secrets"`
	Flags  []string `json:"flags,omitzero" alias:"args" max:"20" jsonschema:"Chromium flags from a safe list, such as --force-dark-mode"`
}

func launchBrowser(ctx context.Context, c *Call, a launchArgs) (Result, error) {
	persona, err := Persona{}.with(a.Persona)
	switch {
	case err != nil:
		return Result{}, err
	case a.Ignore && !c.Config().Selected.Has("browser-security"):
		return Result{}, &Error{Code: CodeArguments, Message: "ignoreCertificateErrors needs the tool browser-security, which is not selected"}
	case a.Proxy != "" && c.Config().Browser.Settings.Proxy != "":
		return Result{}, &Error{Code: CodeArguments, Message: "all of this run's traffic goes through its own proxy, so leave proxy out"}
	}
	held := &holding{name: a.Name, untrusted: a.Proxy != ""}
	err = c.further(ctx, held, func(options sandbox.Options) (*sandbox.Browser, error) {
		options.Settings.Proxy = cmp.Or(a.Proxy, options.Settings.Proxy)
		return c.Config().Pool.Launch(ctx, options, a.Flags)
	})
	if err != nil {
		return Result{}, err
	}
	*stateOf[Persona](c.Session, held.browser) = persona
	_, err = a.impose(ctx, held.browser)
	if err := errors.Join(err, persona.assume(ctx, held.browser), c.ignoreCertificates(ctx, held.browser, a.Ignore)); err != nil {
		return Result{}, errors.Join(err, c.CloseBrowsers(context.WithoutCancel(ctx), held.browser))
	}
	return c.introduce(ctx, held, "Launched", a.URL)
}

type connectArgs struct {
	Host string `json:"host,omitzero" alias:"hostname,url,address,endpoint" default:"127.0.0.1"`
	Port int    `json:"port,omitzero" min:"1" max:"65535" default:"9222"`
	Name string `json:"name,omitzero" max:"100" jsonschema:"for sessionRef"`
}

func connectBrowser(ctx context.Context, c *Call, a connectArgs) (Result, error) {
	address := strings.TrimSpace(a.Host)
	if !strings.Contains(address, "://") {
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(strings.Trim(address, "[]"), strconv.Itoa(a.Port))
		}
		address = "http://" + address
	}
	return remoteBrowser(ctx, c, remoteArgs{URL: address, Name: a.Name})
}

type remoteArgs struct {
	URL  string `json:"url" alias:"endpoint,wsEndpoint,browserWSEndpoint,wsUrl,cdpUrl,address,webSocketDebuggerUrl" jsonschema:"such as ws://host:9222/devtools/browser/ID"`
	Name string `json:"name,omitzero" max:"100" jsonschema:"for sessionRef"`
}

func remoteBrowser(ctx context.Context, c *Call, a remoteArgs) (Result, error) {
	held := &holding{name: a.Name, untrusted: true}
	if err := c.further(ctx, held, func(options sandbox.Options) (*sandbox.Browser, error) {
		return c.Config().Pool.Attach(ctx, options, a.URL)
	}); err != nil {
		return Result{}, err
	}
	return c.introduce(ctx, held, "Attached to", "")
}

func disconnectBrowser(ctx context.Context, c *Call, _ struct{}) (Result, error) {
	for _, browser := range slices.Backward(c.Browsers()) {
		if browser.Attached() {
			return Say("Disconnected from %s, which goes on running.", c.holding(browser)), c.CloseBrowsers(ctx, browser)
		}
	}
	return Result{}, errors.New("no browser is attached; browser-close ends one that was started here")
}
