package model

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"porthole/sandbox/guard"
)

// at moves an endpoint to an address that a request names in field.
func (c *Catalog) at(e endpoint, address, field string) (endpoint, *ChoiceError) {
	address, err := cleanAddress(address, e.Wire)
	if err != nil {
		return e, refuse(field, "%s: %v", field, err)
	}
	if err := admit(c.config.Guard, address); err != nil {
		return e, &ChoiceError{Field: field, Code: "network_refused", Message: field + ": " + err.Error()}
	}
	if e.URL, e.named = address, true; e.Local {
		e.Local, e.Variables = false, nil // it still needs no key
	}
	return e, nil
}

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

// cleanAddress returns a base URL without the endings that people paste with it.
func cleanAddress(address string, wire Wire) (string, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" {
		return "", fmt.Errorf("give an http or https address with no credentials or query, such as https://example.com/v1")
	}
	u.Fragment, u.Path = "", strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions")
	if wire == Messages {
		u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/messages"), "/v1")
	}
	return u.String(), nil
}
