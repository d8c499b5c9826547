package live

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"porthole/operator/request"
	"porthole/operator/runs"
	"porthole/operator/store"
	"porthole/stream"
)

const (
	watchVisit = "watch"
	useVisit   = "use"
)

// Visits returns what each node needs for WatchRun and UseRun to reach its runs from any other.
func (s *Screens) Visits() map[string]runs.VisitFunc {
	return map[string]runs.VisitFunc{watchVisit: s.serveWatch, useVisit: serveUse}
}

// WatchRun is Watch for a run's browser, on whichever node has it. Each Message comes as one line of JSON.
func WatchRun(ctx context.Context, service *runs.Service, tenant, id string, send func(line []byte) error) error {
	var line []byte
	for piece, err := range service.Visit(ctx, tenant, id, watchVisit, nil) {
		if line = append(line, piece...); err == nil && bytes.HasSuffix(line, []byte("\n")) {
			err, line = send(line), nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Screens) serveWatch(ctx context.Context, run runs.Live, _ []byte, send func([]byte) error) error {
	return s.Watch(ctx, run.Session, func(message Message) error {
		for piece := range slices.Chunk(message.Line(), store.MaxEntry) {
			if err := send(piece); err != nil {
				return err
			}
		}
		return nil
	})
}

// Line returns the message as JSON that ends with its only line break.
func (m Message) Line() []byte {
	line, _ := json.Marshal(m) // it holds only text and Chromium's numbers
	return append(line, '\n')
}

// UseRun is Use for a run's browser, on whichever node has it. The run must be paused or waiting for a person.
func UseRun(ctx context.Context, service *runs.Service, tenant, id string, inputs []Input) error {
	for _, in := range inputs { // one at a time, since the run may be resumed between two
		encoded, err := json.Marshal(in)
		if err != nil {
			return err
		}
		for _, err := range service.Visit(ctx, tenant, id, useVisit, encoded) {
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func serveUse(ctx context.Context, run runs.Live, encoded []byte, _ func([]byte) error) error {
	var in Input
	if err := json.Unmarshal(encoded, &in); err != nil {
		return err
	}
	if status := run.Status(); status != stream.Paused && status != stream.Waiting {
		return request.Refuse(http.StatusConflict, "not_paused", "the run is %s; its browser takes input only while it is paused or waiting", status)
	}
	// A pointer that only passes over the page is no reason to skip the calls that the model has planned.
	if in.Type != "mouse_move" {
		run.Touch()
	}
	return Use(ctx, run.Session, []Input{in}, nil)
}
