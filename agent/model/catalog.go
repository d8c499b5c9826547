package model

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"porthole/internal/text"
	"porthole/sandbox/guard"
)

// DefaultModel serves requests that name none, unless the server names another.
const DefaultModel = "deepseek/deepseek-flash"

// Config is what the server says about models.
type Config struct {
	// Default is the server's model, and BaseURL its address if that is not its provider's.
	Default, BaseURL string
	// Allow holds patterns, with * for any text, of other models that may spend the server's keys.
	Allow []string
	// Addresses gives providers other addresses.
	Addresses map[string]string
	// ContextWindow, if set, replaces every provider's.
	ContextWindow int
	// Getenv reads the server's keys. Without it there are none.
	Getenv func(string) string
	// Guard judges the addresses that requests name. Without one, only public addresses pass.
	Guard *guard.Guard
}

// Choice is what a request says about its model. The zero value is the server's model.
type Choice struct {
	Model, APIKey, BaseURL string
	Copilot                *Copilot
}

// ChoiceError says why a Choice cannot be served, and which field of the request to change.
type ChoiceError struct{ Field, Code, Message string }

func (e *ChoiceError) Error() string { return e.Message }

func refuse(field, format string, args ...any) *ChoiceError {
	return &ChoiceError{Field: field, Code: "invalid_request", Message: fmt.Sprintf(format, args...)}
}

// Catalog turns choices into clients. It shares connections, and what endpoints have refused, between them.
type Catalog struct {
	config    Config
	providers []Provider
	own       endpoint // the server's model, without its key
	allowed   []*regexp.Regexp
	// trusted reaches the addresses that the server was given, and guarded those that requests name.
	trusted, guarded *http.Client
	lessons          lessons
}

// endpoint is a model at an address, with its key.
type endpoint struct {
	Provider
	model, key string
	// keyVariable is where the server's key came from. It is empty for a request's own.
	keyVariable string
	// named says that the address came from a request.
	named bool
}

func (e endpoint) String() string { return e.Name + "/" + e.model }

// NewCatalog checks the server's settings.
func NewCatalog(config Config) (*Catalog, error) {
	c := &Catalog{config: config, providers: Providers()}
	if config.Getenv == nil {
		c.config.Getenv = func(string) string { return "" }
	}
	if config.Guard == nil {
		c.config.Guard, _ = guard.New(nil, "--allow-network") // with no entries there is nothing to refuse
	}
	c.guarded = c.config.Guard.Client()
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64
	c.trusted = &http.Client{Transport: transport, CheckRedirect: c.guarded.CheckRedirect}

	for name, address := range config.Addresses {
		provider, err := c.provider(name)
		if err == nil {
			provider.URL, err = cleanAddress(address, provider.Wire)
		}
		if err != nil {
			return nil, fmt.Errorf("--provider %s: %w", name, err)
		}
	}
	var err error
	if c.own, err = c.parse(cmp.Or(config.Default, DefaultModel), config.BaseURL != ""); err != nil {
		return nil, fmt.Errorf("--model: %w", err)
	}
	if config.BaseURL != "" {
		if c.own.URL, err = cleanAddress(config.BaseURL, c.own.Wire); err != nil {
			return nil, fmt.Errorf("--base-url: %w", err)
		}
	}
	if c.own.URL == "" {
		return nil, fmt.Errorf("--model %s needs --base-url", c.own)
	}
	for _, pattern := range config.Allow {
		quoted := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(pattern)), `\*`, ".*")
		c.allowed = append(c.allowed, regexp.MustCompile("(?i)^"+quoted+"$"))
	}
	return c, nil
}

// Default returns the name of the server's model.
func (c *Catalog) Default() string { return c.own.String() }

