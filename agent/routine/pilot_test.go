package routine_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"porthole/agent/routine"
	"porthole/agent/tools"
	"porthole/sandbox"
)

type inputs = map[string]string

// turn is a page, with "; " between its lines, and what is done there: an action, a reference and perhaps a value.
type turn struct{ page, call string }

var monday = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)

func noContext(string) (string, error) { return "", nil }

func view(page string) *sandbox.View {
	return &sandbox.View{URL: "https://shop.example/", Text: strings.ReplaceAll(page, "; ", "\n")}
}

// outcomes are what a call may lead to, by the word that follows " => ".
var outcomes = map[string]*sandbox.Effects{
	"alert":   {Alerts: []string{"Sold out"}, Changed: true},
	"sent":    {Requests: []sandbox.Request{{Method: "POST", URL: "https://shop.example/codes?n=1", Outcome: "200 OK"}}},
	"pending": {Requests: []sandbox.Request{{Method: "POST", URL: "https://shop.example/codes?n=2"}}},
	"failed":  {Requests: []sandbox.Request{{Method: "POST", URL: "https://shop.example/a", Outcome: "500", Failed: true}}},
}

var interact = &tools.Tool{Name: "browser-interact", Traits: tools.Writes | tools.Acts}

func do(pilot *routine.Pilot, call, outcome string) {
	parts := strings.SplitN(call+" ", " ", 3)
	arguments := map[string]any{"action": parts[0], "target": parts[1]}
	if value := strings.TrimSpace(parts[2]); value != "" {
		arguments["value"] = value
	}
	pilot.Did(interact, tools.Result{Arguments: arguments, Effects: outcomes[outcome], Wrote: true, Element: &sandbox.Element{Ref: parts[1]}})
}

// learn returns the routine that some turns make, as it comes back from a store.
func learn(t *testing.T, job routine.Job, turns ...turn) (known *routine.Routine) {
	pilot := routine.NewPilot(job, nil)
	for _, turn := range turns {
		_, _ = pilot.Next(view(turn.page), noContext)
		call, result, _ := strings.Cut(turn.call, " => ")
		do(pilot, call, result)
	}
	stored, err := json.Marshal(pilot.Learnt())
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(stored, &known))
	require.NoError(t, known.Check())
	return known
}

// offered returns the call that a pilot would replay at a page, in a turn's form, or "" if it asks the model.
func offered(pilot *routine.Pilot, page string) string {
	calls, _ := pilot.Next(view(page), noContext)
	if len(calls) == 0 {
		return ""
	}
	var args struct{ Action, Target, Value string }
	_ = json.Unmarshal([]byte(calls[0].Arguments), &args)
	return strings.TrimSpace(args.Action + " " + args.Target + " " + args.Value)
}

