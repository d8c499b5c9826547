package main

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

// A side is whom a contestant stands for.
type side int

const (
	ours  side = iota // compared with the best peer
	peer              // somebody else's product
	floor             // the least that any product could take
)

// A contestant is one way of giving a model a browser.
type contestant struct {
	title string
	side  side
	// start returns an idle driver. Whatever it writes goes into dir.
	start func(ctx context.Context, r *rig, dir string) (driver, error)
}

var contestants = map[string]*contestant{}

func enter(name string, c contestant) { contestants[name] = &c }

// A driver plays the model's part. Open and act each return the view that a model would get next.
type driver interface {
	// open goes to a page, in a clean browser if the driver is idle.
	open(ctx context.Context, url string) (view string, err error)
	// act takes a turn on the page last seen.
	act(ctx context.Context, t turn) (view string, err error)
	// rest gives up the browser and leaves the driver idle.
	rest(ctx context.Context) error
	// pid is the process from which the contestant's others descend.
	pid() int
	close()
}

// A turn is what a model would ask for in one reply. It ends with a click.
type turn struct {
	actions []action
	// expect is text that the view must hold afterwards.
	expect string
	// later says that the text comes after a request. A contestant that does not wait by itself may then wait for it.
	later bool
	// leaves says that the click leads to another document. Only the floor needs to be told.
	leaves bool
}

// An action is done to a control. Its role says which: a textbox is filled, a combobox chosen from, any other clicked.
type action struct {
	role, name, value string
	// selector is for the floor, which has no outline to take a reference from.
	selector string
}

const (
	button   = "button"
	textbox  = "textbox"
	combobox = "combobox"
)

func press(role, name, selector string) action {
	return action{role: role, name: name, selector: selector}
}

func fill(name, selector, value string) action {
	return action{role: textbox, name: name, value: value, selector: selector}
}

func (a action) clicks() bool { return a.role != textbox && a.role != combobox }

// ref finds the action's control in a view, and returns what pattern captures on that line.
func (a action) ref(view string, pattern *regexp.Regexp) (string, error) {
	control := fmt.Sprintf("%s %q", a.role, a.name)
	at := strings.LastIndex(view, control)
	if at < 0 {
		// On real pages outlines differ in a name's case and its ending, and in how they write none.
		loosely := fmt.Sprintf(`(?i)%s "\W*%s`, a.role, regexp.QuoteMeta(a.name))
		if a.name == "" {
			loosely = a.role + ` [^"]`
		}
		if found := regexp.MustCompile(loosely).FindStringIndex(view); found != nil {
			at = found[0]
		}
	}
	if at >= 0 {
		line, _, _ := strings.Cut(view[strings.LastIndexByte(view[:at], '\n')+1:], "\n")
		if match := pattern.FindStringSubmatch(line); match != nil {
			return match[1], nil
		}
	}
	return "", fmt.Errorf("the view has no %s", control)
}

// refs looks up the control of each of the turn's actions.
func (t turn) refs(view string, pattern *regexp.Regexp) ([]string, error) {
	refs := make([]string, len(t.actions))
	for i, a := range t.actions {
		var err error
		if refs[i], err = a.ref(view, pattern); err != nil {
			return nil, err
		}
	}
	return refs, nil
}

// pending reports whether a contestant may, and must, go on waiting after this view.
func (t turn) pending(view string) bool { return t.later && !strings.Contains(view, t.expect) }
