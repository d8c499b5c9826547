package catalogue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp/device"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/internal/text"
	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

// personaArgs holds the arguments that say what a browser passes for. A zero field means what it was started with.
type personaArgs struct {
	Device      string           `json:"device,omitzero" alias:"deviceName" jsonschema:"mobile, tablet, desktop or a model such as iPhone 15"`
	Viewport    sandbox.Viewport `json:"viewport,omitzero"`
	Width       int              `json:"width,omitzero" min:"100" max:"4096"`
	Height      int              `json:"height,omitzero" min:"100" max:"4096"`
	Scale       float64          `json:"deviceScaleFactor,omitzero" alias:"scale,dpr,pixelRatio" min:"0.5" max:"4"`
	Mobile      *bool            `json:"mobile,omitzero" alias:"isMobile"`
	Touch       *bool            `json:"touch,omitzero" alias:"hasTouch"`
	UserAgent   string           `json:"userAgent,omitzero" max:"1000"`
	ClientHints *clientHints     `json:"clientHints,omitzero" alias:"userAgentMetadata"`
	Locale      string           `json:"locale,omitzero" alias:"language,lang" max:"50" jsonschema:"such as de-DE"`
	Timezone    string           `json:"timezone,omitzero" alias:"timezoneId" max:"100" jsonschema:"such as Europe/Oslo"`
	Geolocation *geolocation     `json:"geolocation,omitzero" alias:"location"`
	ColorScheme string           `json:"colorScheme,omitzero" alias:"colourScheme" enum:"light,dark"`
	Motion      string           `json:"reducedMotion,omitzero" enum:"reduce,no-preference"`
}

// clientHints are what navigator.userAgentData and the Sec-CH-UA headers tell.
type clientHints struct {
	Brands          []*emulation.UserAgentBrandVersion `json:"brands,omitzero" max:"10"`
	Platform        string                             `json:"platform,omitzero"`
	PlatformVersion string                             `json:"platformVersion,omitzero"`
	Architecture    string                             `json:"architecture,omitzero"`
	Model           string                             `json:"model,omitzero"`
	Mobile          bool                               `json:"mobile,omitzero"`
}

// geolocation is a place, in degrees.
type geolocation struct {
	Latitude  float64 `json:"latitude" alias:"lat" min:"-90" max:"90"`
	Longitude float64 `json:"longitude" alias:"lon,lng" min:"-180" max:"180"`
	Accuracy  float64 `json:"accuracy,omitzero" min:"0" jsonschema:"metres"`
}

type resizeArgs struct {
	Width  int `json:"width" min:"100" max:"4096"`
	Height int `json:"height" min:"100" max:"4096"`
}

func resize(ctx context.Context, c *tools.Call, a resizeArgs) (tools.Result, error) {
	_, err := emulate(ctx, c, emulateArgs{personaArgs: personaArgs{Width: a.Width, Height: a.Height}})
	return tools.Say("The page is now %dx%d.", a.Width, a.Height), err
}

type emulateArgs struct {
	personaArgs
	Reset bool `json:"reset,omitzero" alias:"clear" jsonschema:"first go back to how the browser started"`
}

func emulate(ctx context.Context, c *tools.Call, a emulateArgs) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	kept := tools.State[personaArgs](c.Session, tab.Browser())
	before := *kept
	if a.Reset {
		before = personaArgs{}
	}
	persona, err := before.with(a.personaArgs)
	if err != nil {
		return tools.Result{}, err
	}
	effects, err := tab.Settle(ctx, func(ctx context.Context) error { return persona.assume(ctx, tab.Browser()) })
	if err != nil {
		return tools.Result{}, err
	}
	*kept = persona
	return tools.Tell(persona.String(), effects), nil
}

func (p personaArgs) String() string {
	if p == (personaArgs{}) {
		return "Nothing is emulated."
	}
	written, _ := json.Marshal(p) // it holds only texts and numbers
	return "Emulating " + string(written) + "."
}

// with returns p after some changes, with their device spelt out.
func (p personaArgs) with(changes personaArgs) (personaArgs, error) {
	if changes.Device != "" {
		info, err := findDevice(changes.Device)
		if err != nil {
			return p, err
		}
		p.Device, p.Width, p.Height, p.Scale, p.UserAgent = info.Name, int(info.Width), int(info.Height), info.Scale, info.UserAgent
		p.Mobile, p.Touch, p.ClientHints = &info.Mobile, &info.Touch, nil
		if strings.Contains(info.UserAgent, "Android") { // other devices' browsers send no hints
			p.ClientHints = &clientHints{Platform: "Android", Model: info.Name, Mobile: info.Mobile}
		}
	}
	p.Width, p.Height = cmp.Or(changes.Width, changes.Viewport.Width, p.Width), cmp.Or(changes.Height, changes.Viewport.Height, p.Height)
	p.Scale, p.Mobile, p.Touch = cmp.Or(changes.Scale, p.Scale), cmp.Or(changes.Mobile, p.Mobile), cmp.Or(changes.Touch, p.Touch)
	p.UserAgent, p.ClientHints = cmp.Or(changes.UserAgent, p.UserAgent), cmp.Or(changes.ClientHints, p.ClientHints)
	p.Locale, p.Timezone, p.Geolocation = cmp.Or(changes.Locale, p.Locale), cmp.Or(changes.Timezone, p.Timezone), cmp.Or(changes.Geolocation, p.Geolocation)
	p.ColorScheme, p.Motion = cmp.Or(changes.ColorScheme, p.ColorScheme), cmp.Or(changes.Motion, p.Motion)
	if err := (sandbox.Settings{Locale: p.Locale, Timezone: p.Timezone, UserAgent: p.UserAgent}).Validate(); err != nil {
		return p, tools.BadArguments("%v", err)
	}
	return p, nil
}

