package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

type mcpCommand struct{ serviceFlags }

// Help follows the summary in --help.
func (*mcpCommand) Help() string {
	return `An MCP client starts this command and speaks over its stdin and stdout. The address of the dashboard, where you ` +
		`watch and approve, goes to stderr. Every flag of porthole serve works here too.

    claude mcp add porthole -- porthole mcp --allow-network localhost`
}

func (*mcpCommand) arrange(command *kong.Node) {
	describePrivate(command)
	showOnly(command, "allow-network", "allow-writes", "mcp-tools", "mcp-evaluate", "mcp-idle", "browser", "headed", "no-sandbox", "model", "data-dir", "log-level")
}

// Run serves one client until it closes stdin.
func (c *mcpCommand) Run(ctx context.Context, call *kong.Context) (err error) {
	if typed(call, "mcp") && !c.MCP {
		return wrongCallf("--mcp=false leaves porthole mcp nothing to do")
	}
	c.MCP = true // the variable is meant for porthole serve
	asked, _, release := interrupts(ctx)
	defer release()
	service, err := c.startPrivate(ctx, call, zerolog.WarnLevel)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, service.stop()) }()

	signIn := ""
	if token, _ := service.Token(); len(c.Token) == 0 { // one that was given is never printed
		signIn = " (sign in with the token " + token + ")"
	}
	fmt.Fprintln(os.Stderr, "Porthole's dashboard, to watch and approve, is at", service.URL()+signIn)
	return service.ServeMCP(asked, &sdk.IOTransport{
		Reader: io.NopCloser(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop))), Writer: leftOpen{os.Stdout},
	})
}

// leftOpen lends a file to a transport, which would close it.
type leftOpen struct{ io.Writer }

func (leftOpen) Close() error { return nil }
