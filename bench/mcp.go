package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// arguments are those of a tool call.
type arguments = map[string]any

// mcpServer is a contestant's process, spoken to over its standard input and output.
type mcpServer struct {
	command *exec.Cmd
	session *mcp.ClientSession
}

func startMCP(ctx context.Context, command *exec.Cmd) (*mcpServer, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: command}, nil)
	return &mcpServer{command, session}, err
}

// call returns the text of a tool's result.
func (s *mcpServer) call(ctx context.Context, tool string, args any) (string, error) {
	result, err := s.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return "", fmt.Errorf("%s: %w", tool, err)
	}
	var said strings.Builder
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			said.WriteString(part.Text)
		}
	}
	if result.IsError {
		return "", fmt.Errorf("%s: %s", tool, &said)
	}
	return said.String(), nil
}

func (s *mcpServer) pid() int { return s.command.Process.Pid }

func (s *mcpServer) close() {
	left := family(s.pid())
	_ = s.session.Close() // how it ends is not measured
	reap(left)
}
