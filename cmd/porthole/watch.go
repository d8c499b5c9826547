package main

import (
	"cmp"
	"context"
	"time"

	"github.com/alecthomas/kong"

	"porthole/internal/loose"
	"porthole/operator"
	"porthole/operator/store"
)

// keepEverything is a retention under which looking into a folder deletes none of its runs.
const keepEverything = loose.Seconds(100 * 365 * 24 * time.Hour)

type watchCommand struct {
	RunID     string   `arg:"" name:"run-id" help:"The run, as its events name it."`
	Server    string   `placeholder:"URL" help:"The service that has the run. By default the one at 127.0.0.1:7380."`
	Token     []string `placeholder:"SECRET" help:"The service's token, if it has one."`
	DataDir   string   `env:"-" type:"existingdir" placeholder:"DIR" help:"Replay from a data folder that no service is using."`
	SecretKey string   `placeholder:"KEY" help:"The key that the data folder was made with, if one was given."`
	output
}

// Help follows the summary in --help.
func (*watchCommand) Help() string {
	return "Exits as porthole run does. Ctrl-C leaves the run going. Files are fetched only with --out."
}

func (c *watchCommand) Run(ctx context.Context, call *kong.Context) error {
	asked, _, release := interrupts(ctx)
	defer release()
	watch := func(f *follower) error { return f.watch(asked, c.RunID) }
	config := operator.Defaults()
	if c.DataDir == "" {
		return followRemote(cmp.Or(c.Server, config.Listen), c.Token, c.output, watch)
	}

	if !store.InFolder(c.DataDir) {
		return wrongCallf("%s is not a data folder: name the one that porthole serve or run had as --data-dir", c.DataDir)
	}
	config.DataDir, config.SecretKey, config.Token = c.DataDir, c.SecretKey, c.Token
	config.MaxRuns, config.Retention = new(0), keepEverything
	return serviceFlags{Config: config}.followPrivate(ctx, call, c.output, watch)
}
