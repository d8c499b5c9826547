package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"time"

	"porthole/agent/model/modeltest"
	"porthole/e2e/apps"
	"porthole/e2e/jobs"
	"porthole/operator/demo"
)

func init() { measure("routines", served(routines)) }

// thinkingTime is what the scripted model takes for each turn.
const thinkingTime = 2 * time.Second

// routineJob is a task that is learnt with its first inputs, and replayed with its second.
type routineJob struct {
	site, startURL, password, task string
	script                         modeltest.Script
	inputs                         [2]arguments
}

// routines measures a job's first run against its replay with other inputs, which must take one model call.
func routines(ctx context.Context, r *rig, s *service) error {
	shop := httptest.NewServer(demo.NewShop())
	defer shop.Close()
	wiki, err := apps.StartWiki()
	if err != nil {
		return err
	}
	defer wiki.Close()

	for _, job := range []routineJob{
		{"the demo shop", shop.URL, demo.Password, jobs.BuyItem, jobs.Buyer, [2]arguments{
			{"item": "Storm lantern", "street": "Havnegata 12", "city": "Bergen", "country": "Norway"},
			{"item": "Storm lantern", "street": "Laugavegur 7", "city": "Reykjavík", "country": "Iceland"},
		}},
		{"DokuWiki", wiki.URL + "/doku.php", apps.WikiPassword, jobs.EditWiki, jobs.Editor, [2]arguments{
			{"page": "agenda", "text": "We chose the periscope", "summary": "opening notes"},
			{"page": "voyage", "text": "Kraków is our harbour", "summary": "closing words"},
		}},
	} {
		var costs [2]runCost
		for i, inputs := range job.inputs {
			if costs[i], err = job.run(ctx, s, inputs); err != nil {
				return fmt.Errorf("on %s: %w", job.site, err)
			}
		}
		first, replay := costs[0], costs[1]
		if replay.calls != 1 {
			return fmt.Errorf("on %s, the replay took %d model calls", job.site, replay.calls)
		}
		label := fmt.Sprintf("A routine of %d turns on %s, ", first.calls, job.site)
		r.results.own(label+"first run, s", first.took.Seconds())
		r.results.own(label+"replay, times faster", first.took.Seconds()/replay.took.Seconds())
		r.results.own(label+"first run, prompt tokens", first.tokens)
		r.results.own(label+"replay, times fewer prompt tokens", first.tokens/replay.tokens)
	}
	return nil
}

type runCost struct {
	took   time.Duration
	calls  int
	tokens float64
}

// run does the job once, as its model, and returns what that cost.
func (j routineJob) run(ctx context.Context, s *service, inputs arguments) (cost runCost, err error) {
	began, ended := time.Now(), make(chan error, 1)
	go func() {
		ended <- (&streamed{service: s}).post(arguments{
			"task": j.task, "inputs": inputs, "routine": j.site, "start_url": j.startURL, "secrets": arguments{"PASSWORD": j.password},
			"enable_recording": false,
		})
	}()
	for {
		select {
		case turn := <-s.model.turns:
			thought := time.After(thinkingTime)
			cost.calls, cost.tokens = cost.calls+1, cost.tokens+tokens(promptOf(turn))
			<-thought
			s.model.answers <- j.script(turn)
		case err := <-ended:
			cost.took = time.Since(began)
			return cost, err
		case <-ctx.Done():
			return cost, ctx.Err()
		}
	}
}
