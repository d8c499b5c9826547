package operator_test

import (
	"bufio"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/operator"
	"porthole/operator/store"
)

// How a route is guarded.
const (
	public = "anyone may call it"
	mine   = "a tenant calls it, about its own things only"
	owned  = "it names a thing, which is not there for another tenant"
	linked = "as owned, and a signed link opens it"
	// linkedElsewhere is for what no run has.
	linkedElsewhere = "as linked, which the tests of its own package show"
)

// guarded says how each route is guarded, and gives a body that it takes. A new route must be added here.
var guarded = map[string]struct{ how, body string }{
	"GET /":                        {how: public},
	"GET /assets/{name}":           {how: public},
	"GET /third_party/lit-html.js": {how: public},
	"GET /operator/sign-in":        {how: public},
	"GET /healthz":                 {how: public},
	"GET /readyz":                  {how: public},
	"GET /openapi.json":            {how: public},
	"GET /openapi-small.json":      {how: public},

	"GET /operator/stream":  {how: owned},
	"POST /operator/stream": {how: owned},
	"POST /operator/agui":   {mine, `{"task": "x"}`},
	"POST /operator/runs":   {mine, `{"task": "x"}`},
	"GET /operator/runs":    {how: mine},

	"GET /operator/runs/{id}":                   {how: owned},
	"DELETE /operator/runs/{id}":                {how: owned},
	"POST /operator/runs/{id}/cancel":           {how: owned},
	"POST /operator/runs/{id}/pause":            {how: owned},
	"POST /operator/runs/{id}/resume":           {how: owned},
	"POST /operator/runs/{id}/reply":            {owned, `{"text": "x"}`},
	"GET /operator/runs/{id}/asked":             {how: owned},
	"GET /operator/runs/{id}/events":            {how: linked},
	"GET /operator/runs/{id}/view":              {how: linked},
	"GET /operator/runs/{id}/artifacts/{name}":  {how: linked},
	"HEAD /operator/runs/{id}/artifacts/{name}": {how: linked},

	"GET /metrics":                     {how: mine}, // its figures name no run
	"GET /operator/profiles":           {how: mine},
	"DELETE /operator/profiles/{name}": {how: owned},

	"GET /operator/routines":           {how: mine},
	"GET /operator/routines/{name}":    {how: owned},
	"DELETE /operator/routines/{name}": {how: owned},

	"POST /mcp":         {how: owned},
	"GET /mcp":          {how: owned},
	"DELETE /mcp":       {how: owned},
	"GET /operator/mcp": {how: mine},
	"PUT /operator/mcp": {mine, `{"enabled": true}`},
	"PUT /operator/browsers/{id}/tabs/{number}/robot": {owned, `{"enabled": true}`},
	"POST /operator/mcp/grants":                       {mine, `{"host": "example.com"}`},
	"DELETE /operator/mcp/grants/{host}":              {how: mine},
	"POST /operator/mcp/approvals/{id}":               {owned, `{"approve": true}`},
	"GET /operator/mcp/clients/{id}/files/{name}":     {how: linkedElsewhere},
	"GET /operator/runs/{id}/live":                    {how: linked},
	"POST /operator/runs/{id}/input":                  {owned, `{"inputs": [{"type": "reload"}]}`},
	"GET /operator/browsers":                          {how: mine},
	"POST /operator/browsers":                         {mine, `{}`},
	"DELETE /operator/browsers/{id}":                  {how: owned},
	"GET /operator/browsers/{id}/live":                {how: owned},
	"POST /operator/browsers/{id}/input":              {owned, `{"inputs": [{"type": "reload"}]}`},
	"POST /operator/browsers/{id}/profile":            {owned, `{"profile": "x"}`},

	"GET /operator/offer":     {how: mine},
	"POST /operator/demo":     {how: mine},
	"POST /operator/sign-in":  {how: mine},
	"POST /operator/sign-out": {how: mine},

	"GET /operator/secrets":           {how: mine},
	"PUT /operator/secrets/{name}":    {mine, `{"value": "another", "domains": "example.com"}`},
	"DELETE /operator/secrets/{name}": {how: owned},
}

