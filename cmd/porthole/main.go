// Command porthole is the browser operator service, and the command line that runs tasks on it.
//
// This package holds flags, wiring and terminal output. Everything else is in operator.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"runtime/debug"

	"github.com/alecthomas/kong"

	"porthole/operator"
	"porthole/operator/request"
)

// version is set by the release build.
var version string

// commandLine is the whole grammar. Each command is a file, with a Run method.
type commandLine struct {
	Serve      serveCommand      `cmd:"" help:"Start the service: API, dashboard and MCP on one port."`
	Run        runCommand        `cmd:"" help:"Do one task, with live steps on stderr and the answer on stdout."`
	Watch      watchCommand      `cmd:"" help:"Follow or replay a run."`
	Demo       demoCommand       `cmd:"" help:"Watch a real browser buy something from a bundled shop. Needs no key and no network."`
	MCP        mcpCommand        `cmd:"" name:"mcp" help:"Serve the browser tools to an MCP client over stdin and stdout."`
	Doctor     doctorCommand     `cmd:"" help:"Check the browser, its sandbox, fonts, the data folder and keys, and say how to mend each."`
	Completion completionCommand `cmd:"" help:"Print the line that makes a shell complete commands and flags."`

	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

// The exit codes.
const (
	exitSuccess   = 0
	exitFailure   = 1
	exitWrongCall = 2
)

// errReported fails a command that has already said why.
var errReported = errors.New("failed")

// wrongCall is an error that only another command line can mend.
type wrongCall struct{ error }

func wrongCallf(format string, args ...any) error { return wrongCall{fmt.Errorf(format, args...)} }

func main() {
	tidyEnvironment()
	err := execute(os.Args[1:])
	if err != nil && !errors.Is(err, errReported) {
		fmt.Fprintln(os.Stderr, "porthole:", printable(err.Error()))
	}
	os.Exit(exitCode(err))
}

func execute(args []string) error {
	parser := newParser()
	if completed(parser.Model) {
		return nil
	}
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "help", args[0] == "version":
		args = append(args[1:], "--"+args[0])
	}
	call, err := parser.Parse(args)
	if err != nil {
		return wrongCallf("%w\nSee %s --help.", err, commandIn(err))
	}
	call.BindTo(context.Background(), (*context.Context)(nil))
	return call.Run()
}

func newParser() *kong.Kong {
	return kong.Must(&commandLine{Run: runCommand{Fields: newRequestFlags()}},
		kong.Name("porthole"),
		kong.Description("Porthole gives a model a guarded, recorded browser, and streams what it does. Try: porthole demo"),
		kong.Vars{"version": "porthole " + buildVersion()},
		kong.DefaultEnvars(envPrefix),
		kong.KindMapper(reflect.Bool, switchMapper{}),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true, WrapUpperBound: 120}),
		kong.PostBuild(func(k *kong.Kong) error {
			for _, command := range k.Model.Children {
				if own, ok := reflect.TypeAssert[arranger](command.Target.Addr()); ok {
					own.arrange(command)
				}
			}
			return nil
		}),
	)
}

// commandIn names the command whose arguments could not be parsed.
func commandIn(err error) string {
	if failed, ok := errors.AsType[*kong.ParseError](err); ok && failed.Context != nil && failed.Context.Selected() != nil {
		return failed.Context.Selected().FullPath()
	}
	return "porthole"
}

func exitCode(err error) int {
	wrong := errors.As(err, new(wrongCall)) || errors.As(err, new(*operator.ConfigError))
	if refusal, ok := errors.AsType[*request.Refusal](err); ok {
		// The same call may succeed later if the service is only busy or unwell.
		wrong = refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusTooManyRequests
	}
	switch {
	case err == nil:
		return exitSuccess
	case wrong:
		return exitWrongCall
	default:
		return exitFailure
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, info.Main.Version)
	}
	return version
}
