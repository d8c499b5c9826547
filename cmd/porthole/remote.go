package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	"porthole/operator/client"
	"porthole/operator/request"
)

// followRemote gives follow a running service. Tokens are written as for porthole serve, and the first is used.
func followRemote(server string, tokens []string, to output, follow func(*follower) error) error {
	var secret string
	if len(tokens) > 0 {
		parts := strings.SplitN(strings.TrimSpace(tokens[0]), ":", 2)
		secret = parts[len(parts)-1]
	}
	service := client.New(server, secret)
	err := follow(&follower{to, service, &screen{lasting: true}})

	// The service and its client speak of headers and sockets. Here the remedy is a flag.
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return fmt.Errorf("no service answers at %s: start one with porthole serve, or name another with --server (%w)", service.URL, failed.Err)
	}
	if refusal, ok := errors.AsType[*request.Refusal](err); ok && refusal.Status == http.StatusUnauthorized {
		return wrongCallf("%s needs one of its own tokens: give it with --token or %s_TOKEN", service.URL, envPrefix)
	}
	return err
}
