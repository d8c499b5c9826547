package saved

import (
	"context"
	"errors"
	"time"

	"porthole/agent"
	"porthole/agent/routine"
	"porthole/operator/store"
)

// Routines are the ways through sites that successful runs have left, with what each has spared later ones.
type Routines struct {
	all store.Collection[keptRoutine]
}

// NewRoutines returns a store's routines.
func NewRoutines(s *store.Store) Routines {
	return Routines{store.NewCollection[keptRoutine](s, "routines")}
}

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

// get returns store.ErrNotFound if there is none, and errDamaged for one that cannot be used.
func (rs Routines) get(ctx context.Context, tenant, name string) (keptRoutine, store.Rev, error) {
	kept, rev, err := rs.all.Get(ctx, tenant, name)
	if err == nil {
		err = kept.Routine.Check()
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrUnavailable) && ctx.Err() == nil {
		return keptRoutine{}, 0, errors.Join(errDamaged, err)
	}
	return kept, rev, err
}

// Load returns a routine to follow, or nil if there is none or it cannot be read.
func (rs Routines) Load(ctx context.Context, tenant, name string) (*routine.Routine, error) {
	switch kept, _, err := rs.get(ctx, tenant, name); {
	case err == nil:
		return &kept.Routine, nil
	case errors.Is(err, store.ErrNotFound):
		return nil, nil
	default:
		return nil, err
	}
}

// Learn counts a successful run, and stores its way through the site if that was not the routine's own.
func (rs Routines) Learn(ctx context.Context, tenant, name string, learnt *routine.Routine, result agent.Result) error {
	for {
		kept, rev, err := rs.get(ctx, tenant, name)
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
			return rs.all.Put(ctx, tenant, name, kept)
		}
		if _, err = rs.all.Swap(ctx, tenant, name, kept, rev); !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// List describes a tenant's routines, by name.
func (rs Routines) List(ctx context.Context, tenant string) ([]Routine, error) {
	items, err := rs.all.List(ctx, tenant)
	if err != nil {
		return nil, err
	}
	list := []Routine{}
	for _, item := range items {
		found, err := rs.describe(ctx, tenant, item.Name)
		if errors.Is(err, store.ErrNotFound) { // it has just been deleted
			continue
		} else if err != nil {
			return nil, err
		}
		found.Updated, found.Steps = item.Updated, nil
		list = append(list, found)
	}
	return list, nil
}

// Get describes one routine, with its steps.
func (rs Routines) Get(ctx context.Context, tenant, name string) (Routine, error) {
	found, err := rs.describe(ctx, tenant, name)
	return found, refuseMissing(err, "routine", name)
}

func (rs Routines) describe(ctx context.Context, tenant, name string) (Routine, error) {
	kept, _, err := rs.get(ctx, tenant, name)
	if err != nil && !errors.Is(err, errDamaged) {
		return Routine{}, err
	}
	job := kept.Routine.Job
	return Routine{
		Name: name, Task: job.Template, Site: job.Site(), Savings: kept.Savings, Updated: job.Day.UTC(), Damaged: err != nil, Steps: kept.Routine.Steps(),
	}, nil
}

// Delete forgets a routine, so that its next run learns anew.
func (rs Routines) Delete(ctx context.Context, tenant, name string) error {
	return refuseMissing(rs.all.Delete(ctx, tenant, name), "routine", name)
}
