package catalogue

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
)

// What a page can make one journal hold. Older entries give way.
const (
	maxEntries      = 1000
	maxJournalBytes = 16 << 20
	longestEntry    = 8000
	longestListed   = 400
)

// A journal holds the latest things of one kind that a browser's pages did, each under a number that is not used again.
// It takes nothing from a private tab, and shows nothing of one. Its lock also guards what the entries point to.
type journal[T any] struct {
	sync.Mutex
	entries []entry[T]
	last    int
	bytes   int
	dropped int
}

type entry[T any] struct {
	id, bytes int
	tab       *sandbox.Tab
	value     T
}

// add needs the lock.
func (j *journal[T]) add(tab *sandbox.Tab, value T, bytes int) {
	if tab.Private() {
		return
	}
	j.last++
	j.entries, j.bytes = append(j.entries, entry[T]{j.last, bytes, tab, value}), j.bytes+bytes
	for len(j.entries) > maxEntries || j.bytes > maxJournalBytes {
		j.bytes -= j.entries[0].bytes
		j.entries[0] = entry[T]{}
		j.entries = j.entries[1:]
		j.dropped++
	}
}

// remove drops the entries that match, and counts them. It needs the lock.
func (j *journal[T]) remove(matches func(T) bool) int {
	before := len(j.entries)
	j.entries = slices.DeleteFunc(j.entries, func(e entry[T]) bool {
		if !matches(e.value) {
			return false
		}
		j.bytes -= e.bytes
		return true
	})
	if len(j.entries) == 0 {
		j.dropped = 0
	}
	return before - len(j.entries)
}

// pagingArgs holds the arguments that choose a part of a journal.
type pagingArgs struct {
	Limit  int `json:"limit,omitzero" alias:"count,max,last" min:"1" max:"1000" default:"50" jsonschema:"how many of the newest"`
	Before int `json:"before,omitzero" min:"0" jsonschema:"only entries older than this id"`
}

// A reading is how a tool shows its journal.
type reading[T any] struct {
	one, many string
	matches   func(T) bool
	show      func(T) string
}

// list shows the newest entries that match and fit, oldest first, and says how to get the others.
func (j *journal[T]) list(r reading[T], paging pagingArgs) tools.Result {
	j.Lock()
	defer j.Unlock()
	var lines []string
	var size, oldest, older int
	for _, e := range slices.Backward(j.entries) {
		switch {
		case e.tab.Private(), paging.Before > 0 && e.id >= paging.Before || !r.matches(e.value):
		case len(lines) >= paging.Limit || size > partSize:
			older++
		default:
			line := fmt.Sprintf("#%d %s", e.id, r.show(e.value))
			lines, size, oldest = append(lines, line), size+len(line), e.id
		}
	}
	slices.Reverse(lines)
	said := text.Count(len(lines), r.one, r.many) + "."
	switch {
	case len(lines) == 0 && len(j.entries) > 0:
		said = fmt.Sprintf("No %s match, of %d.", r.many, len(j.entries))
	case len(lines) == 0:
		said = fmt.Sprintf("No %s.", r.many)
	case older > 0:
		said += fmt.Sprintf(" For %d older, give before %d.", older, oldest)
	}
	if j.dropped > 0 {
		said += fmt.Sprintf(" The oldest %d are no longer kept.", j.dropped)
	}
	return tools.Result{Text: said, Content: strings.Join(lines, "\n")}
}

// clear drops the entries that match.
func (j *journal[T]) clear(r reading[T]) tools.Result {
	j.Lock()
	defer j.Unlock()
	return tools.Say("Cleared %s.", text.Count(j.remove(r.matches), r.one, r.many))
}

// find returns the entry with an id, or for 0 the newest that matches.
func (j *journal[T]) find(r reading[T], id int) (entry[T], error) {
	j.Lock()
	defer j.Unlock()
	for _, e := range slices.Backward(j.entries) {
		if !e.tab.Private() && (e.id == id || id == 0 && r.matches(e.value)) {
			return e, nil
		}
	}
	if id == 0 {
		return entry[T]{}, fmt.Errorf("no %s matches, of %d", r.one, len(j.entries))
	}
	return entry[T]{}, fmt.Errorf("there is no %s #%d: list them for their ids", r.one, id)
}
