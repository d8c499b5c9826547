// Command serve serves the end-to-end applications until it is interrupted, for trying them by hand:
//
//	go run ./e2e/apps/serve
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"porthole/e2e/apps"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	widgets, err := apps.StartWidgets()
	if err != nil {
		return err
	}
	defer widgets.Close()
	wiki, err := apps.StartWiki()
	if err != nil {
		return err
	}
	defer wiki.Close()

	for _, page := range apps.WidgetPages {
		fmt.Println(widgets.URL + "/" + page)
	}
	fmt.Printf("%s/doku.php (log in as %s with %s)\n", wiki.URL, apps.WikiUser, apps.WikiPassword)
	<-ctx.Done()
	return nil
}
