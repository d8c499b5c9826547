package runs

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"porthole/agent"
	"porthole/agent/model"
	"porthole/internal/text"
	"porthole/operator/artifact"
	"porthole/operator/store"
	"porthole/stream"
)

// conclude stores a run's Done event after the last entry of its story. The result must be redacted.
// It is the only way in which a run ends, and returns store.ErrConflict if the log has moved on.
func (s *Service) conclude(ctx context.Context, r ref, st story, result agent.Result, keptUntil time.Time) error {
	h := st.head
	done := stream.Event{
		Type: stream.Done, Status: result.Status, Model: result.Model.String(), Errors: result.Error, Usage: &result.Usage,
		Outcome: &stream.Outcome{
			Done: true, FinalResult: result.Answer, Success: result.Success, StoppedBecause: result.Stopped, Output: result.Output,
			Route: stream.Route{Provider: result.Model.Provider}, Steps: result.Steps, ToolCalls: result.ToolCalls, Charge: result.Charge,
			ReplayedSteps: result.ReplayedSteps,
			Metadata:      st.header.Metadata, WorkspaceID: st.header.WorkspaceID, ThreadID: st.header.ThreadID, UnconfirmedAction: st.intent,
		},
	}
	var files []file
	err := s.insist(ctx, r, func() (err error) {
		if files, err = s.finalFiles(ctx, r, st, result); err != nil {
			return err
		}
		rev, err := s.addToIndex(ctx, statusList(r.Tenant, result.Status), r)
		if err == nil {
			h.list(rev)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, f := range files {
		if f.Kind != artifact.KindUpload {
			done.Artifacts = append(done.Artifacts, f.Artifact)
		}
	}
	last := h.next(r, done)
	last.Head.Usage, last.Files, last.KeptUntil = result.Usage, files, keptUntil
	if _, err := s.appendAtLast(ctx, r, last, st.rev); err != nil {
		return err
	}
	s.metrics.observeEnd(result, time.Since(st.header.Created))
	line := s.logFor(r).Info()
	if result.Error != "" {
		line = s.logFor(r).Warn().Str("error", result.Error)
	}
	line.Str("status", string(result.Status)).Str("stopped_because", string(result.Stopped)).
		Bool("success", result.Success).Int("steps", result.Steps).Int("tokens", result.Usage.Total()).
		Bool("unconfirmed_action", st.intent != nil).Int64("took_ms", time.Since(st.header.Created).Milliseconds()).Msg("run ended")
	return nil
}

// endWithoutNode ends a run that no node is working on, if its last entry is still the one at rev.
// A cause of context.Canceled cancels it.
func (s *Service) endWithoutNode(ctx context.Context, r ref, rev store.Rev, cause error) error {
	st, err := s.read(ctx, r)
	if err != nil {
		return err
	}
	if st.rev != rev {
		return store.ErrConflict
	}
	result := s.resultWithoutAgent(st, cause)
	if result.Error != "" {
		// With a node's name on it, this entry also takes the run out of the queue.
		st.head.Node, st.head.Status, st.head.Question = s.node, stream.Running, nil
		fatal := st.head.next(r, stream.Failure("run_abandoned", result.Error, true))
		defer s.roster.hold(r)()
		if fatal.rev, err = s.append(ctx, r, fatal, st.rev); err != nil {
			return err
		}
		st.add(fatal)
	}
	if err := s.conclude(ctx, r, st, result, time.Time{}); err != nil {
		return err
	}
	endSpan(startSpan(r, st.header), result)
	return s.settle(ctx, r)
}

// resultWithoutAgent is what can be said of a run from its log alone.
func (s *Service) resultWithoutAgent(st story, cause error) agent.Result {
	provider, name, _ := strings.Cut(st.header.Model, "/")
	result := agent.Result{
		Status: stream.Cancelled, Stopped: stream.StopCancelled, Model: model.Info{Provider: provider, Name: name},
		Steps: st.head.Step, ToolCalls: st.toolCalls, Usage: st.head.Usage, Charge: float64(st.toolCalls) * s.config.Prices.ToolCall,
	}
	if !errors.Is(cause, context.Canceled) {
		result.Status, result.Stopped, result.Error = stream.Failed, stream.StopError, cause.Error()
	}
	return result
}

// settle clears up after a run's Done event. The ticket goes last, so that a sweep repeats what was cut short.
func (s *Service) settle(ctx context.Context, r ref) error {
	if err := s.dequeue(ctx, r); err != nil {
		return err
	}
	if err := s.store.Work.Purge(ctx, workPattern(r, "open")); err != nil {
		return err
	}
	nudge(s.outbox.wake)
	return nil
}

// finalFiles returns all the files of a run that is ending: OUTPUT and TRACE, then the rest.
func (s *Service) finalFiles(ctx context.Context, r ref, st story, result agent.Result) ([]file, error) {
	files := slices.SortedStableFunc(slices.Values(st.files), compareFiles)
	data, err := text.JSON(newOutput(st.header, files, result))
	if err != nil {
		return nil, err
	}
	blob := store.Inline(data)
	if len(data) > 4<<10 {
		if blob, err = s.store.PutBlob(ctx, r.key(), bytes.NewReader(data)); err != nil {
			return nil, err
		}
	}
	output, err := s.report(ctx, artifact.Output, artifact.KindOutput, blob)
	if err != nil {
		return nil, err
	}
	trace, err := s.trace(ctx, r, st)
	return append([]file{output, trace}, files...), err
}
