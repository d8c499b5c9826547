package catalogue

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"
)

// sweepPatience bounds the scrolling of a list that may have no end.
const sweepPatience = time.Minute

// A placedRow is a row of a virtual list, and how far down it lies.
type placedRow struct {
	cells []string
	place float64
}

// sweep completes the present page's rows if they are a virtual list's, by scrolling it from top to bottom and back.
func (p *pager) sweep(ctx context.Context) {
	if len(p.page.Places) == 0 {
		return
	}
	p.seen[p.page.digest()] = true
	var all sheet
	var last *placedRow
	start, err := p.scrollTo(ctx, 0)
	for deadline := time.Now().Add(sweepPatience); err == nil; {
		var drawn *records
		if err = p.frame.Run(ctx, "records", &drawn, nil, p.page.Shape); err != nil || drawn == nil {
			break
		}
		fresh := drawn.after(last)
		if len(fresh) == 0 {
			break
		}
		for _, row := range fresh {
			all.add(drawn.Columns, [][]string{row.cells}, strings.Clone)
		}
		if last = &fresh[len(fresh)-1]; time.Now().After(deadline) || all.size > maxRecordBytes {
			err = errors.New("it is too long")
		} else {
			_, err = p.scrollTo(ctx, last.place)
		}
	}
	if p.unswept = cmp.Or(p.unswept, err); len(all.rows) > len(p.page.Rows) {
		p.page.Columns, p.page.Rows = all.columns, all.rows
	}
	_, _ = p.scrollTo(ctx, start) // the rows are read, wherever the list is left
}

// scrollTo moves the list, waits for its rows, and returns where it stood.
func (p *pager) scrollTo(ctx context.Context, place float64) (before float64, err error) {
	_, err = p.tab.Settle(ctx, func(ctx context.Context) error { return p.frame.Run(ctx, "scrollRecords", &before, place) })
	return before, err
}

// after returns the rows below one that was read before, in order. A list that measures its rows as it draws them
// moves them, so that row is sought by its text as well as by its place.
func (r *records) after(last *placedRow) []placedRow {
	rows := make([]placedRow, len(r.Places))
	for i, place := range r.Places {
		rows[i] = placedRow{r.Rows[i], place}
	}
	slices.SortStableFunc(rows, func(a, b placedRow) int { return cmp.Compare(a.place, b.place) })
	if last == nil {
		return rows
	}
	edge, nearest := last.place, math.Inf(1)
	for _, row := range rows {
		if off := math.Abs(row.place - last.place); off < nearest && strings.Join(row.cells, "") == strings.Join(last.cells, "") {
			edge, nearest = row.place, off
		}
	}
	return slices.DeleteFunc(rows, func(row placedRow) bool { return row.place < edge+1 })
}