func TestWhenAStepIsReplayed(t *testing.T) {
	const (
		rows    = `| Kettle | 20.00 |; button "Buy" @e1 near="Kettle"; | Lamp | 35.00 |; button "Buy" @e2 near="Lamp"`
		swapped = `| Lamp | 35.00 |; button "Buy" @e1 near="Lamp"; | Kettle | 20.00 |; button "Buy" @e2 near="Kettle"`
		field   = `textbox "Note" @e1`
		days    = `gridcell "4" @e1; gridcell "5" @e2; gridcell "6" @e3`
	)
	for name, c := range map[string]struct {
		task         string
		was, is      inputs
		learnt       turn
		page, replay string
		daysLater    int
	}{
		"another input is typed": {task: "Write to {{who}}", was: inputs{"who": "Kim"}, is: inputs{"who": `Lee "{{x}}"`}, learnt: turn{field, "fill @e1 Kim"}, replay: `fill @e1 Lee "{{x}}"`},
		"the task's own words":   {task: "Write hello there to Kim", learnt: turn{field, "fill @e1 hello there"}, replay: "fill @e1 hello there"},
		"a secret":               {task: "Log in with {{PIN}}", learnt: turn{field, "fill @e1 {{PIN}}"}, replay: "fill @e1 {{PIN}}"},
		"a value from the page":  {task: "Copy the code", learnt: turn{"Code 4711; " + field, "fill @e1 4711"}},
		"a value worked out":     {task: "Book for tomorrow", learnt: turn{field, "fill @e1 2027-01-05"}},
		"two inputs were alike":  {task: "Order {{n}} for {{m}}", was: inputs{"n": "2", "m": "2"}, is: inputs{"n": "3", "m": "2"}, learnt: turn{field, "fill @e1 2"}},
		"an input was read, not used": {
			task: "Order with wrapping: {{wrap}}", was: inputs{"wrap": "yes"}, is: inputs{"wrap": "no"}, learnt: turn{`checkbox "Wrapping" @e1`, "check @e1"},
		},

		"a text like a reference": {task: "Play the move e1", learnt: turn{field, "fill @e1 e1"}, page: `textbox "Note" @e8`, replay: "fill @e8 e1"},
		"an action as it was once stored": {
			task: "Send it to {{land}}", was: inputs{"land": "Norway"}, is: inputs{"land": "Peru"},
			learnt: turn{`combobox "To" @e1`, "select_option @e1 Norway"}, replay: "select_option @e1 Peru",
		},

		"an input names the row":      {task: "Buy the {{item}}", was: inputs{"item": "kettle"}, is: inputs{"item": "lamp"}, learnt: turn{rows, "click @e1"}, replay: "click @e2"},
		"a named row has moved":       {task: "Buy the kettle", learnt: turn{rows, "click @e1"}, page: swapped, replay: "click @e2"},
		"a picked row has moved":      {task: "Buy something for me", learnt: turn{rows, "click @e1"}, page: swapped},
		"a pick among the same rows":  {task: "Buy the cheapest", learnt: turn{rows, "click @e1"}, replay: "click @e1"},
		"a rival's price has changed": {task: "Buy the cheapest", learnt: turn{rows, "click @e1"}, page: strings.Replace(rows, "35.00", "15.00", 1)},
		"its own price has changed":   {task: "Buy the kettle", learnt: turn{rows, "click @e1"}, page: strings.Replace(rows, "20.00", "200.00", 1)},
		"a day picked yesterday":      {task: "Book for tomorrow", learnt: turn{days, "click @e2"}, daysLater: 1},
		"a short input in a name":     {task: "Go to seat {{n}}", was: inputs{"n": "5"}, is: inputs{"n": "6"}, learnt: turn{days, "click @e2"}},

		"the task's words in another case": {task: "Write hello to Kim", learnt: turn{field, "fill @e1 Hello"}, replay: "fill @e1 Hello"},
		"a letter names the choice": {
			task: "Order the size {{size}}", was: inputs{"size": "S"}, is: inputs{"size": "L"},
			learnt: turn{`radio "S" @e1; radio "L" @e2`, "check @e1"}, replay: "check @e2",
		},
		"a number names the row": {
			task: "Pay the invoice {{n}}", was: inputs{"n": "1042"}, is: inputs{"n": "1043"},
			learnt: turn{`button "Pay" @e1 near="1042 20.00"; button "Pay" @e2 near="1043 35.00"`, "click @e1"}, replay: "click @e2",
		},
		"the only room is not today's": {task: "Book the room {{n}}", was: inputs{"n": "12"}, is: inputs{"n": "14"}, learnt: turn{`link "Room 12" @e1`, "click @e1"}},
		"a condition on the row that an input names": {
			task: "Buy the {{item}} if it is under 30", was: inputs{"item": "kettle"}, is: inputs{"item": "lamp"}, learnt: turn{rows, "click @e1"},
		},
		"a condition on the day":       {task: "Pay the bill if it is due today", learnt: turn{`Due 4 January 2027; button "Pay" @e1`, "click @e1"}, daysLater: 1},
		"the same pick on another day": {task: "Buy the cheapest", learnt: turn{rows, "click @e1"}, daysLater: 1, replay: "click @e1"},
		"a timetable has changed": {
			task: "Book the earliest", learnt: turn{`Oslo 09:10; link "Oslo" @e1; Rome 11:40; link "Rome" @e2`, "click @e1"},
			page: `Oslo 12:10; link "Oslo" @e1; Rome 11:40; link "Rome" @e2`,
		},
		"a time that the task weighs": {task: "Order it if it comes before 17:00", learnt: turn{`Comes 16:30; button "Order" @e1`, "click @e1"}, page: `Comes 18:30; button "Order" @e1`},
		"rows that differ in their ids alone": {
			task: "Close the first ticket", learnt: turn{`link "TCK-10001" @e1; link "TCK-10002" @e2`, "click @e1"}, page: `link "TCK-10002" @e1; link "TCK-10001" @e2`,
		},
		"a cart that is not empty": {task: "Go to the end", learnt: turn{`link "Cart (0)" @e2; button "Go" @e1`, "click @e1"}, page: `link "Cart (2)" @e2; button "Go" @e1`},
		"counters and tokens beside a pick": {
			task: "Buy the cheapest", learnt: turn{`Visitors: 41; Made in 0.02 s, 3 minutes ago; csrf=ab1/x+; 9:15 AM; ` + rows, "click @e1"},
			page: `Visitors: 1,207; Made in 0.4 s, 1 hour ago; csrf=Zk77qq; 5:40 PM; ` + rows, replay: "click @e1",
		},
		"noise": {
			task: "Go to the end", learnt: turn{`4 January 2027 09:15:02; Session 8f3a9c21d4; button "Go" @e1`, "click @e1"},
			page: `5 January 2027 17:40:55; Session 77b0e1aa90; button "Go" @e7`, daysLater: 1, replay: "click @e7",
		},
		"a time that points at the target": {
			task: "Book the slot", learnt: turn{`Yours is at 10:30; button "10:30" @e1; button "11:00" @e2`, "click @e1"},
			page: `Yours is at 11:00; button "10:30" @e1; button "11:00" @e2`,
		},
		"a banner": {task: "Go to the end", learnt: turn{`button "Go" @e1`, "click @e1"}, page: `Closed today; button "Go" @e1`},
		"doubled":  {task: "Go to the end", learnt: turn{`button "Go" @e1`, "click @e1"}, page: `button "Go" @e1; button "Go" @e2`},
		"another frame": {
			task: "Go to the end", learnt: turn{`[frame from "a"]; [end of frame]; button "Go" @e1`, "click @e1"},
			page: `[frame from "a"]; button "Go" @e1; [end of frame]`,
		},
	} {
		known := learn(t, routine.Job{Template: c.task, Inputs: c.was, Day: monday}, c.learnt)
		pilot := routine.NewPilot(routine.Job{Template: c.task, Inputs: c.is, Day: monday.AddDate(0, 0, c.daysLater)}, known)
		assert.Equal(t, c.replay, offered(pilot, cmp.Or(c.page, c.learnt.page)), name)
	}
}

