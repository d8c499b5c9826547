package catalogue

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
	"porthole/sandbox/outline"
)

// rowsPatience is how long new rows may take to appear once the page has settled.
const rowsPatience = 2 * time.Second

// maxRecordBytes bounds the text of the rows in one file. A test lowers it.
var maxRecordBytes = 64 << 20

// records are a table or a list on one page, as the page script reads it.
type records struct {
	Shape   string     `json:"shape"`
	Columns []string   `json:"columns"`
	Rows    [][]string `json:"rows"`
	Footer  string     `json:"footer"`
	// Declared is how many rows the page says there are.
	Declared int `json:"declared"`
	// Places say how far down each row of a virtual list lies.
	Places []float64 `json:"places"`
	// Fetches counts the page's requests for data since the list was first scrolled.
	Fetches int `json:"fetches"`
	// End is the scroll position at which a feed loads more.
	End float64 `json:"end"`
}

func (r *records) digest() [sha256.Size]byte { return sha256.Sum256(fmt.Appendf(nil, "%q", r.Rows)) }

// pager follows one table or list from page to page.
type pager struct {
	*tools.Call
	tab   *sandbox.Tab
	frame *sandbox.Frame
	// selector finds the next-page control; if it is empty, the role and name of the last one do.
	selector string
	next     *sandbox.Element
	page     *records
	seen     map[[sha256.Size]byte]bool
	sheet    sheet
	// start is where a feed stood before it was scrolled.
	start *float64
	// unswept says why a virtual list was not read to its end.
	unswept error
}

func saveRecords(ctx context.Context, c *tools.Call, tab *sandbox.Tab, a extractArgs) (tools.Result, error) {
	format, err := formatFor(a.SaveAs)
	if err != nil {
		return tools.Result{}, err
	}
	if c.Files == nil {
		return tools.Result{}, tools.ErrNoFiles
	}
	p := &pager{Call: c, tab: tab, seen: map[[sha256.Size]byte]bool{}}
	if err := p.begin(ctx, a); err != nil {
		return tools.Result{}, err
	}
	pages, ending := p.follow(ctx, a)
	if p.start != nil {
		_, _, _ = p.scrollTo(ctx, *p.start) // the rows are read, wherever the list is left
	}
	if p.unswept != nil {
		ending = fmt.Sprintf("More rows may remain: the list was not scrolled to its end: %s.", p.unswept)
	} else if p.page.Declared > len(p.sheet.rows) {
		ending += fmt.Sprintf(" The page says that there are %d rows, so some may be missing.", p.page.Declared)
	}

	// What was gathered is kept even if the run is being stopped.
	name, err := c.Files.Keep(context.WithoutCancel(ctx), sandbox.File{
		Name: strings.TrimSpace(a.SaveAs), Kind: "file", ContentType: format.contentType, Body: bytes.NewReader(format.encode(&p.sheet)),
	})
	if err != nil {
		return tools.Result{}, err
	}
	return tools.Result{
		Text:    fmt.Sprintf("Saved %s from %s to %q. %s", text.Count(len(p.sheet.rows), "row", "rows"), text.Count(pages, "page", "pages"), name, ending),
		Content: p.sample(),
	}, context.Cause(ctx)
}

// begin reads the first page and finds its next-page control.
func (p *pager) begin(ctx context.Context, a extractArgs) (err error) {
	if p.Element != nil {
		p.frame, err = p.Element.Frame, p.Element.Run(ctx, "records", &p.page, "")
	} else {
		for _, frame := range append([]*sandbox.Frame{p.tab.Frame()}, p.tab.Frame().Children()...) {
			if p.frame, err = frame, frame.Run(ctx, "records", &p.page, nil, ""); err != nil || p.page != nil {
				break
			}
		}
	}
	switch {
	case err != nil:
		return err
	case p.page == nil:
		return errors.New("found no table or list there; give a target that is one or holds one")
	}
	p.sweep(ctx, p.page)
	p.keep(p.page.Rows)
	if a.Next == "" {
		return nil
	}
	if !sandbox.IsRef(a.Next) {
		p.selector = a.Next
	}
	if p.next, err = p.Resolve(ctx, a.Next); p.selector != "" && errors.Is(err, sandbox.ErrAmbiguous) { // a pager above and one below
		return nil
	}
	return err
}

