package runs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"porthole/agent"
	"porthole/agent/tools"
	"porthole/sandbox"
	"porthole/stream"
)

// closeTime is how long browsers have to hand over their recordings.
const closeTime = time.Minute

// execution is a run on the node that has claimed it. It is the agent's Host.
type execution struct {
	s   *Service
	ref ref
	// ctx ends when the run must, with context.Canceled if it was cancelled.
	ctx  context.Context
	stop context.CancelCauseFunc
	// release ends the lease, and freeSlot lets another run have a browser.
	release, freeSlot func()

	// ready is closed once the fields below are set. They stay nil if the run never reached its agent.
	ready   chan struct{}
	plan    *plan
	journal *journal
	files   *files
	desk    *desk
	words   *words
	session *tools.Session
	login   login
	span    trace.Span

	reports  atomic.Int32 // of the events that pages have caused
	troubles sync.Map     // the codes of the errors that have been logged

	// bequest offers a kept browser to one later run, and kept is what this one was left.
	bequest chan *inheritance
	kept    *inheritance
	// over is closed when the run's Done event is stored, or never will be by this node.
	over chan struct{}
}

// newExecution needs a slot. It comes before the entry that claims the run, so that a node always knows of a run
// whose log names it. Either run or abandon must follow.
func (s *Service) newExecution(r ref) *execution {
	e := &execution{
		s: s, ref: r, release: s.roster.hold(r),
		ready: make(chan struct{}), bequest: make(chan *inheritance), over: make(chan struct{}),
	}
	e.ctx, e.stop = context.WithCancelCause(s.working)
	e.freeSlot = sync.OnceFunc(s.slots.release)
	s.slots.add(e)
	return e
}

func (e *execution) abandon() {
	close(e.ready)
	close(e.over)
	e.leave()
}

func (e *execution) leave() {
	e.stop(errEnded)
	e.freeSlot()
	e.release()
	e.s.slots.leave(e)
}

// run takes a claimed run to its end. Without a plan it makes one from the sealed request.
func (e *execution) run(p *plan, st story) {
	defer nudge(e.s.wake)
	defer e.leave()
	e.journal = newJournal(e.s, e.ref, st, e.stop)
	e.span = startSpan(e.ref, st.header)
	result, keep := e.work(p, st)

	var keptUntil time.Time
	if keep > 0 {
		keptUntil = time.Now().Add(keep).UTC()
	} else {
		e.freeSlot()
		nudge(e.s.wake)
	}
	st, err := e.journal.close()
	if err == nil {
		err = e.s.conclude(e.s.life, e.ref, st, result, keptUntil)
	}
	close(e.over)
	endSpan(e.span, result)
	if err == nil {
		err = e.s.settle(e.s.life, e.ref)
	}
	if err != nil {
		e.s.logFor(e.ref).Warn().Err(err).Msg("this node could not end a run; whichever finds it abandoned will")
		keep = 0
	}
	if !keptUntil.IsZero() {
		e.linger(keep, result.History)
	}
}

// work returns the run's redacted result when all its files are stored, and for how long its browser is kept.
func (e *execution) work(p *plan, st story) (result agent.Result, keep time.Duration) {
	err := e.prepare(p)
	close(e.ready)
	if err == nil {
		result, err = e.callAgent()
	}
	if err != nil {
		if e.ctx.Err() != nil {
			err = context.Cause(e.ctx)
		}
		if result = e.s.resultWithoutAgent(st, err); result.Error != "" {
			_ = e.journal.emit(stream.Failure("run_failed", result.Error, true)) // close reports a broken log
		}
	}
	if e.session == nil {
		if e.kept != nil {
			e.closeSession(e.kept.session)
		}
		return result, 0
	}
	e.desk.close()
	e.saveLogin(result)
	keep = e.keepBrowser(result)
	if keep == 0 {
		e.closeSession(e.session)
	}
	e.files.close()
	vault := e.plan.vault
	result.Answer, result.Error, result.Output = vault.Redact(result.Answer), vault.Redact(result.Error), redactJSON(vault, result.Output)
	return result, keep
}

func (e *execution) prepare(p *plan) (err error) {
	if p == nil {
		o, err := e.s.takeOrder(e.ctx, e.ref)
		if err != nil {
			return fmt.Errorf("the run's request could not be read: %w", err)
		}
		if p, err = e.s.plan(e.ctx, e.ref.Tenant, o); err != nil {
			return err
		}
	}
	if e.kept != nil {
		p.hide(e.kept.hidden)
	}
	req := p.Request
	if e.login, err = e.openLogin(req); err != nil {
		return err
	}
	e.plan = p
	e.files, e.desk, e.words = newFiles(e), newDesk(e), &words{stream: p.vault.Stream()}
	config := tools.Config{
		Pool: e.s.config.Pool, Selected: p.selected, Secrets: p.vault, Files: e.files,
		SearchURL: e.s.config.SearchURL, ExtensionsDir: e.s.config.ExtensionsDir, Vision: req.UseVision, Intend: e.intend,
		Browser: sandbox.Options{
			Settings: req.Browser, Domains: p.domains, Record: *req.EnableRecording,
			OnURL:     func(url, title string) { e.reportPage(stream.Event{Type: stream.URL, URL: url, Title: title}) },
			OnTrouble: func(code, message string) { e.reportPage(stream.Failure(code, message, false)) },
		},
	}
	if req.ApproveWrites != "never" || len(req.ApproveBefore) > 0 {
		config.Approve = e.desk.approve
	}
	if e.kept == nil {
		e.session = tools.NewSession(config)
	} else {
		e.session = e.kept.session
		e.session.Rebind(config)
	}
	if e.login.profile != nil {
		e.login.profile.Attach(e.session)
	}
	return nil
}

func (e *execution) callAgent() (result agent.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil { // one run's fault must not end the others
			e.s.logFor(e.ref).Error().Str("panic", e.plan.vault.Redact(fmt.Sprint(cause))).Bytes("stack", debug.Stack()).Msg("a run panicked")
			err = errors.New("the service failed; its log has the cause")
		}
	}()
	uploads, err := e.files.upload(e.ctx, e.plan.Request.Files)
	e.plan.Request.Files = nil // they are read from the store from now on
	if err != nil {
		return result, err
	}
	config := agent.Config{Model: e.plan.model, Fallback: e.plan.fallback, Session: e.session, Host: e, Pilot: e.pilot()}
	if e.kept != nil {
		config.History = e.kept.history
		e.announcePage()
	}
	result = agent.Run(trace.ContextWithSpan(e.ctx, e.span), config, e.plan.task(e.s.config.Prices, uploads))
	if write := e.session.TakeUnconfirmed(); write != nil && !result.Unconfirmed {
		_ = e.intend(e.s.life, *write) // so that Done has it; close reports a broken log
	}
	e.keepRoutine(config.Pilot, result)
	return result, nil
}

func (e *execution) closeSession(session *tools.Session) {
	ctx, cancel := context.WithTimeout(context.Background(), closeTime)
	defer cancel()
	e.lose(session.Close(ctx))
}

// lose reports a file that could not be kept, unless that has been said.
func (e *execution) lose(err error) {
	if err != nil && e.plan != nil && !errors.Is(err, errNoRoom) {
		e.report(stream.Failure(sandbox.TroubleFile, "the recording was not kept whole: "+err.Error(), false))
	}
}
