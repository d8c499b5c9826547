package runs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"porthole/internal/text"
	"porthole/operator/store"
	"porthole/stream"
)

// ref names a run. Its ID is a UUID of version 7, so IDs sort by age and never spell "done".
type ref struct{ Tenant, ID string }

// key is that of the run's log, and of all its files.
func (r ref) key() string { return store.TenantKey(r.Tenant, r.ID) }

// made is the time in the run's ID, to the millisecond.
func (r ref) made() time.Time {
	id, _ := uuid.Parse(r.ID)
	return time.Unix(id.Time().UnixTime())
}

// entry is one record of a run's log.
type entry struct {
	Head head `json:"head"`
	// Header is on the first entry.
	Header *header       `json:"header,omitzero"`
	Event  *stream.Event `json:"event,omitzero"`
	// Intent is a write that is about to be made, after Event. The next Action event confirms it.
	Intent *stream.Write `json:"intent,omitzero"`
	// Step is one element of the trace's list of steps.
	Step store.Blob `json:"step,omitzero"`
	// Files are those that have just been stored. The last entry has all of the run's.
	Files []file `json:"files,omitzero"`
	// KeptUntil is on the last entry of a run that keeps its browser.
	KeptUntil time.Time `json:"kept_until,omitzero"`
	// Spilled stands for an entry that is too large for the log.
	Spilled store.Blob `json:"spilled,omitzero"`

	rev store.Rev
}

// head is how a run stands after an entry, so that the last one alone says it.
type head struct {
	// Node is the one that claimed the run. It is set once, and a run that has one is never started again.
	Node     string           `json:"node,omitzero"`
	Status   stream.Status    `json:"status"`
	Seq      uint64           `json:"seq"`
	Step     int              `json:"step,omitzero"`
	URL      string           `json:"url,omitzero"`
	Usage    stream.Usage     `json:"usage,omitzero"`
	Question *stream.Question `json:"question,omitzero"`
	// Asked is the Seq of the event that holds the Question.
	Asked uint64 `json:"asked,omitzero"`
	// Replies has a digest of each of the latest answers, so that a repeated one is known.
	Replies []string `json:"replies,omitzero"`
	// Listed are the run's entries in the index. Any other that names it was left by a write that failed.
	Listed []store.Rev `json:"listed,omitzero"`
}

// header is what stays of a request, redacted.
type header struct {
	Created     time.Time       `json:"created"`
	Task        string          `json:"task"`
	Model       string          `json:"model"`
	Metadata    json.RawMessage `json:"metadata,omitzero"`
	WorkspaceID string          `json:"workspace_id,omitzero"`
	ThreadID    string          `json:"thread_id,omitzero"`
	// Settings are request.Settings.
	Settings json.RawMessage `json:"settings,omitzero"`
	// Hook is the token of the request's webhook, if it has one.
	Hook string `json:"hook,omitzero"`
	// Idempotency is the run's key in the index, if it has one.
	Idempotency string      `json:"idempotency,omitzero"`
	Trace       callerTrace `json:"trace,omitempty"`
}

func (h *header) beginning() string { return text.Clip(h.Task, 2000) }

// file is an artifact and the way to its bytes.
type file struct {
	stream.Artifact
	Blob store.Blob `json:"blob"`
}

func findFile(files []file, name string) (file, bool) {
	if i := slices.IndexFunc(files, func(f file) bool { return f.Name == name }); i >= 0 {
		return files[i], true
	}
	return file{}, false
}

// next returns the entry that holds a run's next event, and moves the head past it.
func (h *head) next(r ref, event stream.Event) entry {
	h.Seq++
	h.Step = max(h.Step, event.Step)
	h.URL = cmp.Or(text.Clip(event.URL, 8000), h.URL)
	event.RunID, event.Seq, event.Time, event.Step, event.URL = r.ID, h.Seq, time.Now().UTC(), h.Step, h.URL
	event = bounded(event)
	if event.Status != "" {
		h.Status, h.Question = event.Status, event.Question
	}
	if event.Question != nil {
		h.Asked = h.Seq
	}
	if event.Type == stream.Step && event.Usage != nil {
		h.Usage.Add(*event.Usage)
	}
	return entry{Head: *h, Event: &event}
}

// bounded returns the event as its readers will get it.
func bounded(event stream.Event) (clipped stream.Event) {
	if event.Type == stream.Done || json.Unmarshal(stream.Marshal(event), &clipped) != nil {
		return event
	}
	return clipped
}

