package main

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"porthole/internal/loose"
)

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
