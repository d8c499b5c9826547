//go:build soak

package faults

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"

	"porthole/agent/model/modeltest"
	"porthole/operator/runs"
	"porthole/stream"
)

// A mix sends one node runs of many kinds, and audits each as it ends.
type mix struct {
	*site
	node *node
	dice *rand.Rand

	ids      []string
	outcomes map[string]int
	sent     int
	crashing atomic.Bool // a run has the fragile page
}

// A kind is one thing that happens to runs. want is how they must end, or "" if that is left to a race.
type kind struct {
	name  string
	start func(m *mix, buyer string) *purchase
	want  stream.Status
}

var kinds = []kind{
	{"plain", (*mix).plain, stream.Completed},
	{"recorded and watched", (*mix).recorded, stream.Completed},
	{"approved, with a webhook", (*mix).approved, stream.Completed},
	{"kept open", (*mix).keptOpen, stream.Completed},
	{"cancelled", (*mix).cancelled, ""},
	{"left by its reader", (*mix).deserted, stream.Cancelled},
	{"crashed tab", (*mix).crashedTab, stream.Completed},
	{"crashed browser", (*mix).crashedBrowser, stream.Failed},
	{"stumbling model", (*mix).stumblingModel, stream.Completed},
	{"refusing model", (*mix).refusingModel, stream.Failed},
}