// list notes an entry of the index, without changing the heads that were copied from this one.
func (h *head) list(rev store.Rev) { h.Listed = append(slices.Clip(h.Listed), rev) }

// encode returns an entry as it is stored.
func (s *Service) encode(ctx context.Context, r ref, e entry) ([]byte, error) {
	data, err := text.JSON(e)
	if err != nil || len(data) <= store.MaxEntry {
		return data, err
	}
	spilled, err := s.store.PutBlob(ctx, r.key(), bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return text.JSON(entry{Spilled: spilled})
}

func (s *Service) decode(ctx context.Context, stored store.Entry) (entry, error) {
	e := entry{rev: stored.Rev}
	if err := json.Unmarshal(stored.Data, &e); err != nil {
		return e, fmt.Errorf("a run's log is damaged: %w", err)
	}
	if e.Spilled == nil {
		return e, nil
	}
	var err error
	if stored.Data, err = s.store.ReadBlob(ctx, e.Spilled); err != nil {
		return e, err
	}
	return s.decode(ctx, stored)
}

// append adds an entry to a run's log, or returns store.ErrConflict if the last one is no longer at after.
func (s *Service) append(ctx context.Context, r ref, e entry, after store.Rev) (store.Rev, error) {
	data, err := s.encode(ctx, r, e)
	if err != nil {
		return 0, err
	}
	return s.store.Logs.Append(ctx, r.key(), data, after)
}

// appendAtLast is append that waits for a store that is down.
func (s *Service) appendAtLast(ctx context.Context, r ref, e entry, after store.Rev) (rev store.Rev, err error) {
	name := rand.Text()
	var data []byte
	err = s.insist(ctx, r, func() (err error) {
		if data == nil {
			if data, err = s.encode(ctx, r, e); err != nil {
				return err
			}
		}
		rev, err = s.store.Logs.AppendAs(ctx, name, r.key(), data, after)
		return err
	})
	return rev, err
}

// insist repeats a call for as long as the store is unavailable, or until ctx ends.
func (s *Service) insist(ctx context.Context, r ref, call func() error) error {
	for {
		err := call()
		if !errors.Is(err, store.ErrUnavailable) || s.store.Closed() {
			return err
		}
		s.logFor(r).Warn().Err(err).Msg("waiting for the store")
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return err
		}
	}
}

// last returns a run's newest entry.
func (s *Service) last(ctx context.Context, r ref) (entry, error) {
	stored, err := s.store.Logs.Last(ctx, r.key())
	if err != nil {
		return entry{}, err
	}
	return s.decode(ctx, stored)
}

// find is last for an ID that a caller gave.
func (s *Service) find(ctx context.Context, r ref) (entry, error) {
	if parsed, err := uuid.Parse(r.ID); err != nil || parsed.String() != r.ID {
		return entry{}, refusal(r.ID, store.ErrNotFound)
	}
	last, err := s.last(ctx, r)
	return last, refusal(r.ID, err)
}

func (s *Service) header(ctx context.Context, r ref) (*header, error) {
	stored, err := s.store.Logs.Next(ctx, r.key(), 0)
	if err != nil {
		return nil, err
	}
	first, err := s.decode(ctx, stored)
	if err == nil && first.Header == nil { // the log is being purged
		err = store.ErrNotFound
	}
	return first.Header, err
}

// story is what a run's entries add up to.
type story struct {
	header    *header
	head      head
	rev       store.Rev
	steps     []store.Blob
	files     []file
	toolCalls int
	intent    *stream.Write // not yet confirmed
}

func (st *story) add(e entry) {
	st.header, st.head, st.rev = cmp.Or(st.header, e.Header), e.Head, e.rev
	if e.Step != nil {
		st.steps = append(st.steps, e.Step)
	}
	if e.Head.Status.Ended() {
		st.files = nil
	}
	st.files = append(st.files, e.Files...)
	if e.Event != nil && e.Event.Type == stream.Action {
		st.toolCalls++
		st.intent = nil
	}
	st.intent = cmp.Or(e.Intent, st.intent)
}

// read returns a run's story so far.
func (s *Service) read(ctx context.Context, r ref) (st story, err error) {
	if err = s.scan(ctx, r, st.add); err == nil && st.header == nil {
		err = store.ErrNotFound
	}
	return st, err
}

func (s *Service) scan(ctx context.Context, r ref, each func(entry)) error {
	for stored, err := range s.store.Logs.Scan(ctx, r.key(), 0) {
		if err != nil {
			return err
		}
		e, err := s.decode(ctx, stored)
		if err != nil {
			return err
		}
		each(e)
	}
	return nil
}
