package main

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"porthole/internal/loose"
)

// envPrefix begins the variable of every flag.
const envPrefix = "PORTHOLE"

// tidyEnvironment reads the program's variables as env files leave them: an empty one is not set, and
// space or a carriage return around a value is no part of it.
func tidyEnvironment() {
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		switch value = strings.TrimSpace(value); {
		case !strings.HasPrefix(name, envPrefix+"_"):
		case value == "":
			_ = os.Unsetenv(name)
		default:
			_ = os.Setenv(name, value) // the name is one that was set before
		}
	}
}

// typed reports whether a flag is on the command line itself.
func typed(call *kong.Context, flag string) bool {
	return slices.ContainsFunc(call.Path, func(part *kong.Path) bool { return part.Flag != nil && part.Flag.Name == flag })
}

// An arranger is a command that changes its flags, or their help, once they are built.
type arranger interface{ arrange(*kong.Node) }

// ofService reports whether a flag is one of porthole serve's.
func ofService(flag *kong.Flag) bool { return flag.Group != nil && flag.Group.Key != requestGroup }

// showOnly shortens a command's help to the usual flags of its service, under one heading. The others still work.
func showOnly(command *kong.Node, usual ...string) {
	for _, flag := range command.Flags {
		if ofService(flag) {
			flag.Group, flag.Hidden = &kong.Group{Key: "Service", Title: "Service"}, !slices.Contains(usual, flag.Name)
		}
	}
}

// switchMapper reads a flag that is on or off. Unlike kong's own it takes "--flag false", as it is written for
// other flags: that must not switch the flag on and put the word into the task.
type switchMapper struct{}

func (switchMapper) IsBool() bool { return true }

func (switchMapper) Decode(ctx *kong.DecodeContext, target reflect.Value) error {
	next := ctx.Scan.Peek()
	word := strings.ToLower(next.String())
	if next.Type != kong.FlagValueToken && word != "true" && word != "false" {
		target.SetBool(true)
		return nil
	}
	ctx.Scan.Pop()
	return loose.Decode(fmt.Appendf(nil, "%q", word), target.Addr().Interface())
}
