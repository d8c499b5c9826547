package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/alecthomas/kong"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"

	"porthole/operator"
)

type mcpCommand struct {
	operator.Config
	logging
}

// Help follows the summary in --help.
func (*mcpCommand) Help() string {
	return `An MCP client starts this command and speaks over its stdin and stdout. The address of the dashboard, where you ` +
		`watch and approve, goes to stderr. Every flag of porthole serve works here too.

    claude mcp add porthole -- porthole mcp --allow-network localhost`
}

// arrange leaves out of the help those flags of the service that one client seldom needs.
func (*mcpCommand) arrange(command *kong.Node) {
	usual := []string{
		"allow-network", "allow-writes", "mcp-tools", "mcp-evaluate", "mcp-idle", "browser", "headed", "no-sandbox", "model", "data-dir", "log-level",
	}
	for _, flag := range command.Flags {
		describePrivate(flag)
		flag.Hidden = !slices.Contains(usual, flag.Name)
	}
}

// Run serves one client until it closes stdin.
func (c *mcpCommand) Run(ctx context.Context, call *kong.Context) (err error) {
	if typed(call, "mcp") && !c.MCP {
		return wrongCallf("--mcp=false leaves porthole mcp nothing to do")
	}
	c.MCP = true // the variable is meant for porthole serve
	asked, _, release := interrupts(ctx)
	defer release()
	keepPrivate(call, &c.Config)
	service, err := startPrivate(ctx, c.Config, c.logger(zerolog.WarnLevel))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, service.stop()) }()

	signIn := ""
	if token, _ := service.server.Token(); len(c.Token) == 0 { // one that was given is never printed
		signIn = " (sign in with the token " + token + ")"
	}
	fmt.Fprintln(os.Stderr, "Porthole's dashboard, to watch and approve, is at", service.server.URL()+signIn)
	return service.server.ServeMCP(asked, &sdk.StdioTransport{})
}
