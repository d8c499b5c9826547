// Package text shortens strings, counts things, finds near spellings and writes JSON, for what people and models read.
package text

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const ellipsis = "…"

// Head returns the longest beginning of s that holds at most limit bytes and ends between characters.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := max(limit, 0)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end]
}

// Clip returns s if it holds at most limit bytes, and otherwise a beginning that does, ending in an ellipsis.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return Head(s, limit-len(ellipsis)) + ellipsis
}

// Line returns s with each run of white space, line breaks included, as one space.
func Line(s string) string { return strings.Join(strings.Fields(s), " ") }

// Count returns a number with its noun: "1 row", "2 rows".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

// Nearest returns up to n of the candidates, closest in spelling to word first.
// One that contains the word, or is contained in it, comes ahead of those that do not.
func Nearest(word string, candidates []string, n int) []string {
	const longestWord = 100 // comparing costs the product of the lengths
	word = strings.ToLower(Head(word, longestWord))
	distances := make(map[string]int, len(candidates))
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distances[candidate] = levenshtein.ComputeDistance(word, lower)
		if distances[candidate] > 2 && !strings.Contains(lower, word) && !strings.Contains(word, lower) {
			distances[candidate] += longestWord
		}
	}
	sorted := slices.SortedStableFunc(slices.Values(candidates), func(a, b string) int {
		return cmp.Compare(distances[a], distances[b])
	})
	return sorted[:min(n, len(sorted))]
}
