package routine

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/sandbox"
)

// Pilot follows one run. It offers the steps of a known routine while they hold, and learns from all that is done.
type Pilot struct {
	comparison
	known  *Routine // nil once nothing more will be replayed
	gaveUp error    // why it is
	uses   map[string]use
	// knownLines and todaysLines are those of all the pages of each run.
	knownLines, todaysLines *archive
	// shifted says that a page of this run was the same as a known one but for its order or its telling noise.
	shifted bool
	// next is the known turn to come. owed holds the calls of the one in progress that are yet to be made.
	next int
	owed []Call
	// detour counts the model's own calls since the last replayed turn.
	detour struct{ calls, writes int }

	turns   []Turn   // today's, the one in progress last
	read    []string // what its calls have read
	learned int      // how many of the turns are fit to learn from; -1 for all
}

// NewPilot returns a Pilot for a job. known may be nil, and is not used if it was learnt for another task or site.
func NewPilot(job Job, known *Routine) *Pilot {
	p := &Pilot{comparison: compare(job, job), learned: -1}
	if known != nil && known.Serves(job) {
		p.known, p.comparison = known, compare(known.Job, job)
		p.knownLines, p.todaysLines = newArchive(p.thatDay), newArchive(p.today)
		for at, turn := range known.Turns {
			p.knownLines.add(at, turn.Seen.Lines)
		}
		if p.uses = p.usesIn(known); len(p.uses) < len(p.was) {
			p.giveUp(errors.New("an input has changed that the model had interpreted, and not used as it stood"))
		}
	}
	return p
}

// Next begins a turn at a view, which may be nil. It returns the calls to replay or, if the turn is the model's,
// none and any doubt that made it so. context gives the text around an element.
func (p *Pilot) Next(view *sandbox.View, context func(ref string) (string, error)) (calls []model.Call, doubt error) {
	now := see(view, p.read)
	if len(p.owed) > 0 {
		p.giveUp(errOffCourse)
	}
	p.turns, p.read, p.owed = append(p.turns, Turn{Seen: now}), nil, nil
	if p.known == nil {
		return nil, p.gaveUp
	}
	p.todaysLines.add(len(p.turns)-1, now.Lines)
	// The model may have done the turns that it was asked about, but no more than its calls account for.
	// It may need one write fewer, as by pressing Enter where a button was clicked.
	mostWrites := p.detour.writes + min(p.detour.writes, 1)
	for at := p.next; at < len(p.known.Turns); at++ {
		if passed := p.known.Turns[p.next:at]; len(passed) > p.detour.calls || len(writes(passed)) > mostWrites {
			break
		}
		if at > p.next && len(p.known.Turns[at].Seen.Lines) != len(now.Lines) {
			continue // it is plainly another page
		}
		if calls, doubt = p.offer(at, now, context); doubt == nil {
			p.next, p.owed = at+1, p.known.Turns[at].Calls
			p.detour.calls, p.detour.writes = 0, 0
			break
		}
	}
	return calls, doubt
}

var errOffCourse = errors.New("a replayed call did not go as it had before")

func (p *Pilot) giveUp(why error) {
	if p.known != nil {
		p.known, p.gaveUp = nil, why
	}
}

// offer returns a known turn's calls for today, or the first doubt.
func (p *Pilot) offer(at int, now Sight, context func(string) (string, error)) (calls []model.Call, doubt error) {
	turn := p.known.Turns[at]
	page, doubt := p.samePage(at, now)
	if doubt != nil {
		return nil, doubt
	}
	g := p.grounds(at, now, page)
	learnt, done := writes(p.known.Turns[:at]), writes(p.turns)
	for _, call := range turn.Calls {
		arguments, ok := p.arguments(call, func(target Target) (string, bool) { return p.find(target, now) })
		switch {
		case !ok:
			return nil, errors.New("the task does not give a call's value, or its target is not the only match")
		case p.doubts(call, g):
			return nil, errors.New("a choice may rest on something that has changed")
		case p.repeats(call, learnt, done):
			return nil, errors.New("a write may have been made already")
		}
		// Surroundings are known as they were just before the call, and a turn's earlier calls may change them.
		// So those of later calls are compared only where they may be another element's.
		if _, aimed := call.Targets["target"]; aimed && (len(calls) == 0 || page.moved || blank(call.Context, p.was) != call.Context) {
			around, err := context(arguments["target"].(string))
			if err != nil || !p.sameContext(call.Context, around, p.amountsMayDiffer(at+1)) {
				return nil, fmt.Errorf("the target stood by %.200q, and now by %.200q", call.Context, around)
			}
		}
		written, _ := json.Marshal(arguments) // they came from JSON
		calls = append(calls, model.Call{Name: call.Tool, Arguments: string(written)})
	}
	return calls, nil
}

// Did takes a call of the turn in progress that succeeded, whoever chose it.
func (p *Pilot) Did(tool *tools.Tool, result tools.Result) {
	turn := &p.turns[len(p.turns)-1]
	call := describeCall(tool, result, turn.Seen)
	turn.Calls = append(turn.Calls, call)
	if result.Effects != nil {
		for _, alert := range result.Effects.Alerts {
			p.read = append(p.read, fmt.Sprintf("said %q", alert))
		}
	}
	if result.Content != "" {
		p.read = append(p.read, strings.Split(result.Content, "\n")...)
	}

	if len(p.owed) == 0 {
		p.detour.calls++
		if call.Wrote {
			p.detour.writes++
		}
		return
	}
	if slices.ContainsFunc(call.Mishaps, func(mishap string) bool { return !slices.Contains(p.owed[0].Mishaps, mishap) }) {
		p.giveUp(fmt.Errorf("%w: %.300s", errOffCourse, result.Text))
	}
	p.owed = p.owed[1:]
}

// OnCourse reports whether the replayed calls so far have gone as they did when they were learnt.
func (p *Pilot) OnCourse() bool { return p.known != nil }

// Interrupt says that a person has had a say. What follows rests on that, so it is neither replayed nor learnt.
func (p *Pilot) Interrupt() {
	p.giveUp(errors.New("a person has stepped in"))
	if p.learned < 0 {
		p.learned = len(p.turns)
	}
}

// Learnt returns the routine that today's run would make.
func (p *Pilot) Learnt() *Routine {
	turns := slices.Clone(p.turns)
	if p.learned >= 0 {
		turns = turns[:p.learned]
	}
	return &Routine{Format: format, Job: p.now, Turns: slices.DeleteFunc(turns, func(turn Turn) bool { return len(turn.Calls) == 0 })}
}
