package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/rs/zerolog"

	"porthole/operator"
)

type serveCommand struct {
	operator.Config
	logging
}

// Run serves until it is asked to stop, and then lets the runs that are under way finish.
func (c *serveCommand) Run(ctx context.Context) error {
	asked, insisted, release := interrupts(ctx)
	defer release()
	server, err := operator.Open(ctx, c.Config, c.logger(zerolog.InfoLevel))
	if err != nil {
		return err
	}
	if token, generated := server.Token(); generated {
		fmt.Println("Other machines can reach this address, so every call needs this token:", token)
	}
	fmt.Println("Porthole is listening on", server.URL())

	served := make(chan error, 1)
	go func() { served <- server.Serve(asked) }()
	select {
	case err := <-served:
		return err
	case <-insisted.Done():
		return errors.New("stopped without waiting; the runs that were under way are ended at the next start")
	}
}
