package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// interrupts returns a context that ends when the program is asked to stop, and one that ends when it is asked again.
func interrupts(parent context.Context) (asked, insisted context.Context, release func()) {
	signals := make(chan os.Signal, 2)
	for _, stop := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(stop) || stop == os.Interrupt { // nohup means what it says
			signal.Notify(signals, stop)
		}
	}
	// With this, a reader that has left is an error of the write, and not the program's end before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	insisted, insist := context.WithCancel(parent)
	asked, ask := context.WithCancel(insisted)
	go func() {
		for _, end := range []func(){ask, insist} {
			select {
			case <-signals:
				end()
			case <-insisted.Done():
			}
		}
		signal.Stop(signals) // a third one ends the program where it stands
	}()
	return asked, insisted, insist
}
