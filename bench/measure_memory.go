package main

import "context"

func init() { measure("memory", memory) }

// memory measures each contestant with no other running, since browsers that run together share their code's pages.
func memory(ctx context.Context, r *rig) error {
	everyone := r.entered
	defer func() { r.entered = everyone }()
	for _, who := range everyone {
		r.entered = []*contestant{who}
		err := r.contest(ctx, 3, func(t *trial) {
			t.open(t.site.visit("small", visit{}))
			t.quiet(t.ctx)
			t.record(row{label: "Memory with one page open, spare browsers included, MB"}, megabytes(family(t.driver.pid())...))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
