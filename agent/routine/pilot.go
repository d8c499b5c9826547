package routine

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/sandbox"
)

// Pilot follows one run. It offers the steps of a known routine while they hold, and learns from all that is done.
type Pilot struct {
	comparison
	known  *Routine // nil once nothing more will be replayed
	gaveUp error    // why it is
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
		if !p.inputsAreUsed(known) {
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
	// The model may have done the turns that it was asked about, but no more than its calls account for.
	for at := p.next; at < len(p.known.Turns); at++ {
		if passed := p.known.Turns[p.next:at]; len(passed) > p.detour.calls || len(writes(passed)) > p.detour.writes+slack(p.detour.writes) {
			break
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

// slack allows for a model that needs one write fewer, as by pressing Enter where a button was clicked.
func slack(writes int) int { return min(writes, 1) }

// offer returns a known turn's calls for today, or the first doubt.
func (p *Pilot) offer(at int, now Sight, context func(string) (string, error)) (calls []model.Call, doubt error) {
	turn := p.known.Turns[at]
	reordered, doubt := p.samePage(turn.Seen, now)
	if doubt != nil {
		return nil, doubt
	}
	earlier := p.differ(allLines(p.known.Turns[:at+1], p.then), allLines(p.turns, p.now), p.plain && len(p.is) > 0)
	learnt, done := writes(p.known.Turns[:at]), writes(p.turns)
	for _, call := range turn.Calls {
		arguments, ok := p.arguments(call, func(target Target) (string, bool) { return p.find(target, turn.Seen, now) })
		switch {
		case !ok:
			return nil, errors.New("the task does not give a call's value, or its target is not the only match")
		case p.doubts(call, reordered, earlier):
			return nil, errors.New("a choice may rest on something that has changed")
		case p.repeats(call, learnt, done):
			return nil, errors.New("a write may have been made already")
		}
		// An element's surroundings are known as they were just before its call, so only the first's can be compared now.
		if _, aimed := call.Targets["target"]; aimed && len(calls) == 0 {
			around, err := context(arguments["target"].(string))
			if err != nil || !p.sameContext(call, around, now) {
				return nil, fmt.Errorf("the target stood by %.200q, and now by %.200q", call.Context, around)
			}
		}
		written, _ := json.Marshal(arguments) // they came from JSON
		calls = append(calls, model.Call{Name: call.Tool, Arguments: string(written)})
	}
	return calls, nil
}

// allLines returns each line that was seen in some turns, once, without its noise.
func allLines(turns []Turn, job Job) (lines []string) {
	quieten := quiet(job.Day)
	for _, turn := range turns {
		for _, line := range turn.Seen.Lines {
			lines = append(lines, quieten(line))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

var (
	sentRequest = regexp.MustCompile(`\b(POST|PUT|PATCH|DELETE) (?:https?://[^/\s]+)?([^?\s]*?)(?:\?\S*)?: `)
	mishap      = regexp.MustCompile(`did not succeed|no answer yet|Nothing on the page changed`)
	isReference = regexp.MustCompile(`^@?e\d+$`)
)

// Did takes a call of the turn in progress that succeeded, whoever chose it.
func (p *Pilot) Did(tool *tools.Tool, arguments []byte, result tools.Result) {
	turn := &p.turns[len(p.turns)-1]
	call := Call{
		Tool: tool.Name, Arguments: map[string]any{}, Targets: map[string]Target{},
		Reads: !tool.Is(tools.Writes) && (!tool.Is(tools.Acts) || tool.Name == "browser-wait"), Wrote: result.Wrote,
		Mishaps: mishap.FindAllString(result.Text, -1),
	}
	for _, match := range sentRequest.FindAllStringSubmatch(result.Text, -1) {
		call.Sent = append(call.Sent, match[1]+" "+match[2])
	}
	var given map[string]any
	_ = json.Unmarshal(tools.Tidy(arguments), &given) // the gate has taken them
	for name, value := range given {
		name = canonical(tool, name)
		call.Arguments[name] = value
		written, _ := value.(string)
		ref := written
		switch {
		case name == "target" && result.Element != nil:
			ref, call.Context = result.Element.Ref, result.Element.Context
			call.Opaque = call.Opaque || strings.Trim(written, "0123456789., ") == ""
		case !isReference.MatchString(ref):
			call.Opaque = call.Opaque || reference.MatchString(ref)
			continue
		}
		target, seen := turn.Seen.describe("@" + strings.TrimPrefix(ref, "@"))
		if seen {
			call.Targets[name] = target
		}
		// A selector is the same words on any day, and only reads.
		call.Opaque = call.Opaque || !seen && (!call.Reads || isReference.MatchString(written))
	}
	turn.Calls = append(turn.Calls, call)
	if result.Content != "" {
		p.read = append(p.read, strings.Split(result.Content, "\n")...)
	}

	if len(p.owed) == 0 {
		p.detour.calls++
		p.detour.writes += len(writes([]Turn{{Calls: []Call{call}}}))
		return
	}
	if slices.ContainsFunc(call.Mishaps, func(mishap string) bool { return !slices.Contains(p.owed[0].Mishaps, mishap) }) {
		p.giveUp(fmt.Errorf("%w: %.300s", errOffCourse, result.Text))
	}
	p.owed = p.owed[1:]
}

// canonical returns an argument's name as its tool's schema has it.
func canonical(tool *tools.Tool, name string) string {
	for known := range tool.Schema.Properties {
		if loose.Fold(known) == loose.Fold(name) {
			return known
		}
	}
	if loose.Fold(name) == "ref" {
		return "target"
	}
	return name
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
