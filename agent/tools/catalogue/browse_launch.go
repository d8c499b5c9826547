package catalogue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"porthole/agent/tools"
	"porthole/sandbox"
)

// introduce tells of a further browser, after opening an address in it if there is one.
func introduce(ctx context.Context, c *tools.Call, held *tools.Held, verb, address string) (tools.Result, error) {
	said := fmt.Sprintf("%s %s, which is now the current one; its sessionRef is %d.", verb, held, held.Number)
	tab, err := held.Browser.Tab(ctx)
	switch {
	case err != nil:
		return tools.Result{}, err
	case address == "" && held.Browser.Attached():
		return tools.Result{Text: said, Content: c.ListTabs(tab)}, nil
	case address == "":
		return tools.Result{Text: said}, nil
	}
	effects, err := tab.Navigate(ctx, address)
	if err != nil {
		return tools.Result{}, fmt.Errorf("%s But it %w", said, err)
	}
	return tools.Tell(said, effects), nil
}

type launchArgs struct {
	URL  string `json:"url,omitzero" jsonschema:"to open"`
	Name string `json:"name,omitzero" max:"100" jsonschema:"for sessionRef"`
	personaArgs
	conditionArgs
	Ignore bool     `json:"ignoreCertificateErrors,omitzero" alias:"ignoreHTTPSErrors" jsonschema:"needs browser-security"`
	Proxy  string   `json:"proxy,omitzero" jsonschema:"an http, https or socks5 URL; the browser then gets no secrets"`
	Flags  []string `json:"flags,omitzero" alias:"args" max:"20" jsonschema:"Chromium flags from a safe list, such as --force-dark-mode"`
}

func launchBrowser(ctx context.Context, c *tools.Call, a launchArgs) (tools.Result, error) {
	persona, err := personaArgs{}.with(a.personaArgs)
	switch {
	case err != nil:
		return tools.Result{}, err
	case a.Ignore && !c.Config().Selected.Has("browser-security"):
		return tools.Result{}, tools.BadArguments("ignoreCertificateErrors needs the tool browser-security, which is not selected")
	case a.Proxy != "" && c.Config().Browser.Settings.Proxy != "":
		return tools.Result{}, tools.BadArguments("all of this run's traffic goes through its own proxy, so leave proxy out")
	}
	held, err := c.Add(ctx, tools.Held{Name: a.Name, Untrusted: a.Proxy != ""}, func(options sandbox.Options) (*sandbox.Browser, error) {
		options.Settings.Proxy = cmp.Or(a.Proxy, options.Settings.Proxy)
		return c.Config().Pool.Launch(ctx, options, a.Flags)
	})
	if err != nil {
		return tools.Result{}, err
	}
	*tools.State[personaArgs](c.Session, held.Browser) = persona
	_, err = a.impose(ctx, held.Browser)
	if err := errors.Join(err, persona.assume(ctx, held.Browser), ignoreCertificates(ctx, c, held.Browser, a.Ignore)); err != nil {
		return tools.Result{}, errors.Join(err, c.CloseBrowsers(context.WithoutCancel(ctx), held.Browser))
	}
	return introduce(ctx, c, held, "Launched", a.URL)
}

type connectArgs struct {
	Host string `json:"host,omitzero" alias:"hostname,url,address,endpoint" default:"127.0.0.1"`
	Port int    `json:"port,omitzero" min:"1" max:"65535" default:"9222"`
	Name string `json:"name,omitzero" max:"100" jsonschema:"for sessionRef"`
}

func connectBrowser(ctx context.Context, c *tools.Call, a connectArgs) (tools.Result, error) {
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

func remoteBrowser(ctx context.Context, c *tools.Call, a remoteArgs) (tools.Result, error) {
	held, err := c.Add(ctx, tools.Held{Name: a.Name, Untrusted: true}, func(options sandbox.Options) (*sandbox.Browser, error) {
		return c.Config().Pool.Attach(ctx, options, a.URL)
	})
	if err != nil {
		return tools.Result{}, err
	}
	return introduce(ctx, c, held, "Attached to", "")
}

func disconnectBrowser(ctx context.Context, c *tools.Call, _ struct{}) (tools.Result, error) {
	for _, browser := range slices.Backward(c.Browsers()) {
		if browser.Attached() {
			return tools.Say("Disconnected from %s, which goes on running.", c.Held(browser)), c.CloseBrowsers(ctx, browser)
		}
	}
	return tools.Result{}, errors.New("no browser is attached; browser-close ends one that was started here")
}
