package main

import (
	"cmp"
	"context"
	"runtime"
	"sync"
)

func init() {
	measure("throughput", func(ctx context.Context, r *rig) error { return r.contest(ctx, 3, throughput) })
}

// throughput keeps every core busy with whole jobs, each in a clean browser. Each worker has its own copy of the contestant.
func throughput(t *trial) {
	const jobsEach = 6
	workers := []*trial{t}
	for len(workers) < 2*runtime.NumCPU() && t.err == nil {
		worker := *t
		if worker.driver, t.err = t.start(t.ctx, t.who); t.err == nil {
			defer worker.driver.close()
			workers = append(workers, &worker)
		}
	}
	together := func(jobs int) {
		var group sync.WaitGroup
		for _, worker := range workers {
			group.Go(func() {
				for range jobs {
					worker.job()
				}
			})
		}
		group.Wait()
		for _, worker := range workers {
			t.err = cmp.Or(t.err, worker.err)
		}
	}
	together(1)
	var took float64
	if t.round > 0 {
		took = t.time(func() { together(jobsEach) })
	}
	t.record(row{label: "Whole jobs a minute", moreIsBetter: true}, float64(jobsEach*len(workers))/(took/60_000))
}

// job sends a form, and clicks a button on another page.
func (t *trial) job() {
	form, small := t.site.visit("form", visit{}), t.site.visit("small", visit{})
	t.open(form)
	t.order(form)
	t.open(small)
	t.press(small, 1)
	t.rest()
}
