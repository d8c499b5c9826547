package runs

import (
	"context"
	"errors"
	"strings"
	"time"

	"porthole/agent"
	"porthole/agent/routine"
	"porthole/operator/request"
	"porthole/operator/saved"
	"porthole/stream"
)

// login is a run's profile, if it has one, and whether the run is to save it.
type login struct {
	profile *saved.Profile
	save    bool
}

// openLogin gives a continued run the profile that its browser has, which it saves if it names it or the last run did.
func (e *execution) openLogin(req *request.Request) (l login, err error) {
	switch {
	case e.kept != nil:
		return login{e.kept.login.profile, *req.SaveProfile && (e.kept.login.save || req.Profile != "")}, nil
	case req.Profile != "":
		l.save = *req.SaveProfile
		err = e.s.insist(e.ctx, e.ref, func() (err error) {
			l.profile, err = e.s.profiles.Open(e.ctx, e.ref.Tenant, req.Profile)
			return err
		})
	}
	return l, err
}

func (e *execution) saveLogin(result agent.Result) {
	if !e.login.save || result.Status != stream.Completed {
		return
	}
	if refused, ok := errors.AsType[*request.Refusal](e.login.profile.Save(e.ctx)); ok {
		e.report(stream.Failure(refused.Code, refused.Message, false))
	}
}

// pilot returns the follower of a run's routine, or nil if it names none.
func (e *execution) pilot() *routine.Pilot {
	req, vault := e.plan.Request, e.plan.vault
	if req.Routine == "" {
		return nil
	}
	job := routine.Job{
		Template: vault.Redact(strings.TrimSpace(req.Restrictions + "\n" + req.Task)), Inputs: map[string]string{},
		Start: vault.Redact(req.StartURL), Day: time.Now(),
	}
	for name, value := range req.Inputs {
		job.Inputs[name] = vault.Redact(value)
	}
	known, err := e.s.routines.Load(e.ctx, e.ref.Tenant, req.Routine)
	if err != nil {
		e.s.logFor(e.ref).Warn().Err(err).Msg("a routine is set aside, to be learnt again")
	}
	return routine.NewPilot(job, known)
}

func (e *execution) keepRoutine(pilot *routine.Pilot, result agent.Result) {
	if pilot == nil || !result.Success {
		return
	}
	ctx, cancel := context.WithTimeout(e.s.life, closeTime)
	defer cancel()
	if err := e.s.routines.Learn(ctx, e.ref.Tenant, e.plan.Request.Routine, pilot.Learnt(), result); err != nil {
		e.report(stream.Failure("routine_not_kept", "the routine was not kept: "+err.Error(), false))
	}
}
