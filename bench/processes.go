package main

import (
	"context"
	"os"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// family returns the given processes and all that descend from them.
func family(roots ...int) []procfs.ProcStat {
	all, _ := procfs.AllProcs() // newRig has seen that /proc is there
	var members []procfs.ProcStat
	stats, children := map[int]procfs.ProcStat{}, map[int][]int{}
	for _, p := range all {
		if stat, err := p.Stat(); err == nil { // it may just have ended
			stats[p.PID] = stat
			children[stat.PPID] = append(children[stat.PPID], p.PID)
		}
	}
	for i := 0; i < len(roots); i++ {
		if stat, unseen := stats[roots[i]]; unseen {
			delete(stats, roots[i])
			members = append(members, stat)
			roots = append(roots, children[roots[i]]...)
		}
	}
	return members
}

// megabytes is the proportional set size of processes: memory that they share counts once.
func megabytes(processes ...procfs.ProcStat) float64 {
	var total uint64
	for _, stat := range processes {
		if p, err := procfs.NewProc(stat.PID); err == nil {
			memory, _ := p.ProcSMapsRollup() // zero if it has ended
			total += memory.Pss
		}
	}
	return float64(total) / 1e6
}

// quiet waits, for a few seconds at most, until no contestant is using the processor.
func (r *rig) quiet(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	looks := time.NewTicker(100 * time.Millisecond)
	defer looks.Stop()
	for before, _ := r.work(); ; {
		select {
		case <-ctx.Done():
			return
		case <-looks.C:
		}
		now, running := r.work()
		if now-before <= 1 && now >= before && !running {
			return
		}
		before = now
	}
}

// work returns the clock ticks that the contestants' processes have used, and whether one wants more right now.
func (r *rig) work() (ticks int, running bool) {
	roots := []int{os.Getpid()}
	for _, d := range r.drivers {
		roots = append(roots, d.pid()) // a daemon is nobody's child
	}
	for _, p := range family(roots...)[1:] {
		ticks += int(p.UTime + p.STime)
		running = running || p.State == "R"
	}
	return ticks, running
}

// reap kills those of a closed contestant's processes that are still there.
func reap(processes []procfs.ProcStat) {
	for _, was := range processes {
		if p, err := procfs.NewProc(was.PID); err == nil {
			if now, err := p.Stat(); err == nil && now.Starttime == was.Starttime {
				_ = syscall.Kill(was.PID, syscall.SIGKILL)
			}
		}
	}
}
