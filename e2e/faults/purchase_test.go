//go:build e2e || soak

package faults

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/operator/client"
	"porthole/operator/request"
	"porthole/stream"
)

// A purchase is a run as a workflow engine knows it: started until it is accepted, and then read to its end.
type purchase struct {
	site  *site
	buyer string
	// The rest may be read once ended is closed.
	id    string
	seen  []stream.Event
	err   error
	ended chan struct{}
}

// buy starts a purchase on one node and reads it from another, in the background.
func (s *site) buy(buyer string, start, read *client.Client, onEvent func(stream.Event), more ...fields) *purchase {
	p, r := &purchase{site: s, buyer: buyer, ended: make(chan struct{})}, s.request(buyer, more...)
	go func() {
		defer close(p.ended)
		var refused error
		p.err = retry(s.t.Context(), func() error {
			run, err := start.Start(s.t.Context(), r)
			if refusal, ok := errors.AsType[*request.Refusal](err); ok && refusal.Status != http.StatusServiceUnavailable {
				refused, err = err, nil
			}
			p.id = run.ID
			return err
		})
		if p.err = errors.Join(p.err, refused); p.err == nil {
			p.err = retry(s.t.Context(), func() error { _, err := read.Get(s.t.Context(), p.id); return err })
		}
		if p.err == nil {
			p.seen, p.err = follow(s.t.Context(), read, p.id, onEvent)
		}
	}()
	return p
}

func follow(ctx context.Context, c *client.Client, id string, onEvent func(stream.Event)) (events []stream.Event, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for event, err := range c.Follow(ctx, id) {
		if err != nil {
			return events, err
		}
		if events = append(events, event); onEvent != nil {
			onEvent(event)
		}
	}
	return events, nil
}

// done waits for the run's last event.
func (p *purchase) done() stream.Event {
	t := p.site.t
	t.Helper()
	await(t, "the end of "+p.buyer, p.ended)
	require.NoError(t, p.err, "%s, run %s, after\n%s", p.buyer, p.id, transcript(p.seen))
	return p.seen[len(p.seen)-1]
}

// The ways in which a purchase can come out.
const (
	bought      = "bought"
	notBought   = "ended before buying"
	confirmed   = "ended after a confirmed purchase"
	unconfirmed = "ended with the purchase unconfirmed"
)

// audit holds what the reader saw against what a node now has stored, and against the shop's books.
func (p *purchase) audit(c *client.Client) (outcome string) {
	t := p.site.t
	t.Helper()
	done, story := p.done(), p.buyer+":\n"+transcript(p.seen)
	for i, event := range p.seen {
		require.EqualValues(t, i+1, event.Seq, story)
	}
	stored, err := follow(t.Context(), c, p.id, nil)
	require.NoError(t, err, story)
	assert.Equal(t, transcript(p.seen), transcript(stored), "an event was lost or changed")
	run, err := c.Start(t.Context(), p.site.request(p.buyer))
	if conflict, ok := errors.AsType[*request.Refusal](err); ok && conflict.Status == http.StatusConflict { // it had more fields
		run, err = c.Get(t.Context(), conflict.RunID)
	}
	require.NoError(t, err, story)
	assert.Equal(t, done.ID(), fmt.Sprint(run.ID, ":", run.Seq), "the key leads to another run, or an event follows done")
	for _, artifact := range done.Artifacts {
		sum := sha256.New()
		require.NoError(t, c.Download(t.Context(), p.id, artifact.Name, sum), story)
		assert.Equal(t, artifact.SHA256, hex.EncodeToString(sum.Sum(nil)), artifact.Name)
	}

	orders := p.site.orders(p.buyer)
	require.LessOrEqual(t, len(orders), 1, "bought twice: "+story)
	switch {
	case done.Success:
		require.Len(t, orders, 1, story)
		assert.Contains(t, done.FinalResult, orders[0])
		return bought
	case len(orders) == 0:
		return notBought
	case slices.ContainsFunc(p.seen, func(e stream.Event) bool { return e.Call != nil && e.OK && strings.Contains(e.Result, "Place order") }):
		return confirmed
	}
	require.NotNil(t, done.UnconfirmedAction, "a purchase that nothing tells of: "+story)
	assert.Contains(t, done.UnconfirmedAction.Description, "Place order")
	return unconfirmed
}

// signedLink matches what differs in a link between two readings: the node, and the signature.
var signedLink = regexp.MustCompile(`((?:screenshot|_url|"url)":")http://[^/]+([^"?]*)[^"]*`)

func transcript(events []stream.Event) string {
	var lines strings.Builder
	for _, event := range events {
		lines.Write(append(signedLink.ReplaceAll(stream.Marshal(event), []byte("$1$2")), '\n'))
	}
	return lines.String()
}
