package agent

import (
	"context"
	"maps"
	"slices"
	"strings"

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
	"porthole/sandbox/outline"
	"porthole/stream"
)

// recap is what a routine has done that the model has not been told.
type recap struct {
	parts []string
	// What the model has had, or will have with the recap: the lines of any page, of every page, and of the latest.
	any, every, latest map[string]bool
	latestURL          string
}

// replay takes a turn from the routine, if it has one that holds. It reports whether it did.
func (r *run) replay(ctx context.Context) bool {
	if r.Pilot == nil || r.last {
		return false
	}
	calls, doubt := r.Pilot.Next(r.view, func(ref string) (string, error) {
		element, err := r.Session.Resolve(ctx, ref)
		if err != nil {
			return "", err
		}
		return element.Around(ctx)
	})
	if doubt != nil {
		r.step.Doubt = doubt.Error()
	}
	if len(calls) == 0 {
		return false
	}

	r.result.Steps++
	r.result.ReplayedSteps++
	r.step.Replayed = true
	r.emit(stream.Event{Type: stream.Thoughts, Thoughts: "From the routine: " + inWords(calls)})
	r.recap.addPage(r.view)
	b, results := r.runCalls(ctx, model.Message{Calls: calls})
	for i, result := range results {
		r.recap.parts = append(r.recap.parts, "- "+tools.Result{Text: inWords(calls[i : i+1])}.String()+": "+result.Text)
	}

	ctx, done := r.glance(ctx)
	defer done()
	seen, _ := r.Session.Look(ctx, false) // with no view nothing more is replayed, and the model is told why
	if r.view = seen.View; seen.Text != "" {
		r.recap.parts = append(r.recap.parts, tools.Result{Text: seen.Text}.String())
	}
	r.heed(ctx, b.interruption)
	return true
}

// addPage keeps what a page says as a replayed turn is about to leave it, since the answer may need that.
// Words that one other page had too, such as "In stock", are still news of this one.
func (c *recap) addPage(view *sandbox.View) {
	const longest = 6000
	if view == nil {
		return
	}
	lines := map[string]bool{}
	var news []string
	for _, line := range view.Lines {
		words := outline.WithoutRefs(line.String())
		told := c.every[words] || c.latest[words] && view.URL == c.latestURL || c.any[words] && line.Role == "link"
		if lines[words] = true; !told && !slices.Contains([]string{"button", "textbox", "searchbox"}, line.Role) {
			news = append(news, words)
		}
	}
	if c.any == nil {
		c.any, c.every = map[string]bool{}, maps.Clone(lines)
	}
	maps.Copy(c.any, lines)
	maps.DeleteFunc(c.every, func(words string, _ bool) bool { return !lines[words] })
	c.latest, c.latestURL = lines, view.URL
	// The model has seen the page at which replay begins.
	if len(news) > 0 && len(c.parts) > 0 {
		c.parts = append(c.parts, tools.Result{Content: text.Clip(strings.Join(news, "\n"), longest)}.String())
	}
}

// handOver tells the model what the routine has done, and shows it the whole present page.
func (r *run) handOver(ctx context.Context) {
	if len(r.recap.parts) == 0 {
		return
	}
	r.history.tell(replayedNotice + "\n" + strings.Join(r.recap.parts, "\n"))
	r.history.results, r.recap.parts = r.recap.parts, nil

	message := model.Message{Role: model.User, Text: handOverNotice}
	if r.view != nil {
		message.Text += "\n" + tools.RenderView(*r.view) // even as changes: what came and went is in no later view
	}
	if r.view == nil || !r.view.Whole {
		ctx, done := r.glance(ctx)
		defer done()
		r.look(ctx, &message, true)
	}
	r.history.add(message)
}
