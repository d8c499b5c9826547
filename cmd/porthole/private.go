package main

import (
	"context"
	"crypto/rand"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"porthole/internal/scratch"
	"porthole/operator"
	"porthole/operator/client"
)

// privateService is the service inside a command that does one job. Several can run at once.
type privateService struct {
	*client.Client
	server *operator.Server
	// stop drains the service and removes what it made.
	stop func() error
}

// describePrivate corrects the help of a flag that means something else for a private service.
func describePrivate(flag *kong.Flag) {
	if flag.Name == "data-dir" {
		flag.Help = "Where to keep runs and profiles. By default a temporary folder, which is removed."
	}
}

// keepPrivate undoes the variables that are meant for porthole serve. A command that is soon gone must not
// take the service's port or its cluster's runs, unless its own command line says so.
func keepPrivate(call *kong.Context, config *operator.Config) {
	if !typed(call, "listen") {
		config.Listen = "127.0.0.1:0"
	}
	if !typed(call, "public-url") {
		config.PublicURL = ""
	}
	if !typed(call, "nats-url") {
		config.NATSURL, config.Replicas = "", 1
	}
}

// openPrivate is startPrivate for a command that ends with one run.
func openPrivate(ctx context.Context, config operator.Config, log zerolog.Logger) (*privateService, error) {
	config.OneRun = true
	return startPrivate(ctx, config, log)
}

// startPrivate starts a service, on a temporary data folder unless config names one.
func startPrivate(ctx context.Context, config operator.Config, log zerolog.Logger) (*privateService, error) {
	removeData := func() {}
	if config.DataDir == "" {
		folder, err := scratch.New()
		if err != nil {
			return nil, err
		}
		config.DataDir, removeData = folder.Path, folder.Remove
	}
	if len(config.Token) == 0 {
		config.Token = []string{rand.Text()} // or any user of this machine could spend the keys
	}
	server, err := operator.Open(ctx, config, log)
	if err != nil {
		removeData()
		return nil, err
	}

	serving, drain := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan error, 1)
	go func() { served <- server.Serve(serving) }()
	token, _ := server.Token()
	return &privateService{client.New(server.URL(), token), server, func() error {
		defer removeData()
		drain()
		return <-served
	}}, nil
}
