package runs

import (
	"context"
	"errors"
	"strings"
	"time"

	"porthole/agent"
	"porthole/agent/routine"
	"porthole/operator/request"
	"porthole/operator/store"
)

// Routine describes a stored routine.
type Routine struct {
	Name string `json:"name"`
	// Task is the template that it was learnt for, and Site the host of its start URL.
	Task string `json:"task"`
	Site string `json:"site,omitzero"`
	Savings
	Updated time.Time `json:"updated_at"`
	// Damaged says that it cannot be read, and will be learnt again.
	Damaged bool `json:"damaged,omitzero"`
	// Steps are left out of a list.
	Steps []routine.Step `json:"steps,omitzero"`
}

// Savings count what a routine has spared its successful runs.
type Savings struct {
	Runs        int `json:"runs"`
	CallsSaved  int `json:"calls_saved"`
	TokensSaved int `json:"tokens_saved"`
}

type keptRoutine struct {
	Routine routine.Routine `json:"routine"`
	Savings Savings         `json:"savings"`
	// Tokens is what the latest run that replayed nothing cost.
	Tokens int `json:"tokens"`
}

var errDamaged = errors.New("the routine is damaged")

func (s *Service) routines() store.Collection[keptRoutine] {
	return store.NewCollection[keptRoutine](s.store, "routines")
}

// getRoutine returns store.ErrNotFound if there is none, and errDamaged for any that cannot be used.
func (s *Service) getRoutine(ctx context.Context, tenant, name string) (keptRoutine, store.Rev, error) {
	kept, rev, err := s.routines().Get(ctx, tenant, name)
	if err == nil {
		err = kept.Routine.Check()
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return keptRoutine{}, 0, errors.Join(errDamaged, err)
	}
	return kept, rev, err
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
	kept, _, err := e.s.getRoutine(e.ctx, e.ref.Tenant, req.Routine)
	if errors.Is(err, errDamaged) {
		e.s.logFor(e.ref).Warn().Err(err).Msg("a routine is set aside, to be learnt again")
	}
	if err != nil {
		return routine.NewPilot(job, nil)
	}
	return routine.NewPilot(job, &kept.Routine)
}

// keepRoutine counts a successful run, and stores its way through the site if that was not the routine's own.
func (e *execution) keepRoutine(pilot *routine.Pilot, result agent.Result) error {
	if pilot == nil || !result.Success {
		return nil
	}
	ctx, cancel := context.WithTimeout(e.s.life, closeTime)
	defer cancel()
	learnt, name := pilot.Learnt(), e.plan.Request.Routine
	for {
		kept, rev, err := e.s.getRoutine(ctx, e.ref.Tenant, name)
		if !kept.Routine.Serves(learnt.Job) {
			kept = keptRoutine{}
		}
		if len(learnt.Turns) > result.ReplayedSteps || kept.Savings.Runs == 0 {
			kept.Routine = *learnt
		}
		if result.ReplayedSteps == 0 {
			kept.Tokens = result.Usage.Total()
		}
		kept.Savings.Runs++
		kept.Savings.CallsSaved += result.ReplayedSteps
		kept.Savings.TokensSaved += max(kept.Tokens-result.Usage.Total(), 0)
		if errors.Is(err, errDamaged) {
			return e.s.routines().Put(ctx, e.ref.Tenant, name, kept)
		}
		if _, err = e.s.routines().Swap(ctx, e.ref.Tenant, name, kept, rev); !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// Routines lists a tenant's routines, by name.
func (s *Service) Routines(ctx context.Context, tenant string) ([]Routine, error) {
	items, err := s.routines().List(ctx, tenant)
	if err != nil {
		return nil, refusal("", err)
	}
	list := []Routine{}
	for _, item := range items {
		if found, err := s.Routine(ctx, tenant, item.Name); err == nil { // else it has just been deleted
			found.Updated, found.Steps = item.Updated, nil
			list = append(list, found)
		}
	}
	return list, nil
}

// Routine returns one routine, with its steps.
func (s *Service) Routine(ctx context.Context, tenant, name string) (Routine, error) {
	kept, _, err := s.getRoutine(ctx, tenant, name)
	if err != nil && !errors.Is(err, errDamaged) {
		return Routine{}, noRoutine(name)
	}
	job := kept.Routine.Job
	return Routine{
		Name: name, Task: job.Template, Site: job.Site(), Savings: kept.Savings, Updated: job.Day.UTC(), Damaged: err != nil, Steps: kept.Routine.Steps(),
	}, nil
}

// DeleteRoutine forgets a routine, so that its next run learns anew.
func (s *Service) DeleteRoutine(ctx context.Context, tenant, name string) error {
	err := s.routines().Delete(ctx, tenant, name)
	if errors.Is(err, store.ErrNotFound) {
		return noRoutine(name)
	}
	return refusal("", err)
}

func noRoutine(name string) error { return request.NotFound("no routine %.200q is kept", name) }
