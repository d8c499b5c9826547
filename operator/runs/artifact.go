package runs

import (
	"context"
	"time"

	"porthole/operator/artifact"
	"porthole/operator/request"
)

// pictureTime is how long a reader waits for a screenshot that an event has named and that is still being taken.
const pictureTime = 30 * time.Second

// Artifact opens one of a run's files. While the run is going, TRACE holds the steps that have ended.
func (s *Service) Artifact(ctx context.Context, tenant, id, name string) (artifact.File, error) {
	r := ref{tenant, id}
	last, err := s.find(ctx, r)
	if err != nil {
		return artifact.File{}, err
	}
	found, ok := findFile(last.Files, name)
	if !ok && !last.Head.Status.Ended() {
		if found, ok, err = s.liveFile(ctx, r, last, name); err != nil {
			return artifact.File{}, refusal(id, err)
		}
	}
	if !ok || found.Kind == artifact.KindUpload {
		return artifact.File{}, request.NotFound("run %s has no artifact %.200q", id, name)
	}
	return artifact.File{Artifact: found.Artifact, Body: s.store.OpenBlob(ctx, found.Blob)}, nil
}

func (s *Service) liveFile(ctx context.Context, r ref, last entry, name string) (file, bool, error) {
	f, err := s.feeds.open(r)
	if err != nil {
		return file{}, false, err
	}
	defer f.close()
	deadline := time.After(pictureTime)
	for late := false; ; {
		now := f.look()
		found, ok := findFile(now.files, name)
		switch {
		case ok:
			return found, true, nil
		case now.err != nil:
			return file{}, false, now.err
		case now.rev < last.rev:
		case name == artifact.Trace:
			found, err := s.trace(ctx, r, now.story)
			return found, true, err
		case late || now.head.Status.Ended() || !now.promised(name):
			return file{}, false, nil
		}
		select {
		case <-now.changed:
		case <-deadline:
			late = true
		case <-ctx.Done():
			return file{}, false, ctx.Err()
		}
	}
}

// promised reports whether an event has named a screenshot.
func (v *view) promised(name string) bool {
	for _, event := range v.events {
		if event.Screenshot == name || event.Question != nil && event.Question.Screenshot == name {
			return name != ""
		}
	}
	return false
}
