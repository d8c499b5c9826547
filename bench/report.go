package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"porthole/internal/text"
)

// markdown writes each table, and under it the reasons of its failures.
func (r *results) markdown() string {
	tables := map[string][]*line{}
	for _, l := range r.Lines {
		tables[l.Table] = append(tables[l.Table], l)
	}
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		titles := columns(tables[name])
		write := func(cells ...string) { fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | ")) }
		out.WriteString("\n")
		write(append([]string{name}, titles...)...)
		write(slices.Repeat([]string{"---"}, 1+len(titles))...)
		var notes string
		for _, l := range tables[name] {
			cells := []string{l.Label}
			for _, title := range titles {
				c := l.Cells[title]
				shown := c.String()
				if times, over := l.lead(title); over != "" {
					shown += fmt.Sprintf(" **%.1f×**", times)
				}
				cells = append(cells, shown)
				if c != nil && c.Failure != "" {
					notes = cmp.Or(notes, "\n") + fmt.Sprintf("- %s, %s: %s\n", title, l.Label, text.Clip(text.Line(c.Failure), 160))
				}
			}
			write(cells...)
		}
		out.WriteString(notes)
	}
	return out.String()
}

// columns returns the titles that the lines have: ours, the peers' and then the floor's.
func columns(lines []*line) []string {
	all := map[string]*cell{}
	for _, l := range lines {
		maps.Copy(all, l.Cells)
	}
	return slices.SortedFunc(maps.Keys(all), func(a, b string) int {
		return cmp.Or(cmp.Compare(all[a].Side, all[b].Side), cmp.Compare(a, b))
	})
}

func (c *cell) String() string {
	switch {
	case c == nil:
		return ""
	case c.Failure != "":
		return "failed"
	}
	least, most := figure(slices.Min(c.Values)), figure(slices.Max(c.Values))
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
