package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"porthole/operator/request"
)

const keyVariable = envPrefix + "_API_KEY"

type runCommand struct {
	Task   []string `arg:"" help:"What to do, in plain words; - reads them from stdin."`
	Server string   `placeholder:"URL" help:"Use a running service, with --token if it has one, and not one in this process."`
	output

	// Fields is made by newRequestFlags.
	Fields any `embed:""`
	// APIKey is here only to be refused with a reason.
	APIKey string `name:"api-key" env:"-" hidden:""`

	serviceFlags
}

// Help follows the summary in --help.
func (*runCommand) Help() string {
	return `Exits with 0 if the task succeeded, 1 if it did not, and 2 for a wrong call. Ctrl-C cancels the run. ` +
		`Without --server, every flag of porthole serve works here too.

    porthole run "What is the heading of https://example.com?"`
}

func (*runCommand) arrange(command *kong.Node) {
	describePrivate(command)
	showOnly(command, "model", "base-url", "context-window", "browser", "headed", "no-sandbox", "allow-network", "data-dir", "token")
}

func (c *runCommand) Run(ctx context.Context, call *kong.Context) error {
	task, err := c.request(call)
	if err != nil {
		return err
	}
	asked, insisted, release := interrupts(ctx)
	defer release()
	start := func(f *follower) error { return f.start(asked, insisted, task) }
	if c.Server != "" {
		warnOfServiceFlags(call)
		return followRemote(c.Server, c.Token, c.output, start)
	}

	if task.Detach || task.KeepOpen > 0 || task.ContinueFrom != "" {
		return wrongCallf("--detach, --keep-open and --continue-from need a service that outlives this command: start porthole serve, and add --server")
	}
	if c.DataDir == "" && !typed(call, "nats-url") {
		const advice = "needs a place to be kept between runs: add --data-dir or --server"
		if task.Profile != "" {
			return wrongCallf("--profile %s", advice)
		}
		if task.Routine != "" { // the task itself can still be done
			fmt.Fprintln(os.Stderr, "porthole: --routine", advice)
		}
	}
	if task.FallbackModel != "" {
		c.AllowModel = append(c.AllowModel, task.FallbackModel) // the keys are the caller's own
	}
	return c.followPrivate(ctx, call, c.output, start)
}

// request reads the task and its flags.
func (c *runCommand) request(call *kong.Context) (*request.Request, error) {
	if c.APIKey != "" {
		return nil, wrongCallf("a key is never taken from a flag, which other users of this machine can read: set %s", keyVariable)
	}
	form, err := requestForm(c.Fields)
	if err != nil {
		return nil, err
	}
	task := strings.Join(c.Task, " ")
	if task == "-" {
		if task, err = readText(task); err != nil {
			return nil, wrongCall{err}
		}
	}
	form.Set("task", task)
	// In this process the model is the service's own. A running service has its own, unless another is named.
	if c.Server != "" && (typed(call, "model") || typed(call, "base-url") || os.Getenv(envPrefix+"_MODEL") != "") {
		form.Set("model", c.Model)
		form.Set("base_url", c.BaseURL)
		form.Set("api_key", os.Getenv(keyVariable))
	}
	body, err := request.FormJSON(form)
	if err != nil {
		return nil, err
	}
	return request.Parse(body)
}

// warnOfServiceFlags names the flags that were given in vain beside --server.
func warnOfServiceFlags(call *kong.Context) {
	for _, flag := range call.Flags() {
		if ofService(flag) && typed(call, flag.Name) && !slices.Contains([]string{"model", "base-url", "token"}, flag.Name) {
			fmt.Fprintf(os.Stderr, "porthole: --%s does nothing beside --server; give it to that porthole serve\n", flag.Name)
		}
	}
}
