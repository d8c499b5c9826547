package model

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ServerKeyVariable holds the key of the server's own model, whatever its provider.
const ServerKeyVariable = "PORTHOLE_API_KEY"

// authorize adds the server's key to an endpoint that may have it, and refuses one that cannot be served.
func (c *Catalog) authorize(e *endpoint) *ChoiceError {
	isOwn := e.String() == c.Default()
	allowed := isOwn || slices.ContainsFunc(c.allowed, func(pattern *regexp.Regexp) bool { return pattern.MatchString(e.String()) })
	switch {
	case e.URL == "" && e.Name == customProvider, e.Name == customProvider && !e.named && !allowed:
		return refuse("base_url", "%s needs base_url, the address of an OpenAI-compatible endpoint", e)
	case e.URL == "":
		return refuse("model", "%s needs its address: start the server with --provider %s=URL, or use custom/NAME with base_url", e, e.Name)
	case e.Local && !allowed:
		return &ChoiceError{Field: "model", Code: "model_not_allowed",
			Message: fmt.Sprintf("%s is on the server's own network: start the server with --model or --allow-model %[1]s", e)}
	case strings.ContainsFunc(e.key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return refuse("api_key", "api_key holds a space or a character that no key has: copy it again")
	}
	key, variable := c.serverKey(*e)
	if e.key == "" && allowed && !e.named {
		e.key, e.keyVariable = key, variable
	}
	switch {
	case e.key != "" || len(e.Variables) == 0 || e.Local:
		return nil
	case e.named:
		return &ChoiceError{Field: "copilotModel", Code: "no_key", Message: "copilotModel's credentials hold no key"}
	case !allowed && key != "":
		return &ChoiceError{Field: "api_key", Code: "model_not_allowed",
			Message: fmt.Sprintf("the server's keys do not serve %s: send api_key, or start the server with --allow-model %[1]s", e)}
	}
	set := e.Variables[0]
	if !allowed {
		set += " and --allow-model " + e.String()
	}
	return &ChoiceError{Field: "api_key", Code: "no_key", Message: fmt.Sprintf("there is no key for %s: start Porthole with %s set, send api_key, or name another provider's model with --model. "+
		"With no key at all, try `porthole demo`, or a local model from Ollama with --model ollama/NAME", e, set)}
}

func (c *Catalog) serverKey(e endpoint) (key, variable string) {
	variables := e.Variables
	if e.Name == c.own.Name && e.URL == c.own.URL {
		variables = append([]string{ServerKeyVariable}, variables...)
	}
	for _, variable := range variables {
		if key := cleanKey(c.config.Getenv(variable)); key != "" {
			return key, variable
		}
	}
	return "", ""
}

func cleanKey(key string) string {
	key = strings.Trim(strings.TrimSpace(key), `"'`)
	if scheme, rest, ok := strings.Cut(key, " "); ok && strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(rest)
	}
	return key
}
