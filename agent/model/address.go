package model

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"time"

	"porthole/sandbox/guard"
)

// admit refuses an address that a request names unless it is public https, or private and allowed.
// It only makes the refusal early and clear: each connection is judged again as it is dialled.
func admit(g *guard.Guard, address string) error {
	u, err := url.Parse(address)
	if err != nil {
		return err
	}
	port, err := strconv.Atoi(u.Port())
	if err != nil {
		port = map[string]int{"http": 80, "https": 443}[u.Scheme]
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	refused := func(g *guard.Guard) (*guard.Refusal, bool) {
		return errors.AsType[*guard.Refusal](g.Check(ctx, u.Hostname(), port))
	}
	if refusal, ok := refused(g); ok {
		return refusal
	}
	if u.Scheme == "https" {
		return nil
	}
	public, _ := guard.New(nil, "") // with no entries there is nothing to refuse
	if _, private := refused(public); !private {
		return errors.New("a public address must be https, or the key would travel in the clear; a private one needs --allow-network")
	}
	return nil
}
