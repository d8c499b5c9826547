package mcp

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"porthole/internal/text"
	"porthole/operator/request"
	"porthole/stream"
)

// approvalTime is how long a write waits for a person. No answer means no.
const approvalTime = 5 * time.Minute

// Approval is a client's first write on a host, which waits for a person.
type Approval struct {
	ID     string       `json:"id"`
	Client string       `json:"client"`
	Action stream.Write `json:"action"`
}

type approval struct {
	Approval
	decision chan bool
}

// decide gives the answer, unless another came first.
func (a *approval) decide(allowed bool) {
	select {
	case a.decision <- allowed:
	default:
	}
}

// approve decides on every write of the client and of its tasks. One that no grant covers is put to a person, in the
// dashboard and by elicitation at once; the first answer holds.
func (c *client) approve(ctx context.Context, write stream.Write) (asked bool, err error) {
	s, t := c.service, c.tenant
	s.mu.Lock()
	if slices.ContainsFunc(t.grants, func(g Grant) bool { return g.covers(c.id, write.Host) }) {
		s.mu.Unlock()
		return false, nil
	}
	a := &approval{Approval{ID: strings.ToLower(rand.Text()), Client: c.id, Action: write}, make(chan bool, 1)}
	t.approvals = append(t.approvals, a)
	t.change()
	s.mu.Unlock()

	err = c.await(ctx, a)
	s.mu.Lock()
	defer s.mu.Unlock()
	t.approvals = slices.DeleteFunc(t.approvals, func(other *approval) bool { return other == a })
	if g := (Grant{Host: write.Host, Client: c.id}); err == nil && !slices.ContainsFunc(t.grants, func(g Grant) bool { return g.covers(c.id, write.Host) }) {
		t.grant(g)
	}
	t.change()
	return true, err
}

// await returns nil for a yes. It gives up as soon as neither the client nor a dashboard can show the question.
func (c *client) await(ctx context.Context, a *approval) error {
	host := text.Clip(a.Action.Host, 200)
	remedy := fmt.Sprintf("A person can allow it in Porthole's dashboard, or start Porthole with --allow-writes %s", host)
	ctx, cancel := context.WithTimeoutCause(ctx, approvalTime,
		fmt.Errorf("changes on %s need approval, and nobody gave it in time, so nothing was done. %s", host, remedy))
	defer cancel()

	unasked := make(chan struct{})
	go func() {
		if !c.elicit(ctx, a) {
			close(unasked)
		}
	}()
	var recheck <-chan time.Time
	for {
		select {
		case allowed := <-a.decision:
			if !allowed {
				return fmt.Errorf("a person declined changes on %s, so nothing was done. Do not try it another way", host)
			}
			return context.Cause(ctx)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-unasked:
			unasked = nil
		case <-recheck:
		}
		c.service.mu.Lock()
		attended := c.tenant.attended()
		c.service.mu.Unlock()
		if !attended && len(a.decision) == 0 {
			return fmt.Errorf("changes on %s need a person's approval, and there is nobody to ask, so nothing was done. %s", host, remedy)
		}
		recheck = time.After(time.Second)
	}
}

// elicit asks through the client. It reports false if that has no way to ask, or its person put the question away.
func (c *client) elicit(ctx context.Context, a *approval) (answered bool) {
	answer, err := c.peer.Elicit(ctx, &sdk.ElicitParams{
		Message: fmt.Sprintf("Allow clicking, typing and other changes on %s until this session ends? It would begin with: %s",
			text.Clip(a.Action.Host, 200), text.Clip(text.Line(a.Action.Description), 500)),
		RequestedSchema: &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}},
	})
	if err != nil || answer.Action == "cancel" {
		return false
	}
	a.decide(answer.Action == "accept")
	return true
}

// Decide answers an approval. A yes grants its host to its client.
func (s *Service) Decide(tenant, id string, allowed bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.tenant(tenant).approvals {
		if a.ID == id {
			a.decide(allowed)
			return nil
		}
	}
	return request.NotFound("no write is waiting for this approval; it has been answered or given up")
}
