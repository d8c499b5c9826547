package outline

import (
	"cmp"
	"slices"

	"porthole/internal/text"
)

// window is how many bytes are shown of a page that cannot be shown whole, unless the limit is much larger or the
// screen itself holds more. Part of a page serves to find one's way; reading is for find and extract.
const window = 8000

// Fit returns lines that render to at most limit bytes, and whether any of the page is missing from them. If they do
// not all fit, it keeps those nearest the screen, puts a gap for each run of the others, and begins with the notice.
func Fit(lines []Line, limit int, notice Line) (fitted []Line, cut bool) {
	sizes := sizesOf(lines)
	if sum(sizes) <= limit && !slices.ContainsFunc(lines, func(l Line) bool { return l.Kind == Gap }) {
		return lines, false
	}
	lines = slices.Clone(lines)
	for i, size := range sizes {
		if size > limit/2 {
			lines[i] = shortened(lines[i], limit/4)
		}
	}
	sizes, ranks := sizesOf(lines), ranksOf(lines)
	order := make([]int, len(lines))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })

	for room := limit; ; {
		keep := make([]bool, len(lines))
		used := 0
		for _, i := range order {
			if used += sizes[i]; used > room || ranks[i] > 0 && used > max(window, limit/2) {
				break
			}
			keep[i] = true
		}
		fitted = append([]Line{notice}, withGaps(lines, keep)...)
		excess := sum(sizesOf(fitted)) - limit
		if excess <= 0 || room <= 0 {
			return fitted, true
		}
		room = min(room, used) - excess
	}
}

func sizesOf(lines []Line) []int {
	sizes := make([]int, len(lines))
	for i, line := range lines {
		sizes[i] = len(line.String()) + 1
	}
	return sizes
}

func sum(sizes []int) (total int) {
	for _, size := range sizes {
		total += size
	}
	return total
}

// shortened cuts a line that would take most of a small limit by itself.
func shortened(line Line, limit int) Line {
	if line.Kind == Row {
		line = Line{Kind: Text, Text: line.Words(), Far: line.Far}
	}
	line.Text, line.Name, line.Options = text.Clip(line.Text, limit), text.Clip(line.Name, limit), nil
	line.Details = slices.Clone(line.Details)
	for i := range line.Details {
		line.Details[i][1] = text.Clip(line.Details[i][1], limit/2)
	}
	return line
}

// ranksOf orders lines by how much they matter: a dialog on screen, the screen, then the rest by distance.
// What is above has usually been read, so it counts as twice as far.
func ranksOf(lines []Line) []int {
	ranks := make([]int, len(lines))
	dialogs := 0
	for i, line := range lines {
		switch {
		case line.Role == "dialog" && line.Kind == Node:
			dialogs++
		case line.Role == "dialog" && line.Kind == End:
			dialogs--
		}
		if ranks[i] = max(line.Far, -2*line.Far); ranks[i] == 0 && dialogs > 0 {
			ranks[i] = -1
		}
	}
	return ranks
}

// withGaps returns the lines to keep, inside the frames, panels and dialogs that hold them, and a gap for each run of others.
func withGaps(lines []Line, keep []bool) []Line {
	var open []int
	for i, line := range lines {
		switch {
		case line.opens():
			open = append(open, i)
		case line.Kind == End && len(open) > 0:
			keep[i], open = keep[open[len(open)-1]], open[:len(open)-1]
		}
		for _, opening := range open {
			keep[opening] = keep[opening] || keep[i]
		}
	}
	var kept []Line
	for i, line := range lines {
		if keep[i] && line.Kind != Gap {
			kept = append(kept, line)
			continue
		}
		if len(kept) == 0 || kept[len(kept)-1].Kind != Gap {
			kept = append(kept, Line{Kind: Gap})
		}
		gap := &kept[len(kept)-1]
		gap.Far = cmp.Or(gap.Far, line.Far)
		switch {
		case line.Kind == Row && gap.Role != "listitem":
			gap.Role, gap.Count = "row", gap.Count+1
		case line.Kind == Gap && line.Role != "" && cmp.Or(gap.Role, line.Role) == line.Role:
			gap.Role, gap.Count = line.Role, gap.Count+line.Count
		}
	}
	return kept
}
