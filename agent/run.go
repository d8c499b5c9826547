package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/agent/tools/catalogue"
	"porthole/sandbox"
	"porthole/stream"
)

var (
	errWorkTime = errors.New("the time for work ran out")
	errTime     = errors.New("the time ran out")
)

// run is the state of one task.
type run struct {
	Config
	task    Task
	offered []model.Tool
	history *History
	result  Result

	// life ends when the run must, and abort ends it. The context that turns work under ends sooner.
	life  context.Context
	abort context.CancelCauseFunc

	clock   clock
	meter   tokenMeter
	camera  camera
	repeats repeats
	recap   recap
	window  int // the tokens that a request may have, whatever the model's own window

	// step is the turn in progress, or the one to come.
	step     Step
	view     *sandbox.View
	moved    bool        // the last turn opened another page
	limit    stream.Stop // reached, so that the next turn is the last
	last     bool        // this is that turn
	attempt  int         // how often the model has been asked for this turn
	said     []string
	answered bool
	// outage is why the model could not be reached, if it has not answered since.
	outage error
}

// Run works on a task until the model answers, a limit is reached, something fails or ctx ends.
// If the cause of ctx is context.Canceled the run counts as cancelled, and otherwise as stopped by that error.
func Run(ctx context.Context, config Config, task Task) Result {
	r := &run{
		Config:  config,
		task:    task,
		offered: offer(config.Session.Config().Selected, task),
		history: cmp.Or(config.History, &History{}),
		meter:   tokenMeter{budget: task.Limits.Tokens},
		camera:  camera{session: config.Session},
	}
	r.use(config.Model)
	if config.Pilot != nil {
		config.Session.NoteSurroundings()
	}

	ctx, r.abort = context.WithCancelCause(ctx)
	defer r.abort(nil)
	browserLife := config.Session.Life()
	defer context.AfterFunc(browserLife, func() { r.abort(context.Cause(browserLife)) })()

	life, stop := r.clock.after(ctx, task.Limits.Time, errTime)
	defer stop()
	work, stop := r.clock.after(life, task.Limits.Time-task.Limits.answerTime(), errWorkTime)
	defer stop()
	r.life = life

	err := r.loop(work)
	r.camera.finish()
	if !r.answered {
		err = cmp.Or(context.Cause(life), context.Cause(config.Session.Life()), err)
	}
	return r.conclude(err)
}

func (r *run) loop(work context.Context) error {
	err := r.begin(work)
	for !r.answered {
		switch {
		case r.ended():
			return context.Cause(r.life)
		case work.Err() != nil:
			r.limit = cmp.Or(r.limit, stream.StopTime)
		case err != nil:
			return err
		case r.result.Steps+1 == r.task.Limits.Steps:
			r.limit = cmp.Or(r.limit, stream.StopMaxSteps)
		}
		if r.limit != "" {
			r.last = true
			return r.turn(r.life)
		}
		err = r.turn(work)
	}
	return nil
}

// ended reports whether the run must stop. It does not wait to be told that the browser has died.
func (r *run) ended() bool {
	if cause := context.Cause(r.Session.Life()); cause != nil {
		r.abort(cause)
	}
	return r.life.Err() != nil
}

// begin opens the first page while the key is checked, and gives the model its task.
func (r *run) begin(ctx context.Context) error {
	opening := r.redact(brief(r.task, r.Session.Config().Secrets.Names(), time.Now()))
	r.history.briefs = append(r.history.briefs, opening)
	message := model.Message{Role: model.User, Text: opening}

	group, both := errgroup.WithContext(ctx)
	group.Go(func() error { return r.Model.Check(both) })
	group.Go(func() error {
		if _, err := r.Session.Browser(both); err != nil {
			return err
		}
		if r.task.StartURL == "" && r.History == nil {
			message.Text += "\n" + noPageNotice
			return nil
		}
		if r.task.StartURL != "" {
			message.Text += "\n" + r.openStart(both)
		}
		r.look(both, &message, true)
		return nil
	})
	err := group.Wait()
	r.history.add(message)
	return err
}

// openStart goes to the start URL and says how that went. A page that will not open is the model's to deal with.
func (r *run) openStart(ctx context.Context) string {
	arguments, _ := json.Marshal(map[string]string{"url": r.task.StartURL})
	navigate, _ := catalogue.All().Find("browser-navigate") // it is there
	result, err := r.Session.Prepare(ctx, navigate, arguments)
	if err != nil {
		if ctx.Err() == nil {
			r.report(err)
		}
		return "The start page did not open: " + err.Error()
	}
	return result.String()
}

