package catalogue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/internal/text"
	"porthole/sandbox"
)

// What a crawl keeps of one page.
const (
	longestCrawledText = 50_000
	maxCrawledLinks    = 500
)

type crawlArgs struct {
	URLs        []string      `json:"urls,omitzero" alias:"startUrls,seeds" max:"200"`
	URL         string        `json:"url,omitzero" alias:"startUrl" jsonschema:"with neither, the page's"`
	Depth       int           `json:"depth,omitzero" alias:"maxDepth" min:"0" max:"10" jsonschema:"how many links to follow from there"`
	MaxPages    int           `json:"maxPages,omitzero" alias:"limit,pageLimit" min:"1" max:"200" jsonschema:"20 by default, or as many as urls"`
	Pattern     string        `json:"pattern,omitzero" alias:"include" max:"1000" jsonschema:"follow only links that match"`
	SameSite    bool          `json:"sameOrigin,omitzero" alias:"sameDomain,sameSite,sameHost" default:"true" jsonschema:"follow only links within each page's own host"`
	Selector    string        `json:"selector,omitzero" jsonschema:"read only these elements"`
	Concurrency int           `json:"concurrency,omitzero" alias:"parallel" min:"1" max:"8" default:"4"`
	Block       []string      `json:"block,omitzero" alias:"blockResources,blockResourceTypes,blockedResources" enum:"image,media,font,stylesheet,script,xhr,fetch"`
	Devices     []string      `json:"devices,omitzero" alias:"device,profiles,deviceProfiles" max:"8" jsonschema:"pages take these in turn: mobile, tablet, desktop or a model"`
	SaveAs      string        `json:"save_as,omitzero" alias:"name,file" max:"200" default:"crawl.json"`
	Timeout     loose.Seconds `json:"timeout,omitzero" min:"1" max:"600" default:"120" jsonschema:"seconds for the whole crawl"`
}

// crawled is one page of a crawl's file.
type crawled struct {
	URL      string   `json:"url"`
	FinalURL string   `json:"final_url,omitzero"`
	Depth    int      `json:"depth"`
	Device   string   `json:"device,omitzero"`
	Status   int      `json:"status,omitzero"`
	Error    string   `json:"error,omitzero"`
	Title    string   `json:"title"`
	Text     string   `json:"text"`
	Links    []string `json:"links,omitzero"`
}

type crawler struct {
	crawlArgs
	browser *sandbox.Browser
	persona personaArgs
	pages   []*crawled
	seen    map[string]bool
	left    int // addresses beyond the limit
}

func crawl(ctx context.Context, c *tools.Call, a crawlArgs) (tools.Result, error) {
	for _, name := range a.Devices {
		if _, err := findDevice(name); err != nil {
			return tools.Result{}, err
		}
	}
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	if a.URL == "" && len(a.URLs) == 0 && tools.HostOf(tab.URL()) != "" {
		a.URL = tab.URL()
	}
	if a.URL != "" {
		a.URLs = slices.Insert(a.URLs, 0, a.URL)
	}
	if len(a.URLs) == 0 {
		return tools.Result{}, tools.BadArguments(`give the pages to start from, as in {"urls": ["https://example.com"], "depth": 1}`)
	}
	a.MaxPages = cmp.Or(a.MaxPages, max(len(a.URLs), 20))
	w := &crawler{crawlArgs: a, seen: map[string]bool{}}
	for _, address := range a.URLs {
		w.add(sandbox.WithScheme(address), 0)
	}

	options := c.BrowserOptions()
	options.Record, options.Keep, options.OnURL, options.RefuseDialogs = false, nil, nil, true
	if w.browser, err = c.Config().Pool.Take(ctx, options); err != nil {
		return tools.Result{}, err
	}
	defer w.browser.Close(context.WithoutCancel(ctx))
	if err := w.equip(ctx, c, tab.Browser()); err != nil {
		return tools.Result{}, err
	}
	limited, cancel := context.WithTimeoutCause(ctx, a.Timeout.Duration(), fmt.Errorf("the crawl's %s ran out", a.Timeout.Duration()))
	defer cancel()
	w.run(limited)
	if ctx.Err() != nil {
		return tools.Result{}, context.Cause(ctx)
	}
	return w.report(ctx, c)
}

