package main

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/operator/mcp/mcptest"
	"porthole/sandbox/sandboxtest"
)

func TestMCPOverStdio(t *testing.T) {
	u := newUser(t)
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<title>Shop</title><button onclick="this.after('Ordered')">Order</button>`})
	command := u.command("mcp", "--allow-network", "localhost", "--mcp-evaluate")
	c := mcptest.Connect(t, mcptest.Options{Command: command.Args, Env: command.Env, Elicits: true})
	dashboard := regexp.MustCompile(`(http://127.0.0.1:\d+) .*token (\w+)`).FindStringSubmatch(c.Next("stderr"))
	require.NotNil(t, dashboard)

	assert.Contains(t, c.Do("browser-navigate", mcptest.Args{"url": site.Other}), `button "Order"`)
	assert.Contains(t, c.Do("browser-evaluate", mcptest.Args{"expression": "6 * 7"}), "42")

	for token, status := range map[string]int{"wrong": http.StatusUnauthorized, dashboard[2]: http.StatusNoContent} {
		revoke, err := http.NewRequestWithContext(t.Context(), http.MethodDelete, dashboard[1]+"/operator/mcp/grants/loopback", nil)
		require.NoError(t, err)
		revoke.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(revoke)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, status, response.StatusCode)
	}
	order := mcptest.Args{"action": "click", "target": "button"}
	wait := c.Begin("browser-interact", order)
	assert.Contains(t, c.Next("question"), "on localhost")
	c.Answer("accept")
	assert.Contains(t, c.Expect(wait, false).Text(), "Ordered")
}

func TestMCPEndsCleanlyDuringACall(t *testing.T) {
	for _, how := range []string{"stdin is closed", "SIGTERM"} {
		t.Run(how, func(t *testing.T) {
			u, reached := newUser(t), make(chan struct{}, 10)
			site := sandboxtest.Serve(t, sandboxtest.Pages{"/": func(_ http.ResponseWriter, r *http.Request) {
				reached <- struct{}{}
				<-r.Context().Done()
			}})
			command := u.command("mcp", "--allow-network", "127.0.0.1")
			var stdout strings.Builder
			command.Stdout, command.Stderr = &stdout, t.Output()
			stdin, err := command.StdinPipe()
			require.NoError(t, err)
			require.NoError(t, command.Start())
			const mark = "\ufeff" // which PowerShell and .NET put first
			_, err = io.WriteString(stdin, mark+`{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2024-11-05"}}
{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "browser-navigate", "arguments": {"url": "`+site.URL+`"}}}
`)
			require.NoError(t, err)
			<-reached
			if how == "SIGTERM" {
				require.NoError(t, command.Process.Signal(syscall.SIGTERM))
			} else {
				require.NoError(t, stdin.Close())
			}
			require.NoError(t, command.Wait())
			assert.Regexp(t, `^(\{"jsonrpc".*\n)+$`, stdout.String())
		})
	}
}