// Each case is learnt whole. Today's run makes its own first call, and then meets the second page.
func TestWhenALaterStepIsReplayed(t *testing.T) {
	const field, order = `textbox "Field" @e1`, `button "Order" @e1`
	for name, c := range map[string]struct {
		task          string
		was, is       inputs
		learnt, today []turn // today's last call is the one to be replayed, if any
	}{
		"another quantity brings other amounts": {
			"Order {{n}} for the first name Kim", inputs{"n": "1"}, inputs{"n": "3"},
			[]turn{{field, "fill @e1 1"}, {`1 item; button "Pay 12.50" @e1`, "click @e1"}}, []turn{{field, "fill @e1 3"}, {`3 items; button "Pay 37.50" @e1`, "click @e1"}},
		},
		"a condition on an amount": {
			"Send {{sum}}. Do it only if the balance covers it", inputs{"sum": "50"}, inputs{"sum": "900"},
			[]turn{{field, "fill @e1 50"}, {"Balance 100; " + order, "click @e1"}}, []turn{{field, "fill @e1 900"}, {"Balance 100; " + order, ""}},
		},
		"another option is chosen": {
			"Send it to {{land}}", inputs{"land": "Norway"}, inputs{"land": "Peru"},
			[]turn{{`combobox "To" @e1`, "selectOption @e1 Norway"}, {`combobox "To" @e2 value="Norway" options=["Norway", "Peru"]; ` + order, "click @e1"}},
			[]turn{{`combobox "To" @e1`, "selectOption @e1 Peru"}, {`combobox "To" @e2 value="Peru" options=["Norway", "Peru"]; ` + order, "click @e1"}},
		},
		"the footer holds the old input by chance": {
			"Send it to {{city}}", inputs{"city": "Bergen"}, inputs{"city": "Lima"},
			[]turn{{field + "; Made in Bergen", "fill @e1 Bergen"}, {order + "; Made in Bergen", "click @e1"}},
			[]turn{{field + "; Made in Bergen", "fill @e1 Lima"}, {order + "; Made in Bergen", "click @e1"}},
		},
		"the page has kept the old input": {
			"Send it to {{city}}", inputs{"city": "Bergen"}, inputs{"city": "Lima"},
			[]turn{{field, "fill @e1 Bergen"}, {"To Bergen; " + order, "click @e1"}}, []turn{{field, "fill @e1 Lima"}, {"To Bergen; " + order, ""}},
		},
		"an alert has spoken": {
			"Go to the end", nil, nil,
			[]turn{{field, "click @e1"}, {order, "click @e1"}}, []turn{{field, `click @e1 => alert`}, {order, ""}},
		},
		"an earlier notice may bear on the last write": {
			"Go to the end", nil, nil,
			[]turn{{`link "On" @e1`, "click @e1"}, {order, "click @e1"}}, []turn{{`Buy nothing today; link "On" @e1`, "click @e1"}, {order, ""}},
		},
		"a renamed link does not": {
			"Go to the end", nil, nil,
			[]turn{{`link "On" @e1`, "click @e1"}, {order, "click @e1"}}, []turn{{`link "Onward" @e1`, "click @e1"}, {order, "click @e1"}},
		},
		"a value from a page is in the task by chance": {
			"Copy the quantity to the form for dock 2", nil, nil,
			[]turn{{`Quantity 2; link "On" @e1`, "click @e1"}, {field, "fill @e1 2"}}, []turn{{`Quantity 5; link "On" @e1`, "click @e1"}, {field, ""}},
		},
	} {
		known := learn(t, routine.Job{Template: c.task, Inputs: c.was, Day: monday}, c.learnt...)
		pilot := routine.NewPilot(routine.Job{Template: c.task, Inputs: c.is, Day: monday}, known)
		offered(pilot, c.today[0].page)
		call, result, _ := strings.Cut(c.today[0].call, " => ")
		do(pilot, call, result)
		assert.Equal(t, c.today[1].call, offered(pilot, c.today[1].page), name)
	}
}

