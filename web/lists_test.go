package web_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"porthole/agent/model/modeltest"
	"porthole/operator"
)

// post calls the API from the page, and returns the ID of the run that it answers with.
func (p *person) post(path, body string) string {
	p.t.Helper()
	return p.text(fmt.Sprintf(`fetch("operator/%s", {method: "POST", body: JSON.stringify(%s)}).then((r) => r.json()).then((run) => run.run_id ?? run.error.message)`, path, body))
}

func TestRunsArePagedAndFiltered(t *testing.T) {
	t.Parallel()
	p := arrive(t, modeltest.Sequence(), func(c *operator.Config) { c.MaxRuns = new(0) }) // so that they stay in the queue
	oldest := p.post("runs", `{task: "The oldest", thread_id: "first"}`)
	for n := range 25 {
		p.post("runs", `{task: "Task `+strconv.Itoa(n)+`"}`)
	}
	p.post("runs/"+oldest+"/cancel", "{}")
	rows := func(count int, first string) {
		t.Helper()
		p.until(`((rows) => rows.length === %s && rows[0].textContent === %s)(document.querySelectorAll("td.main"))`, count, first)
	}
	p.press("Runs")
	rows(25, "Task 24")
	p.press("Older")
	rows(1, "The oldest")
	p.press("Newer")
	rows(25, "Task 24")
	p.press("Cancelled")
	rows(1, "The oldest")
	p.press("Queued")
	rows(25, "Task 24")
	p.fill("thread", "first")
	p.sees(".empty", "No run matches")
	p.press("All")
	rows(1, "The oldest")
}

func TestARoutineIsShownAndItsReplayMarked(t *testing.T) {
	t.Parallel()
	p := arrive(t, func(turn modeltest.Turn) modeltest.Answer {
		if turn.Sees("Ordered") {
			return modeltest.Finish("Ordered")
		}
		return modeltest.Fill(turn.Ref(`textbox "Name"`), "Zoë").And(modeltest.Click(turn.Ref(`button "Place order"`)))
	})
	request := fmt.Sprintf(`{task: "Order for Zoë", routine: "tea/order", start_url: %q}`, newShop(t))
	p.post("runs?wait=120", request)
	p.text(`location.hash = "#/runs/` + p.post("runs?wait=120", request) + `"`)
	p.sees("#step-1", "replayed")
	p.press("Manage")
	p.press("Show the steps of tea/order")
	p.sees(".routine", "Place order")
	p.audit()
	p.press("Delete tea/order")
	p.press("Delete")
	p.sees(".empty", "No routines yet")
}

func TestALongRunOpensAtItsEndAndThenHasItsBeginning(t *testing.T) {
	t.Parallel()
	p := arrive(t, func(turn modeltest.Turn) (answer modeltest.Answer) {
		if turn.Number > 3 {
			return modeltest.Finish("Looked")
		}
		for n := range 4 {
			answer = answer.And(modeltest.Call("browser-find", modeltest.Args{"text": strings.Repeat("x", turn.Number) + strconv.Itoa(n)}))
		}
		return answer
	})
	id := p.post("runs?wait=120", `{task: "Look", enable_recording: false}`)
	// The story is told that the run is longer than it is, which puts its first step beyond the last events.
	assert.Equal(t, "false true", p.text(`Promise.all([import("/assets/story.js"), fetch("operator/runs/`+id+`").then((r) => r.json())]).then(([{Story}, run]) =>
		new Promise((resolve) => {
			const seen = new Set();
			const story = Story.of({...run, seq: 260}, new AbortController().signal, () => {
				if (story.done && seen.add(Boolean(story.steps[1].end)).has(true)) resolve([...seen].join(" "));
			});
		}))`))
}
