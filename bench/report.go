package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"porthole/internal/text"
)

// A row is one line of the report.
type row struct {
	label string // with its unit
	// moreIsBetter is set for rates.
	moreIsBetter bool
}

// results collects figures. Those of no contestant are Porthole's own, and have a table to themselves.
type results struct {
	rows  []row
	who   []*contestant
	cells map[row]map[*contestant]*cell
}

type cell struct {
	values  []float64
	failure error
}

func (r *results) add(to row, who *contestant, value float64) {
	c := r.cell(to, who)
	c.values = append(c.values, value)
}

func (r *results) fail(to row, who *contestant, err error) { r.cell(to, who).failure = err }

// own adds a figure that has no peer to be compared with.
func (r *results) own(label string, value float64) { r.add(row{label: label}, nil, value) }

func (r *results) cell(at row, who *contestant) *cell {
	if r.cells == nil {
		r.cells = map[row]map[*contestant]*cell{}
	}
	if r.cells[at] == nil {
		r.cells[at] = map[*contestant]*cell{}
		r.rows = append(r.rows, at)
	}
	if who != nil && !slices.Contains(r.who, who) {
		r.who = append(r.who, who)
		slices.SortFunc(r.who, inOrder)
	}
	if r.cells[at][who] == nil {
		r.cells[at][who] = &cell{}
	}
	return r.cells[at][who]
}

func inOrder(a, b *contestant) int {
	return cmp.Or(cmp.Compare(a.side, b.side), cmp.Compare(a.title, b.title))
}

func (r *results) markdown() string {
	head := []string{""}
	for _, who := range r.who {
		head = append(head, who.title)
	}
	var contested, alone [][]string
	var notes []string
	for _, at := range r.rows {
		if own := r.cells[at][nil]; own != nil {
			alone = append(alone, []string{at.label, own.String()})
			continue
		}
		line := []string{at.label}
		for _, who := range r.who {
			c := r.cells[at][who]
			line = append(line, c.String()+r.lead(at, who))
			if c != nil && c.failure != nil {
				notes = append(notes, fmt.Sprintf("- %s, %s: %s\n", who.title, at.label, text.Clip(strings.Join(strings.Fields(c.failure.Error()), " "), 160)))
			}
		}
		contested = append(contested, line)
	}
	parts := []string{table(head, contested), strings.Join(notes, ""), table([]string{"", "Porthole"}, alone)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// lead says how many times better than the row's best peer one of ours is.
func (r *results) lead(at row, who *contestant) string {
	mine := r.cells[at][who]
	if who.side != ours || !mine.counts() {
		return ""
	}
	var ratios []float64
	for other, theirs := range r.cells[at] {
		switch {
		case other.side != peer || !theirs.counts():
		case at.moreIsBetter:
			ratios = append(ratios, mine.median()/theirs.median())
		default:
			ratios = append(ratios, theirs.median()/mine.median())
		}
	}
	if len(ratios) == 0 {
		return ""
	}
	return fmt.Sprintf(" **%.1f×**", slices.Min(ratios))
}

func (c *cell) counts() bool { return c != nil && c.failure == nil }

func (c *cell) median() float64 {
	sorted := slices.Sorted(slices.Values(c.values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (c *cell) String() string {
	switch {
	case c == nil:
		return ""
	case c.failure != nil:
		return "failed"
	}
	least, most := figure(slices.Min(c.values)), figure(slices.Max(c.values))
	if least == most {
		return least
	}
	return fmt.Sprintf("%s (%s–%s)", figure(c.median()), least, most)
}

// figure keeps a decimal only where it tells something.
func figure(value float64) string {
	if value < 20 {
		return strconv.FormatFloat(value, 'f', 1, 64)
	}
	return strconv.FormatFloat(value, 'f', 0, 64)
}

func table(head []string, lines [][]string) string {
	if len(lines) == 0 {
		return ""
	}
	var out strings.Builder
	for _, line := range append([][]string{head, slices.Repeat([]string{"---"}, len(head))}, lines...) {
		fmt.Fprintf(&out, "| %s |\n", strings.Join(line, " | "))
	}
	return out.String()
}