func TestAnInputMayBeHeldInAnAddress(t *testing.T) {
	const task = "Open http://127.0.0.1:8/item/{{n}} and order it"
	job := func(n string) routine.Job {
		return routine.Job{Template: task, Inputs: inputs{"n": n}, Start: "http://127.0.0.1:8/item/" + n}
	}
	known := learn(t, job("1"), turn{`Item 1, 20.00; button "Order" @e1`, "click @e1"})
	assert.Equal(t, "click @e1", offered(routine.NewPilot(job("2"), known), `Item 2, 35.00; button "Order" @e1`))

	was, is := job("1"), job("a/b")
	was.Start, is.Start = "", ""
	first := routine.NewPilot(was, nil)
	_, _ = first.Next(nil, noContext)
	first.Did(&tools.Tool{Name: "browser-navigate", Traits: tools.Acts}, tools.Result{Arguments: map[string]any{"url": "http://127.0.0.1:8/item/1"}})
	calls, doubt := routine.NewPilot(is, first.Learnt()).Next(nil, noContext)
	require.NoError(t, doubt)
	assert.JSONEq(t, `{"url": "http://127.0.0.1:8/item/a%2Fb"}`, calls[0].Arguments)
}

func TestAChangedTaskOrSiteLearnsAnew(t *testing.T) {
	job := routine.Job{Template: "Go to the end", Start: "https://shop.example/a"}
	known := learn(t, job, turn{`button "Go" @e1`, "click @e1"})
	for _, other := range []routine.Job{{Template: "Go to the start", Start: job.Start}, {Template: job.Template, Start: "https://other.example/a"}} {
		assert.Empty(t, offered(routine.NewPilot(other, known), `button "Go" @e1`))
	}
}

