package runs

import (
	"context"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"porthole/agent/model"
	"porthole/operator/request"
	"porthole/operator/store"
	"porthole/stream"
)

// named is a model of which only the name is ever asked.
type named struct{ model.Model }

func (named) Info() model.Info { return model.Info{Provider: "custom", Name: "none"} }

func openForBenchmark(b *testing.B, dir string) (s *Service, stop func()) {
	st, err := store.Open(b.Context(), store.Config{Dir: dir})
	require.NoError(b, err)
	s, err = Open(b.Context(), Config{Store: st})
	require.NoError(b, err)
	return s, func() {
		s.Drain(b.Context())
		st.Close()
	}
}

// accept stores a run as Start does when it has a slot.
func accept(ctx context.Context, s *Service) (r ref, st story, release func(), err error) {
	r = ref{"acme", uuid.Must(uuid.NewV7()).String()}
	a := admission{s: s, ref: r, request: &request.Request{Task: "Find the price of tea."}, plan: &plan{model: named{}}}
	release = s.roster.hold(r)
	first, err := a.record(ctx, s.node)
	st.add(first)
	return r, st, release, err
}

// BenchmarkAccept is what the store adds between a request and its agent.
func BenchmarkAccept(b *testing.B) {
	s, stop := openForBenchmark(b, b.TempDir())
	defer stop()
	for b.Loop() {
		_, _, _, err := accept(b.Context(), s)
		require.NoError(b, err)
	}
}

// BenchmarkIntent is what the store adds to a step that writes: its thoughts and its intent.
func BenchmarkIntent(b *testing.B) {
	s, stop := openForBenchmark(b, b.TempDir())
	defer stop()
	r, st, _, err := accept(b.Context(), s)
	require.NoError(b, err)
	e := &execution{s: s, ref: r, plan: &plan{}, journal: newJournal(s, r, st, func(error) {})}
	for b.Loop() {
		e.report(stream.Event{Type: stream.Thoughts, Thoughts: "Ordering."})
		require.NoError(b, e.intend(b.Context(), stream.Write{Tool: "browser-interact"}))
	}
}
