package runs

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"porthole/agent"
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

// BenchmarkStoredRuns times start-up and a page of the list as the store fills. It takes minutes.
func BenchmarkStoredRuns(b *testing.B) {
	dir, stored := b.TempDir(), 0
	for _, size := range []int{10_000, 100_000} {
		s, stop := openForBenchmark(b, dir)
		var fill errgroup.Group
		for fill.SetLimit(8); stored < size; stored++ {
			fill.Go(func() error { return storeEndedRun(b.Context(), s) })
		}
		require.NoError(b, fill.Wait())
		b.Run(fmt.Sprint("list/", size), func(b *testing.B) {
			for b.Loop() {
				page, err := s.List(b.Context(), "acme", Filter{})
				require.NoError(b, err)
				require.Len(b, page.Runs, 50)
			}
		})
		stop()
		b.Run(fmt.Sprint("open/", size), func(b *testing.B) {
			for b.Loop() {
				_, stop := openForBenchmark(b, dir)
				b.StopTimer()
				stop()
				b.StartTimer()
			}
		})
	}
}

func storeEndedRun(ctx context.Context, s *Service) error {
	r, st, release, err := accept(ctx, s)
	defer release()
	if err != nil {
		return err
	}
	step, err := s.putAtLast(ctx, r, []byte("{}"))
	if err != nil {
		return err
	}
	st.steps = append(st.steps, step)
	if err := s.conclude(ctx, r, st, agent.Result{Status: stream.Completed, Answer: "3 EUR"}, time.Time{}); err != nil {
		return err
	}
	return s.settle(ctx, r)
}
