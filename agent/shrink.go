package agent

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
)

// pageFraming is the tokens set aside for the tags around a view, with its address and title.
const pageFraming = 100

// shrink replaces the conversation with one message that leaves much of room tokens free. The briefs stay whole.
// The past gets less than half: the model's own words first, then what was done. The present, which is the latest
// results and the page, may take the message to seven eighths.
func (h *History) shrink(room int, view *sandbox.View, picture []model.Image) {
	parts := slices.Clone(h.briefs)
	room = room*7/8 - len(picture)*pictureTokens
	for _, brief := range parts {
		room -= textTokens(brief)
	}
	keep := func(heading, body string) {
		if body != "" {
			parts = append(parts, heading+"\n"+body)
			room -= textTokens(heading) + textTokens(body)
		}
	}
	if notes := mostTelling(h.notes, room*2/7); len(notes) > 0 {
		keep("Earlier turns have been dropped to make room. This is what you wrote in them, oldest first:",
			tagged("notes", strings.Join(notes, "\n")))
	}
	keep("Your latest changes to sites, which are done and must not be repeated:", strings.Join(newest(h.writes, room/16), "\n"))
	keep("Your latest calls:", strings.Join(newest(h.calls, min(room/32, 300)), "\n"))
	keep("What they gave:", clipResults(h.results, room/2))
	if view != nil {
		page := *view
		if cut := clipTokens(page.Text, room-pageFraming); cut != page.Text {
			page.Text = cut[:max(strings.LastIndexByte(cut, '\n'), 0)] + "\n(cut to fit: browser-find reaches the rest)"
		}
		parts = append(parts, tools.RenderView(page))
	}

	h.messages, h.tokens, h.pictures, h.traced, h.shrunk = nil, 0, 0, 0, true
	h.add(model.Message{Role: model.User, Text: strings.Join(parts, "\n\n"), Images: picture})
}

// mostTelling returns the notes that fit in room tokens, in order and without repeats. When some must go,
// it keeps those that say most that no other note says: a fact outlasts "on to the next page".
func mostTelling(notes []string, room int) []string {
	seen := map[string]bool{}
	notes = slices.DeleteFunc(slices.Clone(notes), func(note string) bool {
		repeated := seen[note]
		seen[note] = true
		return repeated
	})
	words := make([][]string, len(notes))
	uses := map[string]int{}
	for i, note := range notes {
		words[i] = strings.FieldsFunc(strings.ToLower(note), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		for _, word := range words[i] {
			uses[word]++
		}
	}
	type ranked struct {
		index, tokens int
		worth         float64 // for each token
	}
	ranks := make([]ranked, len(notes))
	for i, note := range notes {
		ranks[i] = ranked{index: i, tokens: textTokens(note)}
		for _, word := range words[i] {
			ranks[i].worth += 1 / float64(uses[word]*ranks[i].tokens)
		}
	}
	slices.SortFunc(ranks, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.worth, a.worth), b.index-a.index) })
	for _, rank := range ranks {
		if cost := rank.tokens + 1; cost <= room {
			room -= cost
		} else {
			notes[rank.index] = ""
		}
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// newest returns as many of the last lines as fit in room tokens.
func newest(lines []string, room int) []string {
	for i, line := range slices.Backward(lines) {
		if room -= textTokens(line) + 1; room < 0 {
			return lines[i+1:]
		}
	}
	return lines
}

// clipResults returns a turn's results in room tokens. If they are cut, all of them are marked as the page's text.
func clipResults(results []string, room int) string {
	all := strings.Join(results, "\n")
	if textTokens(all) <= room {
		return all
	}
	return tools.Result{Content: clipTokens(all, room) + "\n(cut to fit)"}.String()
}

// clipTokens returns a beginning of s that is estimated at no more than room tokens.
func clipTokens(s string, room int) string {
	for tokens := textTokens(s); tokens > max(room, 0); tokens = textTokens(s) {
		s = text.Head(s, len(s)*max(room, 0)/tokens)
	}
	return s
}
