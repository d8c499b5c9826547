package catalogue

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
	"porthole/sandbox/outline"
)

type snapshotArgs struct {
	Target string   `json:"target,omitzero" alias:"ref,selector,subtree" jsonschema:"only this element"`
	Role   []string `json:"role,omitzero" alias:"roles" jsonschema:"such as link, heading, control"`
	Depth  int      `json:"depth,omitzero" min:"0" max:"100"`
}

func (a snapshotArgs) Aim() string { return a.Target }

func snapshot(ctx context.Context, c *tools.Call, a snapshotArgs) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	view, err := tab.View(ctx, sandbox.ViewOptions{Full: true, Within: c.Element, Roles: a.Role, Depth: a.Depth})
	switch {
	case err != nil:
		return tools.Result{}, err
	case c.Element != nil || len(a.Role) > 0 || a.Depth > 0: // only a part, so not the turn's view
		return tools.Result{Content: view.Text}, nil
	}
	return tools.Result{View: &view}, nil
}

const (
	// mostFound bounds, in bytes, the places that one search of a page shows.
	mostFound = 8000
	// aroundMatch is how many bytes of a long line are shown on each side of a match.
	aroundMatch = 200
)

type findArgs struct {
	Text  string `json:"text" alias:"query" max:"500"`
	Limit int    `json:"limit,omitzero" min:"1" max:"100" default:"10"`
}

func findText(ctx context.Context, c *tools.Call, a findArgs) (tools.Result, error) {
	sought := text.Line(a.Text)
	if sought == "" {
		return tools.Result{}, tools.BadArguments("text is empty: give the words to look for")
	}
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	found, err := tab.Find(ctx, sought, a.Limit)
	if err != nil {
		return tools.Result{}, err
	}
	var places []string
	size := 0
	for i, place := range found.Places {
		shown := placeText(place, i+1, sought)
		if size += len(shown); size > mostFound && i > 0 {
			break
		}
		places = append(places, shown)
	}
	return tools.Result{Text: summary(found, len(places)), Content: strings.Join(places, "\n")}, nil
}

// summary does not repeat the text, so that nobody takes the echo for a match.
func summary(found sandbox.Found, shown int) string {
	total, held := found.More, 0
	for i, place := range found.Places {
		if total += place.Count; i < shown {
			held += place.Count
		}
	}
	var said string
	switch {
	case total == 0:
		said = "No matches in the page's visible text. Try fewer words; a list that loads as it scrolls may not hold it yet."
	case total > held:
		said = fmt.Sprintf("%s; here are the first %d. Give more of the text to narrow them down.", text.Count(total, "match", "matches"), held)
	default:
		said = text.Count(total, "match", "matches") + "."
	}
	if found.Unread > 0 {
		said += fmt.Sprintf(" %s could not be searched.", text.Count(found.Unread, "frame", "frames"))
	}
	return said
}

// placeText returns a place's lines from a little before its match, under a note of where it is.
func placeText(place sandbox.Place, number int, sought string) string {
	const before, most = 6, 20
	where := "the page"
	if place.Frame.Parent() != nil {
		where = "a frame"
	}
	if place.Ref != "" {
		where += ", in " + place.Ref
	}
	sought = strings.ToLower(sought)
	match := slices.IndexFunc(place.Lines, func(l outline.Line) bool { return strings.Contains(strings.ToLower(l.Words()), sought) })
	lines := place.Lines[max(0, match-before):]
	lines = lines[:min(len(lines), most)]
	for i := range lines {
		lines[i].Text = excerpt(lines[i].Text, sought)
	}
	return outline.Notef("match %d, %d px down %s", number, place.Y, where).String() + "\n" + outline.Render(lines)
}

// excerpt returns the part of a long text that is around a lower-case phrase.
func excerpt(s, phrase string) string {
	at := strings.Index(strings.ToLower(s), phrase)
	if skipped := text.Head(s, at-aroundMatch); skipped != "" {
		s = "…" + s[len(skipped):]
	}
	return text.Clip(s, 2*aroundMatch+len(phrase))
}
