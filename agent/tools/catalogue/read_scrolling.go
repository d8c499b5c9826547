package catalogue

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"porthole/sandbox"
)

const (
	// sweepPatience bounds the scrolling of a list that may have no end.
	sweepPatience = time.Minute
	// dashScreens is how far a list is scrolled before the page is left to settle.
	dashScreens = 40
)

// A placedRow is a row of a virtual list, and how far down it lies.
type placedRow struct {
	columns, cells []string
	place          float64
}

func (r placedRow) says(other placedRow) bool {
	return sameRow(r.cells, other.cells)
}

// loadMore scrolls past the end of the list, where a feed loads more, and keeps the rows that this brings.
// A page that does not stir is not waited for, unless it has been seen to grow.
func (p *pager) loadMore(ctx context.Context, grows bool) error {
	if len(p.page.Places) > 0 { // sweep has been to its end
		return errSameRows
	}
	before, effects, err := p.scrollTo(ctx, p.page.End)
	if err != nil {
		return err
	}
	p.start = cmp.Or(p.start, &before)
	var stirred bool
	if err := p.frame.Run(ctx, "recordsStirred", &stirred); err != nil || !stirred && !grows && !fellShort(effects) {
		return cmp.Or(err, errSameRows)
	}
	return p.awaitRows(ctx, sandbox.Account{Effects: effects}, func(page *records) [][]string { return below(p.page.Rows, page.Rows) })
}

// below returns the rows that follow the last of those read before. A feed may have dropped some from its top.
func below(before, now [][]string) [][]string {
	read := min(len(before), len(now))
	for i, row := range slices.Backward(now[:read]) {
		if sameRow(row, before[len(before)-1]) {
			return now[i+1:]
		}
	}
	return now[read:]
}

// sweep completes a page's rows if they are a virtual list's, by scrolling it from top to bottom and back.
func (p *pager) sweep(ctx context.Context, page *records) {
	if len(page.Places) == 0 {
		return
	}
	p.seen[page.digest()] = true
	var all sheet
	var last *placedRow
	start, _, err := p.scrollTo(ctx, 0)
	for deadline, prompt := time.Now().Add(sweepPatience), true; err == nil; {
		var drawn *records
		if drawn, err = p.drawn(ctx); err != nil {
			break
		}
		fresh := drawn.after(last)
		if len(fresh) == 0 {
			break
		}
		if prompt {
			ahead := p.dash(ctx, fresh[len(fresh)-1], drawn.Fetches)
			fresh, prompt = append(fresh, ahead...), len(ahead) > 0
		}
		for _, row := range fresh {
			all.add(row.columns, [][]string{row.cells}, strings.Clone)
		}
		if last = &fresh[len(fresh)-1]; time.Now().After(deadline) || all.size > maxRecordBytes {
			err = errors.New("it is too long")
		} else {
			_, _, err = p.scrollTo(ctx, last.place)
		}
	}
	if p.unswept = cmp.Or(p.unswept, err); len(all.rows) > len(page.Rows) {
		page.Columns, page.Rows = all.columns, all.rows
	}
	_, _, _ = p.scrollTo(ctx, start) // the rows are read, wherever the list is left
}

// dash reads the screens below a row as soon as each is drawn, without waiting out the timers that scrolling sets off.
// It returns nothing if rows may have changed after they were read: the page fetched data, a screen lacks the last row
// of the one before, or the last screen differs once the page has settled.
func (p *pager) dash(ctx context.Context, last placedRow, fetches int) (rows []placedRow) {
	var drawn *records
	_, err := p.tab.Settle(ctx, func(ctx context.Context) error {
		for range dashScreens {
			if err := p.frame.Run(ctx, "recordsAt", &drawn, last.place, p.page.Shape); err != nil {
				return err
			}
			if !slices.ContainsFunc(drawn.after(nil), last.says) {
				rows = nil
				break // and not an error, after which the rows that are on their way would not be waited for
			}
			fresh := drawn.after(&last)
			if len(fresh) == 0 {
				break
			}
			rows, last = append(rows, fresh...), fresh[len(fresh)-1]
		}
		return nil
	})
	if err != nil || rows == nil {
		return nil
	}
	if settled, err := p.drawn(ctx); err != nil || settled == nil || settled.Fetches != fetches || !slices.EqualFunc(settled.after(nil), drawn.after(nil), placedRow.says) {
		return nil
	}
	return rows
}

// drawn returns the list as it stands, or nil if it has gone.
func (p *pager) drawn(ctx context.Context) (now *records, err error) {
	err = p.frame.Run(ctx, "records", &now, nil, p.page.Shape)
	return now, err
}

// scrollTo moves the list, waits for its rows, and returns where it stood.
func (p *pager) scrollTo(ctx context.Context, place float64) (before float64, effects sandbox.Effects, err error) {
	effects, err = p.tab.Settle(ctx, func(ctx context.Context) error { return p.frame.Run(ctx, "scrollRecords", &before, place) })
	return before, effects, err
}

// after returns the rows below one that was read before, in order. A list that measures its rows as it draws them
// moves them, so that row is sought by its text as well as by its place.
func (r *records) after(last *placedRow) []placedRow {
	if r == nil {
		return nil
	}
	rows := make([]placedRow, len(r.Places))
	for i, place := range r.Places {
		rows[i] = placedRow{r.Columns, r.Rows[i], place}
	}
	slices.SortStableFunc(rows, func(a, b placedRow) int { return cmp.Compare(a.place, b.place) })
	if last == nil {
		return rows
	}
	edge, nearest := last.place, math.Inf(1)
	for _, row := range rows {
		if off := math.Abs(row.place - last.place); off < nearest && row.says(*last) {
			edge, nearest = row.place, off
		}
	}
	return slices.DeleteFunc(rows, func(row placedRow) bool { return row.place < edge+1 })
}
