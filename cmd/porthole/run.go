package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"porthole/operator"
	"porthole/operator/client"
	"porthole/operator/request"
)

const keyVariable = envPrefix + "_API_KEY"

// The groups of flags in the help.
const requestGroup, serviceGroup = "Request", "Service"

type runCommand struct {
	Task   []string `arg:"" help:"What to do, in plain words; - reads them from stdin."`
	Server string   `placeholder:"URL" help:"Use a running service, with --token if it has one, and not one in this process."`
	output

	// Fields is made by newRequestFlags.
	Fields any `embed:""`
	// APIKey is here only to be refused with a reason.
	APIKey string `name:"api-key" env:"-" hidden:""`

	operator.Config
	logging
}

// Help follows the summary in --help.
func (*runCommand) Help() string {
	return `Exits with 0 if the task succeeded, 1 if it did not, and 2 for a wrong call. Ctrl-C cancels the run. ` +
		`Without --server, every flag of porthole serve works here too.

    porthole run "What is the heading of https://example.com?"`
}

// arrange leaves out of the help those flags of the service that one task seldom needs.
func (*runCommand) arrange(command *kong.Node) {
	usual := []string{"model", "base-url", "context-window", "browser", "headed", "no-sandbox", "allow-network", "data-dir", "token"}
	for _, flag := range command.Flags {
		if flag.Group != nil && flag.Group.Key != requestGroup {
			describePrivate(flag)
			flag.Hidden = !slices.Contains(usual, flag.Name)
			flag.Group = &kong.Group{Key: serviceGroup, Title: serviceGroup}
		}
	}
}

func (c *runCommand) Run(ctx context.Context, call *kong.Context) (err error) {
	task, err := c.request(call)
	if err != nil {
		return err
	}
	asked, insisted, release := interrupts(ctx)
	defer release()
	if c.Server != "" {
		warnOfServiceFlags(call)
		return c.follower(remote(c.Server, c.Token), true).start(asked, insisted, task)
	}

	if task.Detach || task.KeepOpen > 0 || task.ContinueFrom != "" {
		return wrongCallf("--detach, --keep-open and --continue-from need a service that outlives this command: start porthole serve, and add --server")
	}
	if task.Profile != "" && c.DataDir == "" && c.NATSURL == "" {
		return wrongCallf("--profile needs a place to be kept between runs: add --data-dir or --server")
	}
	if task.FallbackModel != "" {
		c.AllowModel = append(c.AllowModel, task.FallbackModel) // the keys are the caller's own
	}
	keepPrivate(call, &c.Config)
	service, err := openPrivate(ctx, c.Config, c.logger(zerolog.ErrorLevel))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, service.stop()) }()
	return c.follower(service.Client, false).start(asked, insisted, task)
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
		ofService := flag.Group != nil && flag.Group.Key == serviceGroup
		if ofService && typed(call, flag.Name) && !slices.Contains([]string{"model", "base-url", "token"}, flag.Name) {
			fmt.Fprintf(os.Stderr, "porthole: --%s does nothing beside --server; give it to that porthole serve\n", flag.Name)
		}
	}
}

// remote returns a client of a running service. Tokens are written as for porthole serve, and the first is used.
func remote(server string, tokens []string) *client.Client {
	var secret string
	if len(tokens) > 0 {
		parts := strings.SplitN(strings.TrimSpace(tokens[0]), ":", 2)
		secret = parts[len(parts)-1]
	}
	return client.New(server, secret)
}
