package sandbox

// maxSkips bounds how often one action's animations are skipped, each of which may start another.
const maxSkips = 8

// A pace is what the page script does when only animations are left: see settle in script/settle/watch.js.
type pace string

const (
	waitOut  pace = "wait"
	askFirst pace = "ask"
	skip     pace = "skip"
)

// A pacer chooses the pace of each look that one action takes.
type pacer struct {
	keep           bool // animations are to run their course
	onlyAnimations bool // the last look found nothing else, and nor did the browser's events meanwhile
	skips          int
}

func (p *pacer) next() pace {
	switch {
	case p.keep || p.skips >= maxSkips:
		return waitOut
	case p.onlyAnimations:
		p.skips++
		return skip
	}
	return askFirst
}

// KeepPace says whether animations are to run their course, as they must when someone has set their speed.
func (b *Browser) KeepPace(keep bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.paced = keep
}
