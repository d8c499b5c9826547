package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"porthole/operator/client"
	"porthole/operator/request"
	"porthole/stream"
)

// output holds the flags of the commands that follow a run.
type output struct {
	JSON bool   `name:"json" env:"-" help:"Print each event as a line of JSON on stdout, in place of the steps and the answer."`
	Out  string `type:"path" placeholder:"DIR" help:"Where to put the run's video, screenshots, trace and downloads. By default a new folder in the user's cache."`
}

// A follower shows one run as it goes, and fetches its files.
type follower struct {
	output
	service *client.Client
	screen  *screen
}

// start sees a new run to its end. The run is cancelled when asked ends, and no longer waited for when insisted does.
func (f *follower) start(asked, insisted context.Context, task *request.Request) error {
	// A folder that cannot be made must not be found out after the purchase.
	if err := f.prepareFolder(); err != nil {
		return wrongCallf("no place for the run's files; name one with --out: %w", err)
	}
	run, err := f.service.Start(insisted, task)
	if err != nil {
		return err
	}
	if f.Out == "" {
		f.Out = filepath.Join(cacheFolder(), run.ID)
	}
	if task.Detach {
		return f.watch(asked, run.ID)
	}

	asked, cancelRun := context.WithCancel(asked)
	defer cancelRun()
	defer context.AfterFunc(asked, func() {
		f.screen.note("Cancelling the run.")
		if _, err := f.service.Cancel(insisted, run.ID); err != nil && insisted.Err() == nil {
			f.screen.note("It could not be cancelled: " + err.Error())
		}
	})()
	answers := f.answerQuestions(asked, run.ID)
	return f.follow(insisted, run.ID, func(event stream.Event) error {
		answers(event)
		if f.show(event) != nil {
			cancelRun() // nobody is reading any more
		}
		return nil
	})
}

// watch follows a run until it ends or ctx does, and leaves it alone.
func (f *follower) watch(ctx context.Context, id string) error { return f.follow(ctx, id, f.show) }

func (f *follower) follow(ctx context.Context, id string, each func(stream.Event) error) error {
	defer f.screen.close()
	for event, err := range f.service.Follow(ctx, id) {
		if err == nil {
			err = each(event)
		}
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			return err
		}
		if event.Type == stream.Done {
			return f.finish(ctx, event)
		}
	}
	return fmt.Errorf("stopped following run %s before its end", id)
}

func (f *follower) show(event stream.Event) error {
	if f.JSON {
		lines := json.NewEncoder(os.Stdout)
		lines.SetEscapeHTML(false)
		return lines.Encode(event)
	}
	f.screen.show(event)
	return nil
}

// finish gives the answer and the files of a run that has ended.
func (f *follower) finish(ctx context.Context, done stream.Event) (err error) {
	if !f.JSON {
		err = f.screen.answer(done)
	}
	if f.Out != "" && len(done.Artifacts) > 0 {
		if failed := f.save(ctx, done); failed != nil {
			return errors.Join(err, fmt.Errorf("saving the run's files: %w", failed))
		}
		f.screen.saved(f.Out, done.Artifacts)
	}
	if err == nil && !done.Success {
		return errReported
	}
	return err
}
