// Command bench measures the built Porthole beside its peers and the raw DevTools floor: in turn, on the same
// browser and pages, checking every result. It prints Markdown. Run it with make bench, on Linux.
//
// A measurement is one file that calls measure from init; most hand a trial to (*rig).contest.
// The wide ones hand a chore to (*rig).everyWay, which takes it through each of Porthole's interfaces.
// A contestant is one file that calls enter from init, with a driver.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

type options struct {
	Only        []string `help:"Measurements to take, of: ${measurements}. By default all." enum:"${measurements}" placeholder:"NAME"`
	Contestants []string `help:"Who takes part, of: ${contestants}. By default all." enum:"${contestants}" placeholder:"NAME"`
	Through     []string `help:"The interfaces that the wide measurements go through, of: ${ways}. By default all." enum:"${ways}" placeholder:"NAME"`
	Repeat      int      `help:"Timed repetitions, after one to warm up." default:"9"`
	Binary      string   `help:"The Porthole to measure." default:"bin/porthole" type:"existingfile"`
	Peers       string   `help:"Where the peers are installed." default:"bench/peers/node_modules" type:"existingdir"`
	Browser     string   `help:"The browser for all. By default the one that Porthole would choose."`
	Results     string   `help:"Add the figures to those in this file, replacing rows that it has, and report them all." placeholder:"FILE.json"`
	Report      bool     `help:"Measure nothing: only report what is in --results."`
	Chart       string   `help:"Draw Porthole's lead on each row." placeholder:"FILE.svg"`
}

// A measurement takes figures and records them on the rig.
type measurement struct {
	name string
	take func(context.Context, *rig) error
}

var measurements []measurement

func measure(name string, take func(context.Context, *rig) error) {
	measurements = append(measurements, measurement{name, take})
}

func main() {
	var names []string
	for _, m := range measurements {
		names = append(names, m.name)
	}
	var o options
	cli := kong.Parse(&o, kong.Name("bench"), kong.Vars{
		"measurements": strings.Join(names, ", "),
		"ways":         strings.Join(slices.Sorted(maps.Keys(ways)), ", "),
		"contestants":  strings.Join(slices.Sorted(maps.Keys(contestants)), ", "),
	})
	cli.FatalIfErrorf(run(o))
}

func run(o options) (err error) {
	if o.Report && o.Results == "" {
		return errors.New("--report needs --results")
	}
	all, err := readResults(o.Results)
	if err != nil {
		return fmt.Errorf("%s: %w", o.Results, err)
	}
	if !o.Report {
		var taken results
		if taken, err = take(o); len(taken.Lines) == 0 {
			return err
		}
		if all.merge(taken); o.Results != "" {
			err = errors.Join(err, all.write(o.Results))
		}
	}
	fmt.Printf("%s.\nMedian (least–most) of the checked repetitions. In bold, Porthole's lead over the row's best peer.\n%s", all.Setting, all.markdown())
	if o.Chart != "" {
		err = errors.Join(err, os.WriteFile(o.Chart, all.chart(), 0o644)) //nolint:gosec // it is for the docs
	}
	return err
}

// take goes on past a measurement that fails, and returns the figures that it got even if it is interrupted.
func take(o options) (results, error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r, err := newRig(ctx, o)
	if err != nil {
		return results{}, err
	}
	defer r.close()

	var failures []error
	for _, m := range measurements {
		if !chosen(o.Only, m.name) || ctx.Err() != nil {
			continue
		}
		fmt.Fprintln(os.Stderr, "measuring", m.name)
		if err := m.take(ctx, r); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", m.name, err))
		}
	}
	return r.results, errors.Join(failures...)
}

func chosen(choice []string, name string) bool {
	return len(choice) == 0 || slices.Contains(choice, name)
}
