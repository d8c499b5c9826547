package sandbox

import (
	"sync"

	"porthole/sandbox/outline"
)

// smallView is the size up to which a changed page is shown whole: its changes would save next to nothing.
const smallView = 600

// viewMemory holds what was last shown of any of a browser's tabs, so that a return to a tab shows it whole.
// Its zero value is ready.
type viewMemory struct {
	mu       sync.Mutex
	document string
	scroll   outline.Scroll
	lines    []outline.Line

	longKey, longText string
}

// show completes a view with a page's lines, or with their changes where those say as much in less, and remembers them.
func (m *viewMemory) show(view *View, page *reading, lines []outline.Line, limit int, full bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var before []outline.Line
	if m.document == page.Document {
		before = m.lines
	}
	notes := outline.Vanished(page.Vanished, before, lines)
	view.Vanished = notes
	if view.Wall {
		notes = append(notes, outline.Notef("this is a human-verification wall: do not try to pass it; ask a person if you can, or say that you are blocked"))
	}
	for len(outline.Render(notes)) > limit/3 {
		notes = notes[1:]
	}
	lines, cut := outline.Fit(lines, limit-len(outline.Render(notes))-1, page.notice())
	scrolled := cut && m.scroll.Above != page.Scroll.Above
	m.document, m.scroll, m.lines = page.Document, page.Scroll, lines

	view.Lines, view.Whole = lines, true
	if before != nil {
		changes, size := outline.Changes(before, lines), len(outline.Render(lines))
		view.Unchanged = changes == nil && len(view.Vanished) == 0
		switch {
		case full:
		case changes == nil:
			lines, view.Whole = []outline.Line{outline.Notef("the page is as it was in the last view")}, false
		case !scrolled && size > smallView && len(outline.Render(changes)) < size*2/3:
			lines, view.Whole = changes, false
		}
	}
	view.Text = outline.Render(append(notes, lines...))
}

// LongText returns a text that is read from the tab's page in parts. It calls read when asked for a fresh one or for
// another than last time, and otherwise returns the same text again, so that the parts fit together.
func (t *Tab) LongText(key string, fresh bool, read func() (string, error)) (string, error) {
	m := &t.browser.shown
	key = t.Document() + " " + key
	m.mu.Lock()
	keptKey, text := m.longKey, m.longText
	m.mu.Unlock()
	if !fresh && keptKey == key {
		return text, nil
	}
	text, err := read()
	if err == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.longKey, m.longText = key, text
	}
	return text, err
}