// assume has all of a browser's tabs, later ones too, take on the persona.
func (p personaArgs) assume(ctx context.Context, browser *sandbox.Browser) error {
	if err := grant(ctx, browser, "geolocation", p.Geolocation != nil); err != nil {
		return err
	}
	if err := browser.Prepare(ctx, "persona", p.setUp(browser)); err != nil {
		return errors.Join(fmt.Errorf("the browser refused it: %w", err), browser.Prepare(ctx, "persona", nil))
	}
	return nil
}

// grant gives all pages a permission, or takes it back.
func grant(ctx context.Context, browser *sandbox.Browser, permission string, granted bool) error {
	params := cdpbrowser.SetPermissionParams{Permission: &cdpbrowser.PermissionDescriptor{Name: permission}, Setting: cdpbrowser.PermissionSettingPrompt}
	if granted {
		params.Setting = cdpbrowser.PermissionSettingGranted
	}
	_, err := cdp.Call(ctx, browser, cdpbrowser.SetPermission, params)
	return err
}

func (p personaArgs) setUp(browser *sandbox.Browser) sandbox.SetUp {
	settings := browser.Settings()
	settings.Locale, settings.Timezone = cmp.Or(p.Locale, settings.Locale), cmp.Or(p.Timezone, settings.Timezone)
	if settings.UserAgent = cmp.Or(p.UserAgent, settings.UserAgent); p.ClientHints != nil {
		settings.UserAgent = cmp.Or(settings.UserAgent, browser.UserAgent())
	}
	var hints *emulation.UserAgentMetadata
	if h := p.ClientHints; h != nil {
		hints = &emulation.UserAgentMetadata{
			Brands: h.Brands, Platform: h.Platform, PlatformVersion: h.PlatformVersion, Architecture: h.Architecture, Model: h.Model, Mobile: h.Mobile,
		}
	}
	width, height := int64(cmp.Or(p.Width, settings.Viewport.Width)), int64(cmp.Or(p.Height, settings.Viewport.Height))
	touch := emulation.SetTouchEmulationEnabledParams{Enabled: p.Touch != nil && *p.Touch, MaxTouchPoints: 5}

	return func(target sandbox.Target) []*devtools.Reply {
		if target.Worker {
			return nil
		}
		session := target.Session
		replies := []*devtools.Reply{
			target.Identify(settings, hints),
			devtools.Send(session, emulation.SetTouchEmulationEnabled, touch),
			devtools.Send(session, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
				{Name: "prefers-color-scheme", Value: p.ColorScheme}, {Name: "prefers-reduced-motion", Value: p.Motion},
			}}),
		}
		if !target.Top() {
			return replies
		}
		if g := p.Geolocation; g != nil {
			devtools.Send(session, emulation.SetGeolocationOverride, emulation.SetGeolocationOverrideParams{Latitude: &g.Latitude, Longitude: &g.Longitude, Accuracy: &g.Accuracy})
		} else {
			session.Send(emulation.CommandClearGeolocationOverride, nil)
		}
		return append(replies, devtools.Send(session, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
			Width: width, Height: height, ScreenWidth: width, ScreenHeight: height, DeviceScaleFactor: cmp.Or(p.Scale, 1), Mobile: p.Mobile != nil && *p.Mobile,
		}))
	}
}

// devices are chromedp's table, after three plain names.
var devices = sync.OnceValue(func() []device.Info {
	named := func(name string, info device.Info) device.Info {
		info.Name = name
		return info
	}
	all := []device.Info{{Name: "desktop", Width: 1280, Height: 800, Scale: 1}, named("mobile", device.Pixel5.Device()), named("tablet", device.IPadPro11.Device())}
	for known := device.Reset + 1; known <= device.MotoG4landscape; known++ {
		all = append(all, known.Device())
	}
	return all
})

func findDevice(name string) (device.Info, error) {
	if i := slices.IndexFunc(devices(), func(info device.Info) bool { return loose.Fold(info.Name) == loose.Fold(name) }); i >= 0 {
		return devices()[i], nil
	}
	var names []string
	for _, info := range devices() {
		names = append(names, info.Name)
	}
	return device.Info{}, tools.BadArguments("there is no device %.80q; give mobile, tablet, desktop or a model such as %q", name, text.Nearest(name, names, 5))
}
