package model

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"time"

	"porthole/internal/text"
)

// lookupTime bounds a request that only helps: a run does not depend on its answer.
const lookupTime = 5 * time.Second

// saysNoScope matches the refusal of a good key that may call models and not list them.
var saysNoScope = regexp.MustCompile(`(?i)missing scopes?|insufficient permissions`)

// Check implements Model.
func (c *Client) Check(ctx context.Context) error {
	if c.unchecked {
		return nil
	}
	if _, err := c.list(ctx, c.checkPath); err != nil && !saysNoScope.MatchString(err.Error()) {
		if problem := c.explain(err); problem.Kind == BadKey {
			return problem
		}
	}
	return nil
}

// suggest returns a sentence with the usable names that are nearest the model's, if the endpoint lists any.
func (c *Client) suggest(ctx context.Context) string {
	names, _ := c.list(ctx, "/models")
	if len(names) == 0 {
		return ""
	}
	prefix := c.Name + "/"
	return ". The nearest usable names are " + prefix + strings.Join(text.Nearest(c.model, names, 3), ", "+prefix)
}

// list returns the ids under a path of the endpoint.
func (c *Client) list(ctx context.Context, path string) (ids []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	if c.Wire == Messages {
		return c.anthropicModels(ctx)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+path, nil)
	if err != nil {
		return nil, err
	}
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := exchange{Client: c, patience: lookupTime}.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var listing struct{ Data []struct{ ID string } }
	err = json.NewDecoder(response.Body).Decode(&listing)
	for _, entry := range listing.Data {
		ids = append(ids, text.Clip(strings.TrimPrefix(entry.ID, "models/"), 100))
	}
	return ids, err
}