// equip has the crawl's browser refuse downloads, block what it should, and look to sites like the current one.
func (w *crawler) equip(ctx context.Context, c *tools.Call, current *sandbox.Browser) error {
	if _, err := cdp.Call(ctx, w.browser, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: cdpbrowser.SetDownloadBehaviorBehaviorDeny, EventsEnabled: new(true)}); err != nil {
		return err
	}
	if !current.Attached() {
		w.persona = *tools.State[personaArgs](c.Session, current)
		found, err := allCookies(ctx, current)
		if err != nil {
			return err
		}
		// A cookie as it is read has all the members of one that is set.
		if err := w.browser.Call(ctx, storage.CommandSetCookies, map[string]any{"cookies": found}, nil); err != nil {
			return err
		}
	}
	if len(w.Block) == 0 {
		return nil
	}
	return w.browser.Route(ctx, func(paused fetch.EventRequestPaused, _ string) (string, any) {
		if !slices.Contains(w.Block, strings.ToLower(string(paused.ResourceType))) {
			return "", nil
		}
		return fetch.CommandFailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonBlockedByClient}
	})
}

// pageKey is the same for addresses that name one page.
func pageKey(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	parsed.Fragment, parsed.Path = "", cmp.Or(parsed.Path, "/")
	return parsed.String()
}

func (w *crawler) add(address string, depth int) {
	if w.seen[pageKey(address)] {
		return
	}
	if w.seen[pageKey(address)] = true; len(w.pages) >= w.MaxPages {
		w.left++
		return
	}
	page := &crawled{URL: address, Depth: depth}
	if len(w.Devices) > 0 {
		page.Device = w.Devices[len(w.pages)%len(w.Devices)]
	}
	w.pages = append(w.pages, page)
}

// run reads one depth at a time, so that which pages fall within the limit does not depend on which were quick.
func (w *crawler) run(ctx context.Context) {
	pattern, slots := urlPattern(w.Pattern), make(chan struct{}, w.Concurrency)
	for read := 0; read < len(w.pages); {
		level := w.pages[read:]
		read = len(w.pages)
		var visits sync.WaitGroup
		for _, page := range level {
			slots <- struct{}{}
			visits.Go(func() {
				defer func() { <-slots }()
				if err := w.visit(ctx, page); err != nil {
					page.Error = cmp.Or(context.Cause(ctx), err).Error()
				}
			})
		}
		visits.Wait()
		for _, page := range level {
			w.seen[pageKey(page.FinalURL)] = true
			for _, link := range page.Links {
				within := !w.SameSite || authorityOf(link) == authorityOf(cmp.Or(page.FinalURL, page.URL))
				if page.Depth < w.Depth && within && pattern.MatchString(link) && w.browser.Domains().Check(link) == nil {
					w.add(link, page.Depth+1)
				}
			}
		}
	}
}

func authorityOf(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	return strings.ToLower(rest[:strings.IndexAny(rest+"/", "/?#")])
}

func (w *crawler) visit(ctx context.Context, page *crawled) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	tab, err := w.browser.NewTab(ctx)
	if err != nil {
		return err
	}
	defer tab.Close(ctx)
	persona, err := w.persona.with(personaArgs{Device: page.Device})
	if err != nil {
		return err
	}
	for _, reply := range persona.setUp(w.browser)(sandbox.Target{Tab: tab, Session: tab.Session()}) {
		if err := reply.Wait(ctx, nil); err != nil {
			return err
		}
	}
	if _, err := tab.Navigate(ctx, page.URL); err != nil {
		return err
	}
	if tools.HostOf(tab.URL()) == "" {
		return errors.New("it is a file and not a page: navigate to it to download it")
	}
	if pageKey(tab.URL()) != pageKey(page.URL) {
		page.FinalURL = tab.URL()
	}
	return runSnippet(ctx, tab.Main(), "crawl", page, longestCrawledText, maxCrawledLinks, w.Selector)
}

func (w *crawler) report(ctx context.Context, c *tools.Call) (tools.Result, error) {
	var lines []string
	failed, share := 0, min(partSize/len(w.pages), 2000)
	for _, page := range w.pages {
		line := fmt.Sprintf("%s → %d %q: %s", page.URL, page.Status, c.Line(page.Title, longestListed), c.Clip(page.Text, share))
		if page.Error != "" {
			line, failed = page.URL+" failed: "+page.Error, failed+1
		}
		lines = append(lines, c.Line(line, max(share, 250)))
	}
	result := tools.Result{Text: fmt.Sprintf("Read %s", text.Count(len(w.pages)-failed, "page", "pages")), Content: strings.Join(lines, "\n")}
	if failed > 0 {
		result.Text += fmt.Sprintf("; %d failed", failed)
	}
	if w.left > 0 {
		result.Text += fmt.Sprintf("; %d more were beyond maxPages", w.left)
	}
	if result.Text += "."; c.Files == nil {
		return result, nil
	}
	body, err := json.MarshalIndent(w.pages, "", "  ")
	if err != nil {
		return tools.Result{}, err
	}
	name, err := c.KeepFile(ctx, w.SaveAs, "application/json", body)
	result.Text += fmt.Sprintf(" Their texts and links are in %q; browser-extract reads one whole.", name)
	return result, err
}
