//go:build soak

package faults

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	soakRuns  = flag.Int("runs", 2000, "how many mixed runs")
	retention = flag.Duration("retention", time.Minute, "how long the service keeps each")
)

const (
	maxRuns = 2
	waves   = 20
)

// TestManyMixedRunsLeaveNothingBehind sends runs in waves: as many at once as there are browsers, and ten times that.
func TestManyMixedRunsLeaveNothingBehind(t *testing.T) {
	s := newSite(t)
	n := newNode(t, s, "--max-runs", fmt.Sprint(maxRuns), "--retention", retention.String(), "--disconnect-grace", "1s")
	m := newMix(s, n, rand.New(rand.NewPCG(*seed, 0)))
	n.start()
	before, began, greeting := n.atRest(), time.Now(), n.printed()
	t.Logf("before: %v", before)

	var samples []usage
	for wave := range waves {
		m.send(*soakRuns/waves, []int{maxRuns, 10 * maxRuns}[wave%2])
		samples = append(samples, n.usage())
		t.Logf("%4d runs, %s: %v", len(m.ids), time.Since(began).Round(time.Second), samples[wave])
	}
	t.Logf("outcomes: %v", m.outcomes)

	eventually(t, "the deletion of every run", func() error {
		if deleted := strings.Count(n.printed(), `"run deleted"`); deleted < len(m.ids) {
			return fmt.Errorf("%d are left", len(m.ids)-deleted)
		}
		return nil
	})
	var after usage
	settled := func() error {
		s.CloseClientConnections()
		after = n.usage()
		return after.within(before)
	}
	if retry(t.Context(), settled) != nil { // the store's own timers take two minutes of that
		assert.NoError(t, retry(t.Context(), settled))
	}
	t.Logf("after: %v", after)

	// The first waves fill caches and the retention, so growth is judged from the second quarter to the last.
	early, late := samples[waves/4:waves/2], samples[waves-waves/4:]
	assert.Less(t, least(late, usage.heapMB), 1.25*most(early, usage.heapMB), "the heap keeps growing")
	assert.Less(t, least(late, usage.memoryMB), 1.25*most(early, usage.memoryMB), "memory keeps growing")
	assert.Less(t, most(late, usage.dataMB), most(early, usage.dataMB)+lastBlocks/1e6, "the data folder keeps growing")
	auditLog(t, strings.TrimPrefix(n.printed(), greeting), m.ids)
}

func least(samples []usage, figure func(usage) float64) float64 {
	return slices.Min(figures(samples, figure))
}
func most(samples []usage, figure func(usage) float64) float64 {
	return slices.Max(figures(samples, figure))
}

func figures(samples []usage, figure func(usage) float64) (all []float64) {
	for _, sample := range samples {
		all = append(all, figure(sample))
	}
	return all
}

// auditLog checks that the log tells each run's beginning, end and deletion once, and that its lines name their
// run. Only the store's warnings do not, which a busy machine causes.
func auditLog(t *testing.T, printed string, ids []string) {
	told := map[string][]string{}
	for line := range strings.Lines(printed) {
		var entry struct{ Level, Run, Message string }
		require.NoError(t, json.Unmarshal([]byte(line), &entry), line)
		if slowStore := strings.HasPrefix(entry.Message, "store: ") && entry.Level == "warn"; !slowStore {
			assert.NotEmpty(t, entry.Run, line)
		}
		assert.NotEqual(t, "error", entry.Level, line)
		if slices.Contains([]string{"run accepted", "run ended", "run deleted"}, entry.Message) {
			told[entry.Run] = append(told[entry.Run], entry.Message)
		}
	}
	assert.Len(t, told, len(ids))
	for _, id := range ids {
		assert.Equal(t, []string{"run accepted", "run ended", "run deleted"}, told[id], id)
	}
}
