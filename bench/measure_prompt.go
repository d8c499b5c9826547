package main

import (
	"context"
	"encoding/json"
	"strings"

	"porthole/agent/model/modeltest"
)

func init() { measure("prompt", served(prompt)) }

// prompt measures what every request costs, and how much of one a provider's cache can serve, over a run of 30 steps.
func prompt(ctx context.Context, r *rig, s *service) error {
	const steps, settled = 30, 5
	porthole := &streamed{service: s}
	t := &trial{rig: r, ctx: ctx, driver: porthole}
	var requests []modeltest.Turn
	step := func(do func()) {
		do()
		requests = append(requests, porthole.last)
	}
	for len(requests) < steps {
		form, small := r.site.visit("form", visit{}), r.site.visit("small", visit{})
		step(func() { t.open(form) })
		step(func() { t.order(form) })
		step(func() { t.open(small) })
		step(func() { t.press(small, 1) })
	}
	if t.rest(); t.err != nil {
		return t.err
	}

	var shares float64
	for i := settled; i < steps; i++ {
		before, now := promptOf(requests[i-1]), promptOf(requests[i])
		same := 0
		for same < min(len(before), len(now)) && before[same] == now[same] {
			same++
		}
		shares += tokens(now[:same]) / tokens(now)
	}
	r.results.own("Share of a request that begins as the last did, mean of steps 6–30, %", 100*shares/(steps-settled))
	requests[0].Messages = nil
	r.results.own("Prompt and default tools, tokens", tokens(promptOf(requests[0])))
	return nil
}

// promptOf lays a request out in the order that providers cache it: tools, system prompt, messages.
func promptOf(request modeltest.Turn) string {
	var sent struct{ Tools json.RawMessage }
	_ = json.Unmarshal(request.Body, &sent) // the model has read it already
	parts := []string{string(sent.Tools), request.System}
	for _, message := range request.Messages {
		parts = append(parts, string(message.Role), message.Text)
		for _, call := range message.Calls {
			parts = append(parts, call.Name, call.Arguments)
		}
	}
	return strings.Join(parts, "\n")
}
