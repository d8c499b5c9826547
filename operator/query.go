package operator

import (
	"net/url"
	"slices"
	"strings"

	"porthole/internal/loose"
	"porthole/operator/request"
)

// parseForm is url.ParseQuery, with a semicolon as plain text, which is how browsers and curl leave it.
func parseForm(encoded string) (url.Values, error) {
	return url.ParseQuery(strings.ReplaceAll(encoded, ";", "%3B"))
}

// query returns a call's query, less what is not addressed to its route.
func (c *call) query() (url.Values, error) {
	query, err := parseForm(c.QueryString())
	if err != nil {
		return nil, request.Invalid("", "the query is not valid: %.200v; write a percent sign as %%25", err)
	}
	query.Del(linkParameter)
	query.Del("stream") // r3labs/sse adds the name that it subscribes under
	return query, nil
}

// decodeQuery reads a call's whole query into a struct with the tags of package loose.
func (c *call) decodeQuery(into any) error {
	query, err := c.query()
	if err != nil {
		return err
	}
	return decodeForm(query, into)
}

func decodeForm(form url.Values, into any) error {
	encoded, err := request.FormJSON(form)
	if err != nil {
		return err
	}
	return request.Decode(encoded, into)
}

// splitQuery reads the part of a call's query that a struct has fields for, and returns the rest.
func splitQuery[T any](c *call, into *T) (rest url.Values, err error) {
	if rest, err = c.query(); err != nil {
		return nil, err
	}
	named, fields := url.Values{}, loose.Schema[T]().PropertyOrder
	for name, values := range rest {
		if slices.ContainsFunc(fields, func(known string) bool { return loose.Fold(known) == loose.Fold(name) }) {
			named[name] = values
			delete(rest, name)
		}
	}
	return rest, decodeForm(named, into)
}
