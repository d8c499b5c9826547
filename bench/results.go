package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
)

// A row names one line of the report.
type row struct {
	label string // with its unit
	// moreIsBetter is set for rates.
	moreIsBetter bool
	// table heads the rows that are not a contest with peers.
	table string
}

// results are the figures of one invocation or, merged, of several. They are kept as JSON.
type results struct {
	// Setting says what the figures were taken with.
	Setting string
	Lines   []*line
}

// A line is a row's figures.
type line struct {
	Label, Table string
	MoreIsBetter bool
	// Cells are by their column's title.
	Cells map[string]*cell
}

type cell struct {
	Side    side
	Values  []float64
	Failure string
}

func (r *results) add(to row, who *contestant, value float64) {
	c := r.cell(to, who)
	c.Values = append(c.Values, value)
}

func (r *results) fail(to row, who *contestant, err error) { r.cell(to, who).Failure = err.Error() }

// own adds a figure that has no peer to be compared with.
func (r *results) own(label string, value float64) {
	r.add(row{label: label, table: "Alone"}, &contestant{title: "Porthole"}, value)
}

func (r *results) cell(at row, who *contestant) *cell {
	cells := r.line(at).Cells
	if cells[who.title] == nil {
		cells[who.title] = &cell{Side: who.side}
	}
	return cells[who.title]
}

func (r *results) line(at row) *line {
	for _, l := range r.Lines {
		if l.Label == at.label && l.Table == at.table {
			return l
		}
	}
	l := &line{at.label, at.table, at.moreIsBetter, map[string]*cell{}}
	r.Lines = append(r.Lines, l)
	return l
}

// merge takes in newer results. Their lines replace ours whole, so that a lead is always between figures of one run.
func (r *results) merge(newer results) {
	r.Setting = newer.Setting
	for _, l := range newer.Lines {
		*r.line(row{label: l.Label, table: l.Table}) = *l
	}
}

// readResults returns none for a file that is not there yet.
func readResults(path string) (r results, err error) {
	kept, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	err = json.Unmarshal(kept, &r)
	return r, err
}

func (r *results) write(path string) error {
	encoded, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, encoded, 0o600)
}

// lead returns how many times better one of our columns is than the line's best peer, and that peer, if there is one.
func (l *line) lead(title string) (times float64, over string) {
	mine := l.Cells[title]
	if !mine.counts() || mine.Side != ours {
		return 0, ""
	}
	for _, other := range slices.Sorted(maps.Keys(l.Cells)) {
		theirs := l.Cells[other]
		if theirs.Side != peer || !theirs.counts() {
			continue
		}
		ratio := theirs.median() / mine.median()
		if l.MoreIsBetter {
			ratio = 1 / ratio
		}
		if over == "" || ratio < times {
			times, over = ratio, other
		}
	}
	return times, over
}

func (c *cell) counts() bool { return c != nil && c.Failure == "" }

func (c *cell) median() float64 {
	sorted := slices.Sorted(slices.Values(c.Values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