// Open returns a client for a choice, without calling its endpoint. Its error is a *ChoiceError.
func (c *Catalog) Open(choice Choice) (*Client, error) {
	e, refusal := c.resolve(choice)
	if refusal == nil {
		refusal = c.authorize(&e)
	}
	if refusal != nil {
		return nil, refusal
	}
	return c.client(e), nil
}

// Fallback returns a client for the model that takes over from a choice: another of the same provider,
// on the same key and address, or one that the server's keys may serve. Its error is a *ChoiceError.
func (c *Catalog) Fallback(choice Choice, name string) (*Client, error) {
	first, refusal := c.resolve(choice)
	if refusal != nil {
		return nil, refusal
	}
	if !strings.Contains(name, "/") {
		name = first.Name + "/" + name
	}
	e, err := c.parse(name, false)
	if err != nil {
		return nil, refuse("fallback_model", "fallback_model: %v", err)
	}
	if e.Name == first.Name && (first.key != "" || first.named) {
		first.model = e.model
		e = first
	} else {
		e = c.placed(e)
	}
	if c.authorize(&e) != nil {
		needs := slices.Concat(e.Variables[:min(len(e.Variables), 1)], []string{"--allow-model " + e.String()})
		return nil, refuse("fallback_model",
			"fallback_model must be of the same provider as model, with api_key, or one that the server's keys may serve (%s)", strings.Join(needs, " and "))
	}
	return c.client(e), nil
}

// resolve finds a choice's model and address, with the request's own key if it has one.
func (c *Catalog) resolve(choice Choice) (endpoint, *ChoiceError) {
	if choice.Copilot != nil {
		if choice.Model != "" || choice.APIKey != "" || choice.BaseURL != "" {
			return endpoint{}, refuse("copilotModel", "give copilotModel, or model with api_key and base_url, and not both")
		}
		return c.fromCopilot(choice.Copilot)
	}
	if choice.Model == "" && choice.BaseURL != "" {
		return endpoint{}, refuse("model", "base_url needs a model, written custom/NAME")
	}
	e, err := c.parse(cmp.Or(choice.Model, c.Default()), choice.BaseURL != "")
	if err != nil {
		return e, refuse("model", "model: %v", err)
	}
	e = c.placed(e)
	e.key = cleanKey(choice.APIKey)
	if choice.BaseURL == "" {
		return e, nil
	}
	if e.Name != customProvider {
		return e, refuse("base_url", "base_url goes only with a model written custom/NAME, so that a key reaches only its own provider")
	}
	return c.at(e, choice.BaseURL, "base_url")
}

// placed gives the server's model, and other models of a provider with no address of its own, the server's address.
func (c *Catalog) placed(e endpoint) endpoint {
	if e.Name == c.own.Name && (e.model == c.own.model || e.URL == "" || e.Local) {
		e.URL = c.own.URL
	}
	return e
}

// parse reads provider/name. With an address, a name whose prefix is no provider's is a custom model's.
func (c *Catalog) parse(name string, addressed bool) (endpoint, error) {
	name = strings.TrimSpace(name)
	prefix, model, _ := strings.Cut(name, "/")
	provider, err := c.provider(prefix)
	model = strings.TrimSpace(model)
	switch {
	case addressed && (err != nil || model == ""):
		provider, _ = c.provider(customProvider)
		model = name
	case model == "":
		return endpoint{}, fmt.Errorf("write it as provider/name, such as %s, not %.80q", DefaultModel, name)
	case err != nil:
		return endpoint{}, err
	}
	return endpoint{Provider: *provider, model: model}, nil
}

func (c *Catalog) provider(name string) (*Provider, error) {
	names := make([]string, len(c.providers))
	for i := range c.providers {
		if names[i] = c.providers[i].Name; strings.EqualFold(names[i], strings.TrimSpace(name)) {
			return &c.providers[i], nil
		}
	}
	return nil, fmt.Errorf("there is no provider %.80q; the nearest is %q, and custom/NAME with base_url reaches any other", name, text.Nearest(name, names, 1)[0])
}
