package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"porthole/operator"
	"porthole/operator/demo"
	"porthole/sandbox"
)

// demoPace is how long the stand-in takes over a turn when somebody is watching.
const demoPace = 700 * time.Millisecond

type demoCommand struct {
	output
	serviceFlags
}

// arrange drops the service's flags that the demo has no use for, and their variables with them.
func (c *demoCommand) arrange(command *kong.Node) {
	c.Config = operator.Defaults()
	describePrivate(command)
	command.Flags = slices.DeleteFunc(command.Flags, func(flag *kong.Flag) bool {
		flag.Group = nil
		return !slices.Contains([]string{"json", "out", "browser", "headed", "no-sandbox", "data-dir", "log-level"}, flag.Name)
	})
}

func (c *demoCommand) Run(ctx context.Context, call *kong.Context) error {
	asked, insisted, release := interrupts(ctx)
	defer release()
	switch info, err := tryBrowser(asked, c.Config); {
	case errors.Is(err, sandbox.ErrSandbox):
		fmt.Fprint(os.Stderr, "Chromium's sandbox cannot start here. The demo opens only its own pages, so it goes on without; porthole doctor says how to mend it.\n\n")
		c.NoSandbox = true
	case err != nil:
		return err
	case !info.CanRecord:
		fmt.Fprint(os.Stderr, tooOldToRecord, "\n\n")
	}

	var pace time.Duration
	if isTerminal(os.Stderr) || c.Headed {
		pace = demoPace
	}
	shop, err := demo.Start(pace)
	if err != nil {
		return err
	}
	defer shop.Close()
	task, err := shop.Request()
	if err != nil {
		return err
	}

	c.AllowNetwork = []string{shop.Addr}
	if err := c.followPrivate(ctx, call, c.output, func(f *follower) error { return f.start(asked, insisted, task) }); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "\nNext, with a key for a real model:\n  DEEPSEEK_API_KEY=… %s run \"What is the heading of https://example.com?\"\n", os.Args[0])
	return nil
}
