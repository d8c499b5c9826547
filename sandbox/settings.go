package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // so that a time zone is known on a machine without the files
	"unicode"

	"github.com/chromedp/cdproto/emulation"
	"golang.org/x/net/idna"
	"golang.org/x/text/language"

	"porthole/internal/loose"
	"porthole/sandbox/devtools"
	"porthole/sandbox/guard"
)

// Settings are the `browser` object of a request. A zero field means its default.
type Settings struct {
	Viewport          Viewport      `json:"viewport,omitzero" jsonschema:"Size of the page in pixels, also written \"1280x800\", which is the default"`
	Locale            string        `json:"locale,omitzero" max:"50" jsonschema:"Language and region, such as de-DE"`
	Timezone          string        `json:"timezone,omitzero" max:"100" jsonschema:"Time zone, such as Europe/Oslo"`
	UserAgent         string        `json:"user_agent,omitzero" max:"1000" jsonschema:"Replaces the browser's own"`
	Proxy             string        `json:"proxy,omitzero" jsonschema:"URL of an http, https or socks5 proxy that all traffic goes through"`
	HTTPAuth          *HTTPAuth     `json:"http_auth,omitzero" jsonschema:"Credentials for HTTP authentication at one origin"`
	NavigationTimeout loose.Seconds `json:"navigation_timeout,omitzero" min:"0.1" max:"600" jsonschema:"Seconds that a server has to answer for a page; 30 by default"`
	ActionTimeout     loose.Seconds `json:"action_timeout,omitzero" min:"0.1" max:"600" jsonschema:"Seconds that an action waits for its element, and for what it sets off; 5 by default"`
	SnapshotLimit     int           `json:"snapshot_limit,omitzero" min:"500" max:"500000" jsonschema:"Characters in one view of a page"`
}

// HTTPAuth holds credentials that go to one origin only.
type HTTPAuth struct {
	Origin   string `json:"origin" jsonschema:"Such as https://example.com"`
	Username string `json:"username"`
	Password string `json:"password,omitzero"`
}

// Viewport is a size in CSS pixels.
type Viewport struct {
	Width  int `json:"width" min:"100" max:"4096"`
	Height int `json:"height" min:"100" max:"4096"`
}

var (
	defaultViewport = Viewport{Width: 1280, Height: 800}
	viewportText    = regexp.MustCompile(`^\s*(\d+)\s*[xX×*,]\s*(\d+)\s*$`)
)

// UnmarshalJSON reads "1280x800" as well as the object.
func (v *Viewport) UnmarshalJSON(data []byte) error {
	var written string
	if json.Unmarshal(data, &written) == nil && !strings.Contains(written, "{") {
		size := viewportText.FindStringSubmatch(written)
		if size == nil {
			return errors.New(`write it as "1280x800" or as {"width": 1280, "height": 800}`)
		}
		data = fmt.Appendf(nil, `{"width": %s, "height": %s}`, strconv.Quote(size[1]), strconv.Quote(size[2]))
	}
	return loose.DecodeStruct(data, v)
}

// UnmarshalJSON reads the settings leniently, and refuses those that no browser could take.
func (s *Settings) UnmarshalJSON(data []byte) error {
	if err := loose.DecodeStruct(data, s); err != nil {
		return err
	}
	return s.Validate()
}

// Validate returns a *loose.Error for the first setting that no browser could take.
func (s Settings) Validate() error {
	refuse := func(field, problem string) error { return &loose.Error{Field: field, Message: field + " " + problem} }
	s = s.withDefaults()
	if _, err := language.Parse(s.Locale); s.Locale != "" && err != nil {
		return refuse("locale", "must be a language tag such as de-DE")
	}
	if _, err := time.LoadLocation(s.Timezone); err != nil || s.Timezone == "Local" {
		return refuse("timezone", "must be a name such as Europe/Oslo or UTC")
	}
	if strings.ContainsFunc(s.UserAgent, unicode.IsControl) {
		return refuse("user_agent", "must be one line")
	}
	if _, err := guard.ParseUpstream(s.Proxy); s.Proxy != "" && err != nil {
		return refuse("proxy", "cannot be used: "+err.Error())
	}
	if s.HTTPAuth != nil && originOf(s.HTTPAuth.Origin) == "" {
		return refuse("http_auth.origin", "must be an origin such as https://example.com")
	}
	return nil
}

func (s Settings) withDefaults() Settings {
	s.Viewport = cmp.Or(s.Viewport, defaultViewport)
	s.NavigationTimeout = cmp.Or(s.NavigationTimeout, loose.Seconds(30*time.Second))
	s.ActionTimeout = cmp.Or(s.ActionTimeout, loose.Seconds(5*time.Second))
	s.Timezone, s.UserAgent = strings.TrimSpace(s.Timezone), strings.TrimSpace(s.UserAgent)
	s.Locale, _, _ = strings.Cut(strings.TrimSpace(s.Locale), ".") // as in de_DE.UTF-8
	if tag, err := language.Parse(s.Locale); err == nil {
		s.Locale = tag.String()
	}
	return s
}

// originOf returns an address's origin as Chromium writes it, or "" if it has none.
func originOf(address string) string {
	parsed, err := url.Parse(WithScheme(address))
	if err != nil || parsed.Hostname() == "" {
		return ""
	}
	usualPort, web := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
	host, err := idna.ToASCII(strings.ToLower(strings.TrimSuffix(parsed.Host, usualPort)))
	if !web || err != nil {
		return ""
	}
	return parsed.Scheme + "://" + host
}

// resize gives a tab the viewport of the settings. It needs b.mu.
func (b *Browser) resize(session *devtools.Session) *devtools.Reply {
	width, height := int64(b.options.Settings.Viewport.Width), int64(b.options.Settings.Viewport.Height)
	return devtools.Send(session, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
		Width: width, Height: height, ScreenWidth: width, ScreenHeight: height, DeviceScaleFactor: 1,
	})
}

// emulate applies the settings that each target, a tab or a cross-site frame, needs for itself. It needs b.mu.
func (b *Browser) emulate(session *devtools.Session) (replies []*devtools.Reply) {
	s := b.options.Settings
	if s.UserAgent != "" || s.Locale != "" {
		replies = append(replies, devtools.Send(session, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{
			UserAgent: b.UserAgent(), AcceptLanguage: acceptLanguage(s.Locale),
		}))
	}
	if s.Locale != "" {
		replies = append(replies, devtools.Send(session, emulation.SetLocaleOverride, emulation.SetLocaleOverrideParams{Locale: s.Locale}))
	}
	if s.Timezone != "" {
		replies = append(replies, devtools.Send(session, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: s.Timezone}))
	}
	return replies
}

// acceptLanguage lists a locale and then its bare language, as browsers do.
func acceptLanguage(locale string) string {
	if base, _, regional := strings.Cut(locale, "-"); regional {
		return locale + "," + base
	}
	return locale
}

// UserAgent returns the one of the settings, or else the browser's own.
func (b *Browser) UserAgent() string { return cmp.Or(b.Settings().UserAgent, b.userAgent) }