// look adds the page to a message: its view and, with vision, its picture.
func (r *run) look(ctx context.Context, message *model.Message, full bool) {
	seen, err := r.Session.Look(ctx, full)
	switch {
	case err != nil:
		message.Text += "\nThe page could not be read: " + err.Error()
	case seen.View != nil:
		r.view = seen.View
		r.repeats.see(seen.View)
		message.Text += "\n" + seen.String()
	}
	if len(message.Images) == 0 {
		message.Images = r.picture(ctx)
	}
}

// picture returns the page with its references drawn on, if the model can see it and one can be taken.
func (r *run) picture(ctx context.Context) []model.Image {
	if !r.task.Vision {
		return nil
	}
	jpeg, err := capture(ctx, r.Session, true)
	if err != nil {
		return nil
	}
	return []model.Image{{MediaType: "image/jpeg", Data: jpeg}}
}

// glance returns a context for reading the page that outlasts the time for work, but not by much.
func (r *run) glance(work context.Context) (context.Context, func()) {
	if work.Err() == nil && r.limit == "" {
		return work, func() {}
	}
	return context.WithTimeout(r.life, cmp.Or(min(r.task.Limits.answerTime()/4, 5*time.Second), 5*time.Second))
}

// conclude says how the run ended. err is why it has no answer, if that is not a limit.
func (r *run) conclude(err error) Result {
	result := r.result
	result.History, result.Status = r.history, stream.Completed
	if errors.Is(err, errTime) {
		r.limit, err = stream.StopTime, r.outage
	}
	if !r.answered {
		const longest = 8000 // tokens
		result.Answer = cmp.Or(strings.Join(newest(r.said, longest), "\n"), strings.Join(r.said[max(len(r.said)-1, 0):], ""))
	}
	switch {
	case err == context.Canceled: //nolint:errorlint // A lost browser's error wraps it too.
		result.Status, result.Stopped = stream.Cancelled, stream.StopCancelled
	case err != nil:
		result.Stopped, result.Error = stream.StopError, r.redact(err.Error())
		r.emit(stream.Failure(r.code(err), result.Error, true))
		if result.Answer == "" {
			result.Status = stream.Failed
		}
	case r.limit != "" && result.Steps == 0 && result.Answer == "":
		result.Status, result.Stopped, result.Error = stream.Failed, r.limit, "there is nothing to report: "+r.whyNoReply()
		r.emit(stream.Failure(sandbox.TroubleLimit, result.Error, true))
	case r.limit != "":
		result.Stopped, result.Success = r.limit, false
		result.Answer = cmp.Or(result.Answer, "Stopped with no answer, because "+limitReasons[r.limit]+".")
	default:
		result.Stopped = stream.StopAnswered
	}
	result.Charge = r.task.Limits.Prices.charge(result.ToolCalls, result.Status == stream.Completed)
	return result
}

// whyNoReply names the limit that ended a run before its first turn.
func (r *run) whyNoReply() string {
	if r.limit == stream.StopBudget && r.meter.spent == 0 {
		return fmt.Sprintf("max_total_tokens is %d, which does not pay for one model call; one that can use the browser needs about %d here",
			r.meter.budget, 3*(fixedTokens(r.offered)+r.history.tokens+replyRoom))
	}
	return limitReasons[r.limit] + ", and the model has not replied"
}

// emit gives an event to the host, and ends the run if it cannot be stored.
func (r *run) emit(event stream.Event) {
	event.Step, event.Replayed = r.step.Step, r.step.Replayed
	if err := r.Host.Emit(context.WithoutCancel(r.life), event); err != nil {
		r.abort(err)
	}
}

// report emits a failure that the run goes on from.
func (r *run) report(err error) { r.emit(stream.Failure(r.code(err), r.redact(err.Error()), false)) }

func (r *run) code(err error) string {
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return string(failure.Kind)
	}
	if failure, ok := errors.AsType[*tools.Error](err); ok {
		return failure.Code
	}
	if errors.Is(err, context.Cause(r.Session.Life())) {
		return "browser_failed"
	}
	return "run_failed"
}

func (r *run) redact(s string) string { return r.Session.Config().Secrets.Redact(s) }
