package runs

import (
	"context"
	"errors"
	"slices"
	"time"

	"porthole/agent"
	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/operator/request"
	"porthole/sandbox"
	"porthole/stream"
)

// inheritance is what a run that kept its browser leaves to the one that continues from it.
type inheritance struct {
	session  *tools.Session
	history  *agent.History
	terms    terms
	login    login
	hidden   []string // what the earlier runs hid, which the browser may still show
	files    []file   // that tools may still use
	freeSlot func()
}

// keepBrowser returns how long the browser is to stay open after the run, having stored its video so far.
func (e *execution) keepBrowser(result agent.Result) time.Duration {
	keep := time.Duration(e.plan.Request.KeepOpen)
	if keep == 0 || result.Status != stream.Completed || e.ctx.Err() != nil || e.session.Life().Err() != nil || e.s.slots.closed() {
		return 0
	}
	ctx, cancel := context.WithTimeout(e.s.life, closeTime)
	defer cancel()
	for _, browser := range e.session.Browsers() {
		e.lose(browser.FlushRecording(ctx))
	}
	return keep
}

// linger holds the browser and its slot until another run takes both, or the time is up.
func (e *execution) linger(keep time.Duration, history *agent.History) {
	left := &inheritance{
		session: e.session, history: history, terms: e.terms(), login: e.login, hidden: e.plan.hidden, freeSlot: e.freeSlot,
		files: slices.DeleteFunc(e.files.all(), func(f file) bool { return givesWay(f.Kind) }),
	}
	select {
	case e.bequest <- left:
		e.freeSlot = func() {}
		return
	case <-time.After(keep):
	case <-e.ctx.Done():
	case <-e.session.Life().Done():
	case <-e.s.slots.stopping:
	}
	e.stop(errEnded)
	e.closeSession(e.session)
}

// probeKept says why a run with those terms could not continue from this one.
func (e *execution) probeKept(asked terms) error {
	if e.ctx.Err() != nil {
		return errNotHere
	}
	return e.terms().admit(asked)
}

// terms are those of the run that opened the browser.
func (e *execution) terms() terms {
	if e.kept != nil {
		return e.kept.terms
	}
	return e.plan.terms()
}

// handOver starts the run with that ID in this one's browser.
func (e *execution) handOver(ctx context.Context, id string) error {
	s := e.s
	r := ref{e.ref.Tenant, id}
	st, err := s.read(ctx, r)
	if err != nil {
		return err
	}
	if st.head.Status.Ended() || !s.slots.inherit() {
		return errNotHere
	}
	heir := s.newExecution(r)
	heir.freeSlot = func() {} // it has none yet
	select {
	case heir.kept = <-e.bequest:
		heir.freeSlot = heir.kept.freeSlot
		go heir.run(nil, st)
		return nil
	case <-e.ctx.Done():
		heir.abandon()
		return errNotHere
	}
}

// announcePage tells the readers of a continued run which page it begins on.
func (e *execution) announcePage() {
	if browser := e.session.Current(); browser != nil {
		if tab, err := browser.Tab(e.ctx); err == nil {
			e.report(stream.Event{Type: stream.URL, URL: tab.URL()})
		}
	}
}

// carryOn stores a run for the node that holds the browser of the one that it continues from.
func (a *admission) carryOn(ctx context.Context, from ref) (Run, error) {
	s := a.s
	last, err := s.find(ctx, from)
	if err == nil {
		err = a.checkKept(ctx, from, last)
	}
	if refused, ok := errors.AsType[*request.Refusal](err); ok && refused.Field == "" {
		refused.Field = "continue_from"
	}
	if err != nil {
		return Run{}, err
	}

	defer s.roster.hold(a.ref)()
	first, err := a.record(ctx, last.Head.Node, a.seal)
	if err != nil {
		return Run{}, err
	}
	// After any other failure the run may have begun, and its lease decides.
	if _, err := s.command(ctx, last.Head.Node, command{Op: opContinue, Run: from, Name: a.ref.ID}); errors.Is(err, errNotHere) {
		_ = s.endWithoutNode(ctx, a.ref, first.rev, errBrowserGone)
	}
	return newRun(a.ref, first.Header, first), nil
}

var errBrowserGone = errors.New("the browser that this run was to continue in has been closed, or taken by another run")

func (a *admission) checkKept(ctx context.Context, from ref, last entry) error {
	if !last.Head.Status.Ended() {
		return conflict("run_not_ended", "run %s is still going; continue from it after its answer, or give it guidance by /reply", from.ID)
	}
	err := errNotHere
	if !last.KeptUntil.IsZero() {
		_, err = a.s.command(ctx, last.Head.Node, command{Op: opProbeKept, Run: from, Terms: a.plan.terms()})
	}
	if errors.Is(err, errNotHere) {
		return conflict("not_kept", "run %s has no browser open: it needs keep_open, must have completed, and can be continued once within that time", from.ID)
	}
	return err
}

// terms are the fields of a request that are fixed when its browser opens, as JSON by name, where it gives them.
type terms map[string]string

func (p *plan) terms() terms {
	t := terms{}
	give := func(field string, given bool, value any) {
		if data, err := text.JSON(value); given && err == nil {
			t[field] = string(data)
		}
	}
	req := p.Request
	give("allowed_domains", len(req.AllowedDomains) > 0, slices.Sorted(slices.Values(req.AllowedDomains)))
	give("browser", req.Browser != sandbox.Settings{}, req.Browser)
	give("profile", req.Profile != "", req.Profile)
	return t
}

// admit refuses a run that asks a kept browser to be other than it is, since that could only be ignored.
func (t terms) admit(asked terms) error {
	for field, value := range asked {
		if t[field] != value {
			return request.Invalid(field, "a kept browser stays as it was opened: leave %s out, or give the same as the first run did", field)
		}
	}
	return nil
}
