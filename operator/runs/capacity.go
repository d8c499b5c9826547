package runs

import (
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// DefaultMaxRuns returns how many browsers this machine, or its container, should hold at once.
// A run mostly waits for its model, so a core serves several.
func DefaultMaxRuns() int {
	const perCore, bytesEach = 4, 512 << 20
	runs := perCore * runtime.GOMAXPROCS(0)
	if memory, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)(); err == nil {
		runs = min(runs, int(memory/bytesEach))
	}
	return max(runs, 1)
}