func newMix(s *site, n *node, dice *rand.Rand) *mix {
	s.HandleFunc("POST /hook", func(http.ResponseWriter, *http.Request) {})
	s.HandleFunc("GET /fragile", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><p>Fragile<script>worker = new Worker("data:text/javascript,setInterval(() => {}, 1e6)")</script>`)
	})
	return &mix{site: s, node: n, dice: dice, outcomes: map[string]int{}}
}

// send keeps so many runs going at once, until count have ended.
func (m *mix) send(count, atOnce int) {
	type result struct {
		kind
		*purchase
	}
	ended := make(chan result, count)
	for i := range count + atOnce {
		if i >= atOnce {
			r := await(m.t, "the end of a run", ended)
			outcome, done := r.audit(m.node.Client), r.done()
			if r.want != "" {
				assert.Equal(m.t, []any{r.want, r.want == stream.Completed}, []any{done.Status, outcome == bought}, "%s:\n%s", r.name, transcript(r.seen))
			}
			m.ids = append(m.ids, r.id)
			m.outcomes[r.name+": "+string(done.Status)]++
		}
		if i >= count {
			continue
		}
		k := kinds[m.dice.IntN(len(kinds))]
		if strings.HasPrefix(k.name, "crashed") && m.crashing.Swap(true) {
			k = kinds[0]
		}
		m.sent++
		p := k.start(m, fmt.Sprint("buyer-", m.sent))
		go func() {
			<-p.ended
			ended <- result{k, p}
		}()
	}
}

// cheap keeps a run small, so that thousands are quick.
var cheap = fields{"enable_recording": false, "browser": fields{"viewport": "800x900"}}

func (m *mix) start(buyer string, onEvent func(stream.Event), more fields) *purchase {
	return m.buy(buyer, m.node.Client, m.node.Client, onEvent, cheap, more)
}

func (m *mix) plain(buyer string) *purchase { return m.start(buyer, nil, nil) }

func (m *mix) keptOpen(buyer string) *purchase { return m.start(buyer, nil, fields{"keep_open": 0.2}) }

func (m *mix) recorded(buyer string) *purchase {
	return m.start(buyer, func(event stream.Event) {
		if event.Type == stream.URL && event.Step == 0 {
			_, err := m.glimpse(http.MethodGet, "/operator/runs/"+event.RunID+"/live", nil)
			assert.NoError(m.t, err)
		}
	}, fields{"enable_recording": true})
}

func (m *mix) approved(buyer string) *purchase {
	return m.start(buyer, func(event stream.Event) {
		if event.Question != nil {
			_, err := m.node.Reply(m.t.Context(), event.RunID, runs.Reply{QuestionID: event.Question.ID, Approve: new(true)})
			assert.NoError(m.t, err)
		}
	}, fields{"approve_before": "place order", "webhook_url": m.URL + "/hook"})
}

func (m *mix) cancelled(buyer string) *purchase {
	at := 1 + m.dice.Uint64N(10)
	return m.start(buyer, func(event stream.Event) {
		if event.Seq == at {
			_, err := m.node.Cancel(m.t.Context(), event.RunID)
			assert.NoError(m.t, err)
		}
	}, fields{"enable_recording": m.dice.IntN(2) == 0})
}

// deserted hangs up after a stream's first event, on a model that never answers.
func (m *mix) deserted(buyer string) *purchase {
	m.scripts.Store(buyer, modeltest.Sequence(modeltest.Answer{Stall: true}))
	p := &purchase{site: m.site, buyer: buyer, ended: make(chan struct{})}
	body, _ := json.Marshal(m.request(buyer, cheap))
	go func() {
		defer close(p.ended)
		var first stream.Event
		data, err := m.glimpse(http.MethodPost, "/operator/stream", bytes.NewReader(body))
		if p.err = errors.Join(err, json.Unmarshal(data, &first)); p.err != nil {
			return
		}
		p.id = first.RunID
		p.err = retry(m.t.Context(), func() error { // Get does not count as a reader
			run, err := m.node.Get(m.t.Context(), p.id)
			if err == nil && !run.Status.Ended() {
				err = errors.New("the run goes on")
			}
			return err
		})
		if p.err == nil {
			p.seen, p.err = follow(m.t.Context(), m.node.Client, p.id, nil)
		}
	}()
	return p
}

// glimpse returns a stream's first message, and hangs up.
func (m *mix) glimpse(method, path string, body io.Reader) ([]byte, error) {
	ctx, cancel := context.WithTimeout(m.t.Context(), patience)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, method, m.node.URL+path, body)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadBytes('\n')
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok || err != nil {
			return data, err
		}
	}
}

func (m *mix) stumblingModel(buyer string) *purchase {
	fault := []modeltest.Answer{modeltest.Fail(503, "overloaded"), modeltest.Fail(429, "slow down"), {Text: "I will", Cut: true}}[m.dice.IntN(3)]
	var stumbled atomic.Bool
	m.scripts.Store(buyer, func(turn modeltest.Turn) modeltest.Answer {
		if !stumbled.Swap(true) {
			return fault
		}
		return checkOut(turn, buyer)
	})
	return m.plain(buyer)
}

func (m *mix) refusingModel(buyer string) *purchase {
	m.scripts.Store(buyer, modeltest.Sequence(modeltest.Fail(401, "no such key")))
	return m.plain(buyer)
}

func (m *mix) crashedTab(buyer string) *purchase {
	return m.crash(buyer, func(page procfs.ProcStat) int { return page.PID })
}

func (m *mix) crashedBrowser(buyer string) *purchase {
	return m.crash(buyer, func(page procfs.ProcStat) int { return page.PGRP })
}

// crash kills the process of a run's first page, or another of its browser. The model then goes to the shop.
func (m *mix) crash(buyer string, victim func(page procfs.ProcStat) int) *purchase {
	m.scripts.Store(buyer, func(turn modeltest.Turn) modeltest.Answer {
		if turn.Number == 1 {
			assert.NoError(m.t, retry(m.t.Context(), func() error {
				page, err := m.fragilePage()
				if err != nil {
					return err
				}
				return syscall.Kill(victim(page), syscall.SIGKILL)
			}))
		}
		if turn.Number == 1 || !strings.HasPrefix(turn.URL(), m.URL) || strings.HasSuffix(turn.URL(), "/fragile") {
			return modeltest.Navigate(m.URL + "/enter")
		}
		return checkOut(turn, buyer)
	})
	return m.start(buyer, func(event stream.Event) {
		if event.Type == stream.Done {
			m.crashing.Store(false)
		}
	}, fields{"start_url": m.URL + "/fragile", "enable_recording": m.dice.IntN(2) == 0})
}

// fragilePage finds that page's process among the node's: it alone has a worker, whose thread has a name.
func (m *mix) fragilePage() (procfs.ProcStat, error) {
	for _, process := range m.node.browserProcesses() {
		threads, _ := procfs.AllThreads(process.PID)
		for _, thread := range threads {
			if name, _ := thread.Comm(); strings.HasPrefix(name, "DedicatedWorker") {
				return process, nil
			}
		}
	}
	return procfs.ProcStat{}, errors.New("no page has a worker")
}
