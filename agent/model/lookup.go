package model

import (
	"context"
	"encoding/json"
	"fmt"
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
	var listing struct{ Data []struct{ ID string } }
	err = c.get(ctx, c.URL+path, &listing)
	for _, entry := range listing.Data {
		ids = append(ids, text.Clip(strings.TrimPrefix(entry.ID, "models/"), 100))
	}
	return ids, err
}

// fitsLoadedWindow fails if Ollama would cut, or has cut, a request. Its window depends on its machine and its
// settings, and it tells it only of a model that it has loaded: https://docs.ollama.com/api/ps
func (c *Client) fitsLoadedWindow(ctx context.Context, request Request) error {
	const bytesInToken = 3
	if !c.cutsPrompts || c.replied || c.loadedWindow > 0 || c.catalog.config.ContextWindow > 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	var running struct {
		Models []struct {
			Model  string
			Window int `json:"context_length"`
		}
	}
	_ = c.get(ctx, strings.TrimSuffix(c.URL, "/v1")+"/api/ps", &running) // without it, the table's window stands
	for _, loaded := range running.Models {
		if strings.EqualFold(loaded.Model, c.model) || strings.EqualFold(loaded.Model, c.model+":latest") {
			c.loadedWindow = loaded.Window
		}
	}
	size := len(request.System)
	for _, tool := range request.Tools {
		size += len(tool.Description) + len(tool.Schema)
	}
	for _, message := range request.Messages {
		size += len(message.Text)
	}
	if c.loadedWindow > 0 && size/bytesInToken > c.loadedWindow {
		return &Error{Overflow, fmt.Sprintf("%s: Ollama gives it a context of only %d tokens, which OLLAMA_CONTEXT_LENGTH raises", c, c.loadedWindow)}
	}
	return nil
}

// get reads the JSON at an address of the endpoint's.
func (c *Client) get(ctx context.Context, address string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := exchange{Client: c, patience: lookupTime}.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(into)
}
