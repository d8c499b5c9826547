package main

import (
	"context"
	"fmt"
	"time"

	"porthole/agent/model/modeltest"
)

func init() {
	measure("idle", served(idle))
	measure("command", command)
}

func idle(ctx context.Context, r *rig, s *service) error {
	r.quiet(ctx)
	r.results.own("The idle service without its browsers, MB", megabytes(family(s.pid())[0]))
	return nil
}

// command times `porthole run` from its start to its first model call, beside a bare launch of the browser.
func command(ctx context.Context, r *rig) error {
	m := newInstantModel()
	defer m.Close()
	launch := &trial{rig: r, ctx: ctx, driver: &bare{path: r.Browser}}
	defer launch.driver.close()
	for round := range 1 + r.Repeat {
		r.quiet(ctx)
		run, err := r.firstModelCall(m)
		if err != nil {
			return err
		}
		least := launch.time(func() { launch.open(r.site.visit("small", visit{})) })
		if launch.rest(); launch.err != nil {
			return launch.err
		}
		if round > 0 {
			r.results.own("`porthole run` to its first model call, ms", milliseconds(run))
			r.results.own("The same, as a multiple of Chromium's own launch and load", milliseconds(run)/least)
		}
	}
	return nil
}

func (r *rig) firstModelCall(m *instantModel) (time.Duration, error) {
	dir, err := r.folder()
	if err != nil {
		return 0, err
	}
	v := r.site.visit("small", visit{})
	run := r.porthole(dir, m, "run", "Read "+v.url)
	ended := make(chan error, 1)
	began := time.Now()
	go func() {
		out, err := run.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("porthole run: %w\n%s", err, out)
		}
		ended <- err
	}()
	select {
	case turn := <-m.turns:
		took := time.Since(began)
		m.answers <- modeltest.Call("finish", arguments{"answer": turn.Page(), "success": turn.Sees(v.heading())})
		return took, <-ended
	case err := <-ended:
		return 0, err
	}
}
