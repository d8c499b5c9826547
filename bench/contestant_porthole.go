package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"

	"porthole/agent/model/modeltest"
	"porthole/stream"
)

func init() {
	// No peer records, so the first is the one to compare.
	enter("porthole", contestant{"Porthole", ours, startStreamed(false)})
	enter("porthole-recording", contestant{"Porthole, recording", ours, startStreamed(true)})
}

var portholeRef = regexp.MustCompile(`(@e\d+)`)

// streamed drives Porthole through /operator/stream. A call lasts from the request, or the model's reply, to the next
// request that the model gets; so it includes the guard, the synced store, the redactor and the model's own wire.
type streamed struct {
	*service
	recording bool
	// ended is nil while idle. It gets nil once the run has succeeded, or else what went wrong.
	ended chan error
	// last is the request that the model has yet to answer.
	last modeltest.Turn
	// seen is all that the model has heard since its last whole view, for later views show only what changed.
	seen string
}

func startStreamed(recording bool) func(context.Context, *rig, string) (driver, error) {
	return func(_ context.Context, r *rig, dir string) (driver, error) {
		s, err := r.serve(dir)
		return &streamed{service: s, recording: recording}, err
	}
}

func (s *streamed) open(ctx context.Context, url string) (string, error) {
	if s.ended != nil {
		return s.say(ctx, modeltest.Navigate(url))
	}
	ended := make(chan error, 1)
	s.ended = ended
	go func() {
		ended <- s.post(arguments{"task": "Follow the script.", "start_url": url, "enable_recording": s.recording, "max_steps": 500, "timeout": "24h"})
	}()
	return s.hear(ctx)
}

// post starts a run and reads its stream to the end.
func (s *streamed) post(request arguments) error {
	body, _ := json.Marshal(request) // plain values always marshal
	response, err := http.Post(s.url+"/operator/stream", "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	all, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	last := all[bytes.LastIndex(all, []byte("\ndata:"))+1:]
	var done stream.Event
	if json.Unmarshal(bytes.TrimPrefix(last, []byte("data:")), &done) != nil || done.Outcome == nil || !done.Success {
		return fmt.Errorf("the run ended with %s", last)
	}
	return nil
}

func (s *streamed) act(ctx context.Context, t turn) (string, error) {
	refs, err := t.refs(s.seen, portholeRef)
	if err != nil { // the view is bounded, so the control may lie beyond it
		if _, err = s.say(ctx, modeltest.Call("browser-find", arguments{"text": t.actions[0].name})); err == nil {
			refs, err = t.refs(s.seen, portholeRef)
		}
	}
	if err != nil {
		return "", err
	}
	var answer modeltest.Answer
	for i, a := range t.actions {
		switch a.role {
		case textbox:
			answer = answer.And(modeltest.Fill(refs[i], a.value))
		case combobox:
			answer = answer.And(modeltest.Select(refs[i], a.value))
		default:
			answer = answer.And(modeltest.Click(refs[i]))
		}
	}
	return s.say(ctx, answer)
}

func (s *streamed) say(ctx context.Context, answer modeltest.Answer) (string, error) {
	s.model.answers <- answer
	return s.hear(ctx)
}

func (s *streamed) hear(ctx context.Context) (string, error) {
	select {
	case s.last = <-s.model.turns:
		heard := s.last.Heard()
		s.seen = remember(s.seen, heard)
		return heard, nil
	case err := <-s.ended:
		return "", fmt.Errorf("the model was not asked again: %w", err)
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (s *streamed) rest(ctx context.Context) error {
	s.model.answers <- modeltest.Finish("That is all.")
	select {
	case err := <-s.ended:
		s.ended = nil
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
