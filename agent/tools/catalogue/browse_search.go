package catalogue

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
	"porthole/sandbox/outline"
)

// engines holds the address of each search engine's page of results.
var engines = map[string]string{
	"duckduckgo": "https://html.duckduckgo.com/html/?q={query}",
	"google":     "https://www.google.com/search?q={query}",
	"bing":       "https://www.bing.com/search?q={query}",
	"brave":      "https://search.brave.com/search?q={query}",
	"yandex":     "https://yandex.com/search/?text={query}",
	"baidu":      "https://www.baidu.com/s?ie=utf-8&wd={query}",
}

type searchArgs struct {
	Query  string `json:"query" alias:"text,q" max:"2000"`
	Engine string `json:"engine,omitzero" enum:"duckduckgo,google,bing,brave,yandex,baidu"`
	Limit  int    `json:"limit,omitzero" min:"1" max:"50" default:"10"`
}

// address returns the page of results. A server that has an engine of its own sends every query there.
func (a searchArgs) address(own string) string {
	template := cmp.Or(own, engines[cmp.Or(a.Engine, "duckduckgo")])
	// %20 is a space in a path as well as in a query.
	return strings.ReplaceAll(template, "{query}", strings.ReplaceAll(url.QueryEscape(strings.TrimSpace(a.Query)), "+", "%20"))
}

type searchResult struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"snippet"`
}

func search(ctx context.Context, c *tools.Call, a searchArgs) (tools.Result, error) {
	const longestTitle, longestURL, longestSnippet = 200, 2000, 300
	if strings.TrimSpace(a.Query) == "" {
		return tools.Result{}, tools.BadArguments("query is empty: give the words to search for")
	}
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	effects, err := tab.Navigate(ctx, a.address(c.Config().SearchURL))
	if err != nil {
		return tools.Result{}, err
	}
	var results []searchResult
	if err := tab.Main().Run(ctx, "searchResults", &results); err != nil {
		return tools.Result{}, err
	}
	var listed []string
	seen := map[string]bool{}
	for _, result := range results {
		if address := unwrap(result.URL); !seen[address] && len(listed) < a.Limit {
			seen[address] = true
			quote := func(s string, limit int) string { return outline.Quote(c.Secrets.Redact(s), limit) }
			entry := fmt.Sprintf("%d. %s\n   %s", len(listed)+1, quote(result.Title, longestTitle), strings.Trim(quote(address, longestURL), `"`))
			if result.Snippet != "" {
				entry += "\n   " + quote(result.Snippet, longestSnippet)
			}
			listed = append(listed, entry)
		}
	}
	// A wall has a link or two of its own, and a page of results may well be about walls.
	const fewResults = 2
	if len(listed) <= fewResults {
		view, err := tab.View(ctx, sandbox.ViewOptions{Roles: []string{"heading", "text"}})
		switch {
		case err != nil:
			return tools.Result{}, err
		case view.Wall:
			return tools.Result{}, errors.New("the search engine answered with a human-verification wall, not results; do not try to pass it: use another engine or a site's own search, or say that you are blocked")
		case len(listed) == 0:
			return tools.Result{Text: "Found no results. " + effects.String(), Content: view.Text}, nil
		}
	}
	return tools.Result{Text: text.Count(len(listed), "result", "results") + "; open one with browser-navigate.", Content: strings.Join(listed, "\n")}, nil
}

// redirector matches the paths on which engines count a click before they send it on.
var redirector = regexp.MustCompile(`(?i)^/(url|l|r|link|go|goto|out|away|jump|click|clck|ck|aclk|track|redir|redirect)([/.]|$)`)

// unwrap returns the address that a result's link leads to in the end, where the link spells that out.
func unwrap(link string) string {
	parsed, err := url.Parse(link)
	if err != nil || !redirector.MatchString(parsed.Path) {
		return link
	}
	for pair := range strings.SplitSeq(parsed.RawQuery, "&") {
		_, value, _ := strings.Cut(pair, "=")
		value, _ = url.QueryUnescape(value) // empty if it is malformed
		// Bing writes "a1" and then base64.
		decoded, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(value, "a1"), "="))
		for _, candidate := range []string{value, string(decoded)} {
			if strings.HasPrefix(candidate, "http://") || strings.HasPrefix(candidate, "https://") {
				return unwrap(candidate)
			}
		}
	}
	return link
}
