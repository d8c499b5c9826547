package main

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"time"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"porthole/internal/scratch"
	"porthole/operator"
	"porthole/operator/client"
)

// serviceFlags are taken by every command that has a service in it.
type serviceFlags struct {
	operator.Config
	LogLevel *string `group:"Service" enum:"debug,info,warn,error" placeholder:"debug|info|warn|error" help:"The least that is logged to stderr."`
}

// logger writes JSON lines to stderr, or lines for people if that is a terminal.
func (f serviceFlags) logger(level zerolog.Level) zerolog.Logger {
	if f.LogLevel != nil {
		level, _ = zerolog.ParseLevel(*f.LogLevel) // the flag takes no other
	}
	var out io.Writer = os.Stderr
	if isTerminal(os.Stderr) {
		out = zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.TimeOnly}
	}
	return zerolog.New(out).Level(level).With().Timestamp().Logger()
}

// privateService is the service inside a command that does one job. Several can run at once.
type privateService struct {
	*operator.Server
	client *client.Client
	// stop drains the service and removes what it made.
	stop func() error
}

// describePrivate corrects the help of a command whose service is private.
func describePrivate(command *kong.Node) {
	for _, flag := range command.Flags {
		if flag.Name == "data-dir" {
			flag.Help = "Where to keep runs and profiles. By default a temporary folder, which is removed."
		}
	}
}

// keepPrivate undoes the variables that are meant for porthole serve. A command that is soon gone must not
// take the service's port or its cluster's runs, unless its own command line says so.
func (f *serviceFlags) keepPrivate(call *kong.Context) {
	if !typed(call, "listen") {
		f.Listen = "127.0.0.1:0"
	}
	if !typed(call, "public-url") {
		f.PublicURL = ""
	}
	if !typed(call, "nats-url") {
		f.NATSURL, f.Replicas = "", 1
	}
}

// startPrivate starts a service, on a temporary data folder unless the flags name one.
func (f serviceFlags) startPrivate(ctx context.Context, call *kong.Context, usual zerolog.Level) (*privateService, error) {
	f.keepPrivate(call)
	removeData := func() {}
	if f.DataDir == "" {
		folder, err := scratch.New()
		if err != nil {
			return nil, err
		}
		f.DataDir, removeData = folder.Path, folder.Remove
	}
	if len(f.Token) == 0 {
		f.Token = []string{rand.Text()} // or any user of this machine could spend the keys
	}
	server, err := operator.Open(ctx, f.Config, f.logger(usual))
	if err != nil {
		removeData()
		return nil, err
	}

	serving, drain := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan error, 1)
	go func() { served <- server.Serve(serving) }()
	token, _ := server.Token()
	return &privateService{server, client.New(server.URL(), token), func() error {
		defer removeData()
		drain()
		return <-served
	}}, nil
}

// followPrivate starts a service for the one run that follow starts or replays, and stops it afterwards.
func (f serviceFlags) followPrivate(ctx context.Context, call *kong.Context, to output, follow func(*follower) error) error {
	f.OneRun = true
	service, err := f.startPrivate(ctx, call, zerolog.ErrorLevel)
	if err != nil {
		return err
	}
	return errors.Join(follow(&follower{to, service.client, &screen{}}), service.stop())
}
