package operator

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
	"github.com/alecthomas/kong"

	"porthole/agent/tools/catalogue"
	"porthole/internal/loose"
)

// Config declares the flags of porthole serve. Start from Defaults, unless kong fills it.
type Config struct {
	Listen    string `group:"Service" default:"127.0.0.1:7380" placeholder:"HOST:PORT" help:"Where to listen. Off loopback, a token is always needed."`
	PublicURL string `group:"Service" name:"public-url" placeholder:"URL" help:"Base of the links in events. By default the request's own host."`
	DataDir   string `group:"Service" placeholder:"DIR" help:"Where runs and their files are kept. By default in the user's data folder."`

	Browser   string `group:"Browser" placeholder:"PATH" help:"The browser to run. By default the headless shell, else Chromium or Chrome."`
	Headed    bool   `group:"Browser" help:"Show the browser's window. Needs full Chromium."`
	NoSandbox bool   `group:"Browser" help:"Switch Chromium's own sandbox off. As root it is always off."`
	SearchURL string `group:"Browser" name:"search-url" placeholder:"URL" help:"Your own search engine, as an address with {query} in it."`

	Model         string            `group:"Models" default:"deepseek/deepseek-flash" help:"The model for a request that names none. Its key comes from the provider's usual variable, or PORTHOLE_API_KEY."`
	BaseURL       string            `group:"Models" name:"base-url" placeholder:"URL" help:"Where that model is served, if it is a custom/ one."`
	AllowModel    []string          `group:"Models" placeholder:"PATTERN" help:"Other models that may spend the server's keys, such as openai/*."`
	Provider      map[string]string `group:"Models" mapsep:"," placeholder:"NAME=URL" help:"Another address for a provider: a region, a gateway or a test double."`
	ContextWindow int               `group:"Models" placeholder:"TOKENS" help:"For local models, which may cut a long prompt silently. By default the provider's."`

	Token         []string `group:"Access" placeholder:"[NAME:]SECRET" help:"A bearer token; each NAME is a tenant. Off loopback with none given, one is generated, kept and printed."`
	AllowNetwork  []string `group:"Access" placeholder:"HOST[:PORT]|CIDR" help:"Private addresses that runs may reach. Never the service's own ports."`
	AllowWebhook  []string `group:"Access" placeholder:"HOST[:PORT]|CIDR" help:"Private addresses that webhooks may reach."`
	AllowOrigin   []string `group:"Access" placeholder:"ORIGIN" help:"Web origins whose pages may call the API. Signed links work from any origin."`
	AllowTools    []string `group:"Access" placeholder:"TOOL" help:"Tools that reach outside the sandbox, which requests may then select."`
	ExtensionsDir string   `group:"Access" type:"path" placeholder:"DIR" help:"Folder of unpacked extensions that extension-launch may load."`

	MCP         bool          `group:"MCP" name:"mcp" default:"true" help:"Serve MCP at /mcp. --mcp=false does not."`
	MCPTools    []string      `group:"MCP" name:"mcp-tools" placeholder:"TOOL" help:"Tools to offer MCP clients besides the usual ones, or all."`
	MCPEvaluate bool          `group:"MCP" name:"mcp-evaluate" help:"Offer MCP clients browser-evaluate, which runs their scripts in pages."`
	MCPIdle     loose.Seconds `group:"MCP" name:"mcp-idle" default:"30m" help:"How long an MCP client's browser stays open with no call."`
	AllowWrites []string      `group:"MCP" placeholder:"HOST" help:"Hosts, with their subdomains, where MCP clients may write without asking, besides loopback. * is any."`

	MaxRuns         *int          `group:"Runs" placeholder:"N" help:"Browsers at once on this node; 0 serves the API only. By default from cores and memory."`
	MaxQueue        int           `group:"Runs" default:"1000" help:"Runs that may wait, for each tenant."`
	DisconnectGrace loose.Seconds `group:"Runs" default:"30s" help:"How long a run started by a stream goes on with no reader, unless it is detached."`
	Retention       loose.Seconds `group:"Runs" default:"168h" help:"How long a run and its files are kept."`
	PriceToolCall   float64       `group:"Runs" placeholder:"PRICE" help:"What each tool call adds to a run's charge."`
	PriceResult     float64       `group:"Runs" placeholder:"PRICE" help:"What a result adds to a run's charge."`

	NATSURL   string `group:"Cluster" name:"nats-url" placeholder:"URL" help:"A NATS cluster to keep runs in, shared with other nodes. By default the store is embedded."`
	Replicas  int    `group:"Cluster" default:"1" help:"Copies that the cluster keeps of everything."`
	SecretKey string `group:"Cluster" placeholder:"KEY" help:"Seals credentials and profiles, and signs links. By default generated and kept; --nats-url needs it given."`

	// OneRun is for a service that will do one run and end: it starts that run's browser at once, and no spare.
	OneRun bool `kong:"-"`
	// Getenv finds the keys of providers. Nil means the process's environment.
	Getenv func(string) string `kong:"-"`
}

