package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"porthole/operator"
	"porthole/operator/demo"
	"porthole/sandbox"
)

// demoPace is how long the stand-in takes over a turn when somebody is watching.
const demoPace = 700 * time.Millisecond

type demoCommand struct {
	output
	operator.Config
	logging
}

// arrange drops the service's flags that the demo has no use for, and their variables with them.
func (c *demoCommand) arrange(command *kong.Node) {
	c.Config = operator.Defaults()
	command.Flags = slices.DeleteFunc(command.Flags, func(flag *kong.Flag) bool {
		describePrivate(flag)
		flag.Group = nil
		return !slices.Contains([]string{"json", "out", "browser", "headed", "no-sandbox", "data-dir", "log-level"}, flag.Name)
	})
}

func (c *demoCommand) Run(ctx context.Context, call *kong.Context) (err error) {
	asked, insisted, release := interrupts(ctx)
	defer release()
	switch _, err := tryBrowser(asked, c.Config); {
	case errors.Is(err, sandbox.ErrSandbox):
		fmt.Fprint(os.Stderr, "Chromium's sandbox cannot start here. The demo opens only its own pages, so it goes on without; porthole doctor says how to mend it.\n\n")
		c.NoSandbox = true
	case err != nil:
		return err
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
	keepPrivate(call, &c.Config)
	service, err := openPrivate(ctx, c.Config, c.logger(zerolog.ErrorLevel))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, service.stop()) }()
	if err := c.follower(service.Client, false).start(asked, insisted, task); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "\nNext, with a key for a real model:\n  DEEPSEEK_API_KEY=… %s run \"What is the heading of https://example.com?\"\n", os.Args[0])
	return nil
}
