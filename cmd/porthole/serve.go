package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/rs/zerolog"

	"porthole/operator"
)

type serveCommand struct{ serviceFlags }

// Run serves until it is asked to stop, and then lets the runs that are under way finish.
func (c *serveCommand) Run(ctx context.Context) error {
	asked, insisted, release := interrupts(ctx)
	defer release()
	log := c.logger(zerolog.InfoLevel)
	server, err := operator.Open(ctx, c.Config, log)
	if err != nil {
		return err
	}
	if token, generated := server.Token(); generated {
		fmt.Println("Other machines can reach this address, so every call needs this token:", token)
	}
	fmt.Println("Porthole is listening on", server.URL())
	// Neither stops the service: callers may bring their own keys, and a browser can be installed meanwhile.
	if err := tryModel(c.Config); err != nil {
		log.Warn().Err(err).Msg("requests must bring their own key")
	}
	go func() {
		if err := server.Ready(asked); err != nil && asked.Err() == nil {
			log.Error().Err(err).Msg("not ready for runs")
		}
	}()

	served := make(chan error, 1)
	go func() { served <- server.Serve(asked) }()
	select {
	case err := <-served:
		return err
	case <-insisted.Done():
		return errors.New("stopped without waiting; the runs that were under way are ended at the next start")
	}
}
