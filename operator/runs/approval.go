package runs

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/stream"
)

// approve is the policy behind the gate: it decides whether a write needs a person's yes, and gets it.
func (d *desk) approve(ctx context.Context, intent tools.Intent) (asked bool, err error) {
	req := d.e.plan.Request
	d.mu.Lock()
	newHost := req.ApproveWrites == "host" && !d.approved[intent.Host]
	d.mu.Unlock()

	question := stream.Question{Kind: stream.Approval, Action: &intent.Write}
	switch {
	case newHost:
		question.Text = fmt.Sprintf("Allow this run to make changes on %s? It would begin with: %s", intent.Host, intent.Description)
	case req.ApproveWrites == "each" || mentions(intent, req.ApproveBefore):
		question.Text = fmt.Sprintf("Allow this on %s? %s", intent.Host, intent.Description)
	default:
		return false, nil
	}

	reply, err := d.ask(ctx, question)
	switch {
	case err != nil:
		return true, err
	case reply == nil:
		return true, errors.New("this needs a person's approval, and nobody gave it in time, so it was not done")
	case !*reply.Approve:
		return true, errors.New(strings.TrimSpace("a person declined this, so it was not done. Do not try it another way. " + reply.Text))
	}
	d.mu.Lock()
	d.approved[intent.Host] = true
	d.mu.Unlock()
	return true, d.awaitResume(ctx)
}

// mentions reports whether a write's control or page holds one of the words, whatever their case and spacing.
func mentions(intent tools.Intent, words []string) bool {
	decoded, _ := url.QueryUnescape(intent.URL)
	fold := func(s string) string { return strings.ToLower(text.Line(s)) }
	return slices.ContainsFunc(append([]string{intent.URL, decoded}, intent.Controls...), func(place string) bool {
		place = fold(place)
		return slices.ContainsFunc(words, func(word string) bool { return fold(word) != "" && strings.Contains(place, fold(word)) })
	})
}
