package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"porthole/sandbox/devtools"
	"porthole/sandbox/outline"
)

// errInterrupted ends an act of several steps whose page has been replaced, or is held by a dialog.
var errInterrupted = errors.New("the page has moved on")

// An act is one thing that a person would do, such as choosing an option. It may take several inputs, each of which
// settles, and it gives one account of them all.
type act struct {
	tab     *Tab
	effects Effects
}

// An Account is what an act did, in sentences, and what followed.
type Account struct {
	Did     string
	Effects Effects
}

func (a Account) String() string { return strings.TrimSpace(a.Did + " " + a.Effects.String()) }

// perform runs an act and returns its account: the sentence that steps gives, and then what followed. Steps that are
// interrupted should still say what they had done. An error tells what followed too, which would otherwise be lost.
func (t *Tab) perform(steps func(*act) (string, error)) (Account, error) {
	a := &act{tab: t}
	said, err := steps(a)
	if err == nil || errors.Is(err, errInterrupted) && said != "" {
		return Account{said, a.effects}, nil
	}
	if followed := a.effects.sentences(); len(followed) > 0 {
		err = fmt.Errorf("%w. %s", err, strings.Join(followed, " "))
	}
	return Account{}, err
}

// settle gives input to a frame and waits for what it sets off. It returns errInterrupted if no more can follow.
func (a *act) settle(ctx context.Context, frame *Frame, input func(context.Context) error) error {
	return a.settleAfter(ctx, frame, nil, input)
}

// settleAfter is settle for input that calls of the frame's script make ready. Unless it fails, the input was given.
func (a *act) settleAfter(ctx context.Context, frame *Frame, ready, input func(context.Context) error) error {
	document, given := frame.Document(), false
	effects, err := a.tab.settle(ctx, frame, ready, func(ctx context.Context) error {
		given = true
		return input(ctx)
	})
	a.effects = a.effects.then(effects)
	if err == nil && (!given || a.tab.Dialog() != nil || a.tab.life.Err() != nil || !frame.Attached() || frame.Document() != document) {
		return errInterrupted
	}
	return err
}

// proved records that the act has read its effect back, which may be one that no document change shows.
func (a *act) proved() { a.effects.Changed = true }

// quote makes a page's text, or the caller's, fit into a sentence, with its spaces and line breaks as they are.
func (a *act) quote(s string) string {
	const longest = 120
	return outline.Quote(a.tab.browser.secrets.Load().Redact(s), longest)
}

// then returns the effects of two actions in a row.
func (e Effects) then(next Effects) Effects {
	if next.URL != "" {
		e.URL = next.URL
	}
	e.NewDocument, e.Changed = e.NewDocument || next.NewDocument, e.Changed || next.Changed
	e.Failure, e.Dialog, e.Unfinished = errors.Join(e.Failure, next.Failure), next.Dialog, next.Unfinished
	e.Requests = append(e.Requests, next.Requests...)
	e.Tabs = append(e.Tabs, next.Tabs...)
	e.Downloads = append(e.Downloads, next.Downloads...)
	e.Notes = append(e.Notes, next.Notes...)
	e.Alerts = append(e.Alerts, next.Alerts...)
	return e
}

// A command is one Input call.
type command struct {
	method string
	params any
}

// input sends commands together and waits until the page has handled them. Besides saving round trips, a press that
// comes right behind a move has that delivered at once, where a move alone waits for the next frame.
func (f *Frame) input(ctx context.Context, commands ...command) error {
	if err := f.callable(ctx); err != nil || len(commands) == 0 {
		return err
	}
	session := f.Session()
	var replies []*devtools.Reply
	for _, c := range commands {
		replies = append(replies, session.Send(c.method, c.params))
	}
	for _, reply := range replies {
		// Input that sends the page away has been handled.
		if err := f.await(ctx, session, reply, nil); err != nil && !errors.Is(err, ErrNavigated) {
			return err
		}
	}
	return nil
}