// Defaults returns the configuration of a service that is given no flags and no variables.
func Defaults() Config {
	var config Config
	if err := kong.ApplyDefaults(&config); err != nil {
		panic(err) // a tag above is wrong
	}
	return config
}

// DefaultDataDir is where data is kept unless --data-dir says otherwise.
func DefaultDataDir() string { return filepath.Join(xdg.DataHome, "porthole") }

// A ConfigError is a flag with a wrong value, as opposed to a failure to act on a right one.
type ConfigError struct{ Err error }

func (e *ConfigError) Error() string { return e.Err.Error() }
func (e *ConfigError) Unwrap() error { return e.Err }

// check refuses the values that no other package judges.
func (c *Config) check() error {
	var problems []error
	need := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	isWeb := func(address string) bool {
		return strings.HasPrefix(originOf(address), "http://") || strings.HasPrefix(originOf(address), "https://")
	}
	need(c.PublicURL == "" || isWeb(c.PublicURL) && !strings.ContainsAny(c.PublicURL, "?# "), "--public-url takes an address such as https://porthole.example.com")
	need(c.SearchURL == "" || isWeb(c.SearchURL) && strings.Contains(c.SearchURL, "{query}"), "--search-url takes an address such as https://search.example.com/?q={query}")
	need(c.MaxRuns == nil || *c.MaxRuns >= 0, "--max-runs cannot be negative")
	need(c.MaxQueue > 0, "--max-queue must be at least 1")
	need(c.ContextWindow >= 0, "--context-window cannot be negative")
	need(c.DisconnectGrace > 0, "--disconnect-grace must be more than 0")
	need(c.MCPIdle > 0, "--mcp-idle must be more than 0")
	need(c.Retention > 0, "--retention must be more than 0")
	need(c.PriceToolCall >= 0 && c.PriceResult >= 0, "a price cannot be negative")
	need(c.Replicas == 1 || c.Replicas > 1 && c.NATSURL != "", "--replicas is 1, or more with --nats-url")
	need(c.NATSURL == "" || c.SecretKey != "", "--nats-url needs --secret-key, the same on every node")
	if _, err := catalogue.Select(c.AllowTools, catalogue.Offer{Allowed: c.AllowTools}); err != nil {
		problems = append(problems, fmt.Errorf("--allow-tools: %w", err))
	}
	return errors.Join(problems...)
}

// address returns where to listen. A port alone is one on loopback.
func (c *Config) address() (*net.TCPAddr, error) {
	written := c.Listen
	if !strings.Contains(written, ":") {
		written = "127.0.0.1:" + written
	}
	address, err := net.ResolveTCPAddr("tcp", written)
	if err != nil {
		return nil, fmt.Errorf("--listen takes HOST:PORT, such as 127.0.0.1:7380: %w", err)
	}
	return address, nil
}
