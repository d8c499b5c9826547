package catalogue

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/security"

	"porthole/agent/tools"
	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

// conditionArgs holds the arguments that shape a browser's network.
type conditionArgs struct {
	Preset   string  `json:"preset,omitzero" alias:"profile" enum:"none,offline,slow-3g,3g,fast-3g,slow-4g,4g,fast-4g"`
	Offline  bool    `json:"offline,omitzero"`
	Latency  float64 `json:"latency,omitzero" alias:"latencyMs,delay" min:"0" max:"60000" jsonschema:"milliseconds"`
	Download float64 `json:"download,omitzero" alias:"downloadThroughput,throughput" min:"-1" jsonschema:"bytes a second"`
	Upload   float64 `json:"upload,omitzero" alias:"uploadThroughput" min:"-1" jsonschema:"bytes a second"`
}

// networkPresets have the figures of Chrome's DevTools, under both their older and their newer names.
var networkPresets = map[string]conditionArgs{
	"offline": {Offline: true},
	"slow-3g": {Latency: 2000, Download: 50_000, Upload: 50_000},
	"3g":      {Latency: 2000, Download: 50_000, Upload: 50_000},
	"fast-3g": {Latency: 562.5, Download: 180_000, Upload: 84_375},
	"slow-4g": {Latency: 562.5, Download: 180_000, Upload: 84_375},
	"4g":      {Latency: 165, Download: 1_012_500, Upload: 168_750},
	"fast-4g": {Latency: 165, Download: 1_012_500, Upload: 168_750},
}

type throttleArgs struct {
	Action string `json:"action,omitzero" enum:"set,clear|reset" default:"set"`
	conditionArgs
}

func throttle(ctx context.Context, c *tools.Call, a throttleArgs) (tools.Result, error) {
	browser, err := c.Browser(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	if a.Action != "set" {
		a.conditionArgs = conditionArgs{}
	}
	said, err := a.impose(ctx, browser)
	return tools.Result{Text: said}, err
}

func (n conditionArgs) impose(ctx context.Context, browser *sandbox.Browser) (string, error) {
	const unlimited = -1
	preset := networkPresets[n.Preset]
	state := network.OverrideNetworkStateParams{
		Offline: n.Offline || preset.Offline, Latency: cmp.Or(n.Latency, preset.Latency),
		DownloadThroughput: cmp.Or(n.Download, preset.Download, unlimited), UploadThroughput: cmp.Or(n.Upload, preset.Upload, unlimited),
	}
	var limits []string
	for _, limit := range []struct {
		format string
		value  float64
	}{{"%.0f ms of latency", state.Latency}, {"%.0f bytes a second down", state.DownloadThroughput}, {"%.0f bytes a second up", state.UploadThroughput}} {
		if limit.value > 0 {
			limits = append(limits, fmt.Sprintf(limit.format, limit.value))
		}
	}
	said := "The network has " + cmp.Or(strings.Join(limits, ", "), "no limits") + "."
	if state.Offline {
		said = "The network is offline."
	}
	rules := []*network.Conditions{}
	if state.Offline || len(limits) > 0 {
		rules = append(rules, &network.Conditions{
			Offline: state.Offline, Latency: state.Latency, DownloadThroughput: state.DownloadThroughput, UploadThroughput: state.UploadThroughput,
		})
	}
	return said, browser.Prepare(ctx, "throttle", func(target sandbox.Target) []*devtools.Reply {
		return []*devtools.Reply{
			devtools.Send(target.Session, network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{MatchedNetworkConditions: rules}),
			devtools.Send(target.Session, network.OverrideNetworkState, state),
		}
	})
}

type securityArgs struct {
	Ignore *bool `json:"ignoreCertificateErrors,omitzero" alias:"ignore,ignoreHTTPSErrors,ignoreCertErrors,ignoreErrors,value"`
}

// certificatesIgnored is whether a browser loads a page whatever its certificate.
type certificatesIgnored bool

func setSecurity(ctx context.Context, c *tools.Call, a securityArgs) (tools.Result, error) {
	browser, ignored, err := tools.BrowserState[certificatesIgnored](ctx, c)
	if err == nil && a.Ignore != nil {
		err = ignoreCertificates(ctx, c, browser, *a.Ignore)
	}
	switch {
	case err != nil:
		return tools.Result{}, err
	case bool(*ignored):
		return tools.Say("Certificate errors are ignored."), nil
	}
	return tools.Say("Certificate errors stop a load."), nil
}

func ignoreCertificates(ctx context.Context, c *tools.Call, browser *sandbox.Browser, ignore bool) error {
	_, err := cdp.Call(ctx, browser, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: ignore})
	if err == nil {
		*tools.State[certificatesIgnored](c.Session, browser) = certificatesIgnored(ignore)
	}
	return err
}