// follow turns the pages, or with no next scrolls a feed on, and says how that ended. A failure is an ending too: the
// rows before it are kept.
func (p *pager) follow(ctx context.Context, a extractArgs) (pages int, ending string) {
	for pages = 1; ; pages++ {
		var err error
		if a.Next != "" {
			err = p.findNext(ctx)
		}
		remain := "More pages remain"
		if a.Next == "" {
			remain = "More rows may remain"
		}
		switch {
		case err != nil:
		case a.Next != "" && p.next == nil:
			return pages, "The end was reached."
		case pages == a.MaxPages:
			return pages, remain + ": it stopped at max_pages."
		case p.sheet.size > maxRecordBytes:
			return pages, fmt.Sprintf("%s: a file holds at most %d MiB.", remain, maxRecordBytes>>20)
		case a.Next == "":
			err = p.loadMore(ctx, pages > 1)
		default:
			err = p.turn(ctx)
		}
		switch {
		case errors.Is(err, errSameRows) && a.Next == "":
			return pages, "The end was reached on this page; to follow further pages, give next."
		case errors.Is(err, errSameRows):
			return pages, "The end was reached, it seems: next brought no new rows."
		case err != nil:
			return pages, fmt.Sprintf("More pages may remain: page %d could not be read: %s.", pages+1, strings.TrimSuffix(err.Error(), "."))
		}
	}
}

// findNext sets next to the control that leads on from this page, or to nil.
func (p *pager) findNext(ctx context.Context) (err error) {
	frame, role, name := p.frame, "", ""
	if p.next != nil {
		frame, role, name = p.next.Frame, p.next.Role, p.next.Name
	}
	if p.selector == "" {
		if same, err := p.Resolve(ctx, p.next.Ref); err == nil && same.Name == name {
			var usable bool
			if err = same.Run(ctx, "isUsable", &usable); !usable {
				same = nil
			}
			p.next = same
			return err
		}
	}
	p.next, err = frame.Element(ctx, "nextControl", p.selector, role, name)
	return err
}

var errSameRows = errors.New("the rows are the same")

// turn clicks next, which is a write like any other click, and reads the rows that this brings.
func (p *pager) turn(ctx context.Context) error {
	if err := p.Permit(ctx, p.next, "click for the next page"); err != nil {
		return err
	}
	clicked, err := p.tab.Click(ctx, sandbox.Spot{Element: p.next}, sandbox.Gesture{})
	if err != nil {
		return err
	}
	return p.awaitRows(ctx, clicked, func(page *records) [][]string {
		if !p.seen[page.digest()] && len(page.Rows) > 0 {
			p.sweep(ctx, page)
			return withoutEarlier(p.page.Rows, page.Rows)
		}
		return nil
	})
}

// withoutEarlier returns the rows that a click has brought. A "load more" button leaves the earlier ones in place,
// where some may read otherwise by now.
func withoutEarlier(before, now [][]string) [][]string {
	if len(now) <= len(before) {
		return now
	}
	same := 0
	for i, row := range before {
		if sameRow(row, now[i]) {
			same++
		}
	}
	if same*2 > len(before) {
		return now[len(before):]
	}
	return now
}

// sameRow leaves empty cells out, since a list gains a column when a later item has a new part.
func sameRow(a, b []string) bool { return strings.Join(a, "") == strings.Join(b, "") }

// awaitRows reads the list again after an act, until fresh finds new rows in it, and keeps those.
func (p *pager) awaitRows(ctx context.Context, act sandbox.Account, fresh func(*records) [][]string) error {
	poll := time.NewTicker(rowsPatience / 20)
	defer poll.Stop()
	for deadline := time.Now().Add(rowsPatience); ; {
		var page *records
		if err := p.frame.Run(ctx, "records", &page, nil, p.page.Shape); err != nil && !errors.Is(err, sandbox.ErrNavigated) {
			return err
		}
		if page != nil {
			if rows := fresh(page); len(rows) > 0 {
				p.page = page
				p.keep(rows)
				return nil
			}
		}
		if time.Now().After(deadline) && (page == nil || fellShort(act.Effects)) {
			return fmt.Errorf("no new rows of the same kind came. %s", act)
		} else if time.Now().After(deadline) {
			return errSameRows
		}
		select {
		case <-poll.C:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// fellShort reports whether a request failed, or has no answer yet.
func fellShort(effects sandbox.Effects) bool {
	return slices.ContainsFunc(effects.Requests, func(r sandbox.Request) bool { return r.Failed || r.Outcome == "" })
}

// keep adds some of the present page's rows to the sheet.
func (p *pager) keep(rows [][]string) {
	p.seen[p.page.digest()] = true
	p.sheet.add(p.page.Columns, rows, p.Secrets.Redact)
}

// sample shows the columns, the first rows and the last.
func (p *pager) sample() string {
	const first, longestLine = 3, 400
	rows := p.sheet.rows
	lines := []outline.Line{{Kind: outline.Row, Cells: p.sheet.columns}}
	for i, row := range rows {
		if i < first || i == len(rows)-1 {
			lines = append(lines, outline.Line{Kind: outline.Row, Cells: row})
		} else if i == first {
			lines = append(lines, outline.Notef("…"))
		}
	}
	if p.page.Footer != "" {
		lines = append(lines, outline.Notef("not saved, as it is the table's footer: %s", outline.Quote(p.Secrets.Redact(p.page.Footer), longestLine)))
	}
	return outline.Render(lines)
}
