package runs

import (
	"context"
	"io"
	"time"

	"porthole/operator/request"
	"porthole/stream"
)

// pictureTime is how long a reader waits for a screenshot that an event has named and that is still being taken.
const pictureTime = 30 * time.Second

// File is an artifact that is open for reading. It needs no closing.
type File struct {
	stream.Artifact
	// Body fetches only the parts that are read, under the context that opened it.
	Body *io.SectionReader
}

// Confidential reports whether an artifact may hold more than someone who watched the run could have seen. The trace
// has the caller's restrictions and all that the model read, and a tool's file may have headers and cookies.
func Confidential(a stream.Artifact) bool { return a.Kind == kindTrace || a.Kind == kindFile }

// Artifact opens one of a run's files. While the run is going, TRACE holds the steps that have ended.
func (s *Service) Artifact(ctx context.Context, tenant, id, name string) (File, error) {
	r := ref{tenant, id}
	last, err := s.find(ctx, r)
	if err != nil {
		return File{}, err
	}
	found, ok := findFile(last.Files, name)
	if !ok && !last.Head.Status.Ended() {
		if found, ok, err = s.liveFile(ctx, r, last, name); err != nil {
			return File{}, refusal(id, err)
		}
	}
	if !ok || found.Kind == kindUpload {
		return File{}, request.NotFound("run %s has no artifact %.200q", id, name)
	}
	return File{Artifact: found.Artifact, Body: s.store.OpenBlob(ctx, found.Blob)}, nil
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
		case name == nameTrace:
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
