//go:build e2e

// Package e2e drives applications that other people wrote through the tools, from the view alone, and lets each
// application's own state judge the result.
package e2e

import (
	"fmt"
	"os"
	"testing"

	"porthole/agent/tools"
	"porthole/agent/tools/toolstest"
	"porthole/e2e/apps"
)

var widgets *apps.Widgets

func TestMain(m *testing.M) {
	var err error
	if widgets, err = apps.StartWidgets(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer widgets.Close()
	m.Run()
}

// A driver acts as a model does: on the references that it finds in the view.
type driver struct {
	*toolstest.Session
	t *testing.T
}

func drive(t *testing.T, url string, configure ...func(*tools.Config)) driver {
	t.Parallel()
	d := driver{toolstest.New(t, configure...), t}
	d.Open(url)
	return d
}

// act does something to the first control whose line holds the given words, and returns what the tool said.
func (d driver) act(action, control string, value ...string) string {
	d.t.Helper()
	said := d.Do("browser-interact", d.args(action, control, value))
	d.t.Log(said)
	return said
}

// refuse is act for what must fail.
func (d driver) refuse(action, control string, value ...string) string {
	d.t.Helper()
	return d.Fail("browser-interact", d.args(action, control, value))
}

func (d driver) args(action, control string, value []string) toolstest.Args {
	d.t.Helper()
	args := toolstest.Args{"action": action}
	if control != "" {
		args["target"] = d.Ref(control)
	}
	if len(value) > 0 {
		args["value"] = value[0]
	}
	return args
}