func TestReplayPicksUpAgainButNotAChoiceThatRestsOnWhatChanged(t *testing.T) {
	job := routine.Job{Template: "Order the size in the note"}
	const sizes = `radio "S" @e1; radio "L" @e2`
	known := learn(t, job, turn{`Size L, please; link "On" @e1`, "click @e1"}, turn{`link "Further" @e1`, "click @e1"}, turn{sizes, "check @e2"})
	pilot := routine.NewPilot(job, known)

	require.Empty(t, offered(pilot, `Size S, please; link "On" @e1`))
	do(pilot, "click @e1", "")
	require.Equal(t, "click @e1", offered(pilot, `link "Further" @e1`))
	do(pilot, "click @e1", "")
	assert.Empty(t, offered(pilot, sizes))
}

func TestAWriteThatTheModelHasMadeIsNotRepeated(t *testing.T) {
	job := routine.Job{Template: "Send the code"}
	const form = `textbox "Code" @e1; button "Send" @e2`
	known := learn(t, job, turn{form, "fill @e1 4711"}, turn{form, "click @e2 => sent"})
	for submit, sent := range map[string]string{"click @e2": "sent", "press @e1 Enter": "sent", "press @e2 Enter": "pending"} {
		pilot := routine.NewPilot(job, known)
		require.Empty(t, offered(pilot, form))
		do(pilot, "fill @e1 1234", "")
		do(pilot, submit, sent)
		assert.Empty(t, offered(pilot, form), submit)
	}
}

func TestReplayEndsWhenACallGoesWrongOrAPersonStepsIn(t *testing.T) {
	job := routine.Job{Template: "Go to the end"}
	known := learn(t, job, turn{`button "A" @e1`, "click @e1"}, turn{`button "B" @e1`, "click @e1"})
	for name, after := range map[string]func(*routine.Pilot){
		"it failed":          func(*routine.Pilot) {},
		"its request failed": func(p *routine.Pilot) { do(p, "click @e1", "failed") },
		"guidance":           func(p *routine.Pilot) { do(p, "click @e1", ""); p.Interrupt() },
	} {
		pilot := routine.NewPilot(job, known)
		require.NotEmpty(t, offered(pilot, `button "A" @e1`))
		after(pilot)
		assert.Empty(t, offered(pilot, `button "B" @e1`), name)
	}
}

// Work is counted in allocations, which a busy machine does not change.
func TestAStepCostsTheSameHoweverManyCameBefore(t *testing.T) {
	job := routine.Job{Template: "Go to the end"}
	page := func(step int, clock string) string {
		return fmt.Sprintf(`Page %d at 09:15:%s; Item %[1]d costs 3; Item %[1]d weighs 4; link "On" @e1`, step, clock)
	}
	cost := func(steps int) float64 {
		var turns []turn
		for step := range steps {
			turns = append(turns, turn{page(step, "01"), "hover @e1"})
		}
		known := learn(t, job, turns...)
		for _, turn := range known.Turns {
			turn.Calls[0].Wrote = false
		}
		return testing.AllocsPerRun(1, func() {
			pilot := routine.NewPilot(job, known)
			for step := range steps {
				require.NotEmpty(t, offered(pilot, page(step, "59")))
				pilot.Did(interact, tools.Result{})
			}
		}) / float64(steps)
	}
	assert.Less(t, cost(200), 1.5*cost(20))
}

func TestFillNeverLooksIntoAValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.SampledFrom([]string{"{{a}}", "${b}", "{{", "}}", "$1", "b", " "})
		a, b := strings.Join(rapid.SliceOf(piece).Draw(t, "a"), ""), strings.Join(rapid.SliceOf(piece).Draw(t, "b"), "")
		require.Equal(t, fmt.Sprintf("%s, %s and {{c}}", a, b), routine.Fill("{{ a }}, ${b} and {{c}}", inputs{"a": a, "b": b}))
	})
}

func TestStepsShowPlaceholders(t *testing.T) {
	known := learn(t, routine.Job{Template: "Write to {{who}}", Inputs: inputs{"who": "Kim"}},
		turn{`textbox "To" @e1`, "fill @e1 Kim"}, turn{`textbox "Code" @e1`, "fill @e1 4711"})
	steps := known.Steps()
	assert.JSONEq(t, `{"action": "fill", "target": "textbox \"To\"", "value": "{{who}}"}`, string(steps[0].Arguments))
	assert.Equal(t, []bool{true, false}, []bool{steps[0].Replayable, steps[1].Replayable})
	assert.NotRegexp(t, regexp.MustCompile(`@e\d`), string(steps[1].Arguments))
}
