package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"porthole/internal/text"
)

// patience is how long one trial may take before its contestant is counted out.
const patience = 3 * time.Minute

// A trial is one contestant's go at a workload. After its first failure its methods do nothing,
// so that a workload reads as the list of its steps.
type trial struct {
	*rig
	ctx    context.Context
	who    *contestant
	driver driver
	round  int // 0 warms up
	err    error
}

// contest puts every contestant through a workload, in turn, once to warm up and then up to most times more.
// A peer's failure goes into the report; any other is an error too.
func (r *rig) contest(ctx context.Context, most int, workload func(*trial)) error {
	var trials []*trial
	for _, who := range r.entered {
		d, err := r.start(ctx, who)
		if err != nil {
			return err
		}
		defer d.close()
		trials = append(trials, &trial{rig: r, who: who, driver: d})
	}
	var failures []error
	for round := range 1 + min(r.Repeat, most) {
		for _, t := range trials {
			if t.err == nil && t.run(ctx, round, workload) != nil && t.who.side != peer {
				failures = append(failures, fmt.Errorf("%s: %w", t.who.title, t.err))
			}
		}
	}
	return errors.Join(failures...)
}

func (t *trial) run(ctx context.Context, round int, workload func(*trial)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	t.ctx, t.round = ctx, round
	workload(t)
	if t.err != nil {
		fmt.Fprintf(os.Stderr, "%s failed: %v\n", t.who.title, t.err)
		t.driver.close() // or it might go on working through the others' turns
	}
	return t.err
}

// open goes to a page and checks that the view shows it.
func (t *trial) open(v *visit) (view string) { return t.openURL(v.url, v.heading()) }

func (t *trial) openURL(url, expect string) (view string) {
	if t.err == nil {
		view, t.err = t.driver.open(t.ctx, url)
		t.holds(view, expect)
	}
	return view
}

// act takes a turn and checks that the view is fresh.
func (t *trial) act(next turn) {
	if t.err == nil {
		var view string
		view, t.err = t.driver.act(t.ctx, next)
		t.holds(view, next.expect)
	}
}

func (t *trial) rest() {
	if t.err == nil {
		t.err = t.driver.rest(t.ctx)
	}
}

func (t *trial) holds(view, want string) {
	if t.err == nil && !strings.Contains(view, want) {
		t.err = fmt.Errorf("the view lacks %q: %s", want, text.Clip(view, 600))
	}
}

// time returns the milliseconds that do takes. It first lets every contestant finish what it does
// in the background, as it would while a model thinks.
func (t *trial) time(do func()) float64 {
	if t.err == nil {
		t.quiet(t.ctx)
	}
	began := time.Now()
	do()
	return milliseconds(time.Since(began))
}

// record adds a figure to a row, or the reason that there is none.
func (t *trial) record(to row, value float64) {
	switch {
	case t.err != nil:
		t.results.fail(to, t.who, t.err)
	case t.round > 0:
		t.results.add(to, t.who, value)
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