func TestEveryRouteIsGuarded(t *testing.T) {
	t.Parallel()
	require.ElementsMatch(t, operator.Routes(), slices.Collect(maps.Keys(guarded)))

	const secretKey = "a secret key of sufficient length for a test"
	twin, err := store.Open(t.Context(), store.Config{Dir: t.TempDir(), SecretKey: secretKey, Log: zerolog.Nop()})
	require.NoError(t, err)
	key := twin.Key(operator.LinkKey)
	twin.Close()

	service := serve(t, answers, func(c *operator.Config) { c.Token, c.SecretKey = []string{"ann:ann-token", "bob:bob-token"}, secretKey })
	ann, bob := []string{"Authorization", "bearer ann-token"}, []string{"Authorization", "Bearer bob-token"}
	// Ann has a run, and a file, a routine, a profile and a secret of one name.
	const name = "OUTPUT"
	id := send(t, "POST", service.URL+"/operator/runs?wait=100", `{"task": "Think", "routine": "`+name+`", "profile": "`+name+`"}`, ann...).run(http.StatusOK).RunID
	require.Equal(t, http.StatusNoContent, send(t, "PUT", service.URL+"/operator/secrets/"+name, `{"value": "hunter22", "domains": "example.com"}`, ann...).status)

	// In this order, each of Bob's lists is read before he adds to it.
	for _, route := range slices.Sorted(maps.Keys(guarded)) {
		row := guarded[route]
		method, path, _ := strings.Cut(strings.NewReplacer("assets/{name}", "assets/style.css", "{id}", id, "{name}", name).Replace(route), " ")
		try := func(query string, headers ...string) reply {
			return send(t, method, service.URL+path+query, row.body, append(headers, "Last-Event-ID", id+":1", "Mcp-Session-Id", id)...)
		}
		if row.how == public {
			assert.Equal(t, http.StatusOK, try("").status, route)
			assert.Equal(t, http.StatusOK, send(t, "HEAD", service.URL+path, "").status, route)
			continue
		}
		assert.Equal(t, http.StatusUnauthorized, try("").status, route)
		assert.Contains(t, try("").header.Get("WWW-Authenticate"), "Bearer", route)
		for _, wrong := range []string{"Bearer", "Bearer ann-toke", "Bearer ann:ann-token", "Basic ann-token"} {
			assert.Equal(t, http.StatusUnauthorized, try("", "Authorization", wrong).status, "%s with %s", route, wrong)
		}

		if other := try("", bob...); row.how == mine {
			assert.Less(t, other.status, 300, route)
			assert.NotContains(t, other.body, id, route)
			assert.NotContains(t, other.body, `"name":"`+name+`","size`, route)
		} else {
			assert.Equal(t, http.StatusNotFound, other.status, route)
		}

		if row.how == linkedElsewhere {
			continue
		}
		later := time.Now().Add(time.Hour)
		link := operator.Link(key, "ann", path, later)
		if row.how != linked {
			assert.Equal(t, http.StatusUnauthorized, try(link).status, route)
			continue
		}
		opened := try(link, "Origin", "https://elsewhere.example", "Sec-Fetch-Site", "cross-site")
		assert.Equal(t, http.StatusOK, opened.status, route)
		assert.Equal(t, "*", opened.header.Get("Access-Control-Allow-Origin"), route)
		expired := operator.Link(key, "ann", path, time.Now().Add(-time.Second))
		assert.Equal(t, http.StatusOK, try(expired, ann...).status, route)
		assert.Equal(t, http.StatusNotFound, try(operator.Link(key, "bob", path, later)).status, route)
		for _, bad := range []string{
			expired, link[:len(link)-1], link + "0", "?link=", strings.Replace(link, "=1", "=2", 1),
			operator.Link(key, "ann", path+"2", later), operator.Link([]byte("another key"), "ann", path, later),
		} {
			assert.Equal(t, http.StatusForbidden, try(bad).status, "%s%s", route, bad)
		}
	}

	for _, list := range []string{"runs", "routines", "profiles", "secrets"} {
		assert.Contains(t, send(t, "GET", service.URL+"/operator/"+list, "", ann...).body, name, "Ann still has her "+list)
	}

	t.Run("a link cannot renew itself", func(t *testing.T) {
		path := "/operator/runs/" + id + "/events"
		soon := time.Now().Add(time.Hour)
		events := send(t, "GET", service.URL+path+operator.Link(key, "ann", path, soon), "").events()
		assert.Equal(t, service.URL+path+operator.Link(key, "ann", path, soon), events[0].EventsURL)
	})
}

func TestOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	const app, evil = "https://app.example", "https://evil.example"
	allow := func(c *operator.Config) {
		c.AllowOrigin, c.PublicURL = []string{"HTTPS://App.example:443/"}, "https://porthole.example/base/"
	}
	free := serve(t, answers, noBrowsers, allow).URL
	locked := serve(t, answers, noBrowsers, allow, func(c *operator.Config) { c.Token = []string{"t0ken"} }).URL

	for _, c := range []struct {
		name, path   string
		headers      []string
		free, locked int
	}{
		{"a program", "/operator/runs", nil, 200, 200},
		{"localhost", "/operator/runs", []string{"Host", "LocalHost:1"}, 200, 200},
		{"the public name", "/operator/runs", []string{"Host", "porthole.example", "Origin", "https://porthole.example"}, 200, 200},
		{"its own page", "/operator/runs", []string{"Host", "[::1]:7380", "Origin", "http://[::1]:7380"}, 200, 200},
		{"the address bar", "/operator/runs", []string{"Sec-Fetch-Site", "none"}, 200, 200},
		{"an allowed origin", "/operator/runs", []string{"Origin", app, "Sec-Fetch-Site", "cross-site"}, 200, 200},
		{"a link to the dashboard", "/", []string{"Sec-Fetch-Site", "cross-site", "Referer", evil}, 200, 200},
		{"a rebound name", "/operator/runs", []string{"Host", "evil.example", "Sec-Fetch-Site", "same-origin"}, 403, 200},
		{"a name that begins well", "/", []string{"Host", "localhost.evil.example"}, 403, 200},
		{"a proxy for this machine", "/operator/runs", []string{"X-Forwarded-For", "127.0.0.1, ::ffff:127.0.0.1", "Forwarded", `for="[::1]:4711"`}, 200, 200},
		{"a proxy for another", "/operator/runs", []string{"X-Forwarded-For", "127.0.0.1, 203.0.113.7:4711"}, 403, 200},
		{"a proxy for another, by the standard", "/operator/runs", []string{"Forwarded", `for="[2001:db8::7]:4711";proto=https`}, 403, 200},
		{"a probe through a proxy", "/healthz", []string{"X-Real-Ip", "203.0.113.7"}, 200, 200},
		{"a foreign origin", "/operator/runs", []string{"Origin", evil}, 403, 403},
		{"an origin that begins well", "/operator/runs", []string{"Origin", app + ".evil.example"}, 403, 403},
		{"another port", "/operator/runs", []string{"Origin", "http://127.0.0.1:1"}, 403, 403},
		{"a sandboxed frame", "/operator/runs", []string{"Origin", "null"}, 403, 403},
		{"an image", "/operator/stream?task=Buy", []string{"Sec-Fetch-Site", "cross-site"}, 403, 403},
		{"an image on another port", "/operator/stream?task=Buy", []string{"Sec-Fetch-Site", "same-site"}, 403, 403},
		{"an image over plain http", "/operator/stream?task=Buy", []string{"Referer", evil + "/page"}, 403, 403},
		{"a made-up link", "/operator/runs?link=1.2.3", []string{"Origin", evil}, 403, 403},
	} {
		for address, want := range map[string]int{free: c.free, locked: c.locked} {
			got := send(t, "GET", address+c.path, "", append(c.headers, "Authorization", "Bearer t0ken")...)
			assert.Equal(t, want, got.status, c.name)
			assert.Equal(t, c.name == "an allowed origin", got.header.Get("Access-Control-Allow-Origin") != "", c.name)
		}
	}

	ask := func(address, origin string) http.Header {
		return send(t, "OPTIONS", address, "", "Origin", origin, "Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "authorization").header
	}
	assert.Equal(t, "authorization", ask(locked+"/operator/stream", app).Get("Access-Control-Allow-Headers"))
	assert.Empty(t, ask(locked+"/operator/stream", evil).Get("Access-Control-Allow-Origin"))
	assert.Equal(t, app, send(t, "GET", locked+"/operator/runs", "", "Origin", app).header.Get("Access-Control-Allow-Origin"), "a refusal can be read")

	link, public := strings.CutPrefix(send(t, "POST", free+"/operator/runs", `{"task": "x"}`).run(202).EventsURL, "https://porthole.example/base/")
	require.True(t, public, link)
	assert.Equal(t, "GET, HEAD", ask(free+"/"+link, evil).Get("Access-Control-Allow-Methods"))
	response := open(t, "GET", free+"/"+link, "", "Host", "evil.example", "Origin", evil)
	defer response.Body.Close()
	assert.EqualValues(t, 1, next(t, bufio.NewReader(response.Body)).Seq)
}

func TestOffLoopbackATokenIsGeneratedAndKept(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	everywhere := func(c *operator.Config) { c.Listen, c.DataDir = ":0", dir }
	first := serve(t, answers, noBrowsers, everywhere)
	send(t, "GET", first.URL+"/operator/runs", "").refusal(http.StatusUnauthorized)
	first.Stop()

	second := serve(t, answers, noBrowsers, everywhere)
	assert.GreaterOrEqual(t, len(first.Client.Token), 32)
	assert.Equal(t, http.StatusOK, send(t, "GET", second.URL+"/operator/runs", "", "Authorization", "Bearer "+first.Client.Token).status)
}
