package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"porthole/agent/model/modeltest"
	"porthole/internal/text"
	"porthole/operator/client"
	"porthole/sandbox"
	"porthole/stream"
)

// A chore is a job that can be done through any of Porthole's interfaces.
type chore struct {
	play func(*player)
	// file names what the chore leaves, if anything. The caller fetches it, and check reads it.
	file  string
	check func(io.Reader) error
}

// A player takes the model's part. After its first failure it does nothing.
type player struct {
	say   func(modeltest.Answer) (heard string, err error)
	heard string
	err   error
}

// do takes a turn, and checks that what comes back holds some text.
func (p *player) do(next modeltest.Answer, expect string) {
	if p.err == nil {
		p.heard, p.err = p.say(next)
		p.holds(expect)
	}
}

func (p *player) holds(expect string) {
	if p.err == nil && !strings.Contains(p.heard, expect) {
		p.err = fmt.Errorf("the reply lacks %q: %s", expect, text.Clip(p.heard, 600))
	}
}

// ref returns the reference of a control in the last reply.
func (p *player) ref(control string) string {
	_, after, _ := strings.Cut(p.heard, control)
	return portholeRef.FindString(after)
}

// A way takes a chore through one interface, in a new process.
type way func(ctx context.Context, r *rig, c chore, timed timer) error

// A timer is given all that a caller waits for, the process that serves it, and the title of the figures' column.
type timer func(column string, pid int, do func() error) error

var ways = map[string]way{"stream": byStream, "runs": byRunsAPI, "command": byCommand, "mcp": byMCP}

// answer ends every chore. It is what is checked, since a run that uses its last turn has no success.
const answer = "That is all."

func longRun(recording bool) arguments {
	return arguments{"task": "Follow the script.", "max_steps": 500, "timeout": "24h", "enable_recording": recording}
}

// byStream alone leaves recording off, which shows what that costs.
func byStream(ctx context.Context, r *rig, c chore, timed timer) error {
	return r.withService(func(s *service) error {
		r.quiet(ctx)
		return timed("Stream, no recording", s.pid(), func() error {
			var events []byte
			if err := s.model.play(ctx, c, func() (err error) { events, err = s.send("stream", longRun(false)); return err }); err != nil {
				return err
			}
			var done stream.Event
			if err := json.Unmarshal(events[bytes.LastIndex(events, []byte("\ndata:"))+len("\ndata:"):], &done); err != nil {
				return err
			}
			return c.collect(done.Outcome)
		})
	})
}

// byRunsAPI then opens the run in the dashboard.
func byRunsAPI(ctx context.Context, r *rig, c chore, timed timer) error {
	return r.withService(func(s *service) error {
		var id string
		r.quiet(ctx)
		if err := timed("Runs API", s.pid(), func() (err error) { id, err = s.complete(ctx, c); return err }); err != nil {
			return err
		}
		return r.withViewer(ctx, func(tab *sandbox.Tab) error {
			r.quiet(ctx)
			return timed("The dashboard opens the run", s.pid(), func() error { _, _, err := s.open(ctx, tab, id); return err })
		})
	})
}

// complete does a chore through the runs API.
func (s *service) complete(ctx context.Context, c chore) (id string, err error) {
	var run client.Run
	if err = s.model.play(ctx, c, func() (err error) { run, err = s.call("runs?wait=3600", longRun(true)); return err }); err != nil {
		return "", err
	}
	return run.ID, c.collect(run.Outcome)
}

// collect checks how a run ended, and the file that it left.
func (c chore) collect(outcome *stream.Outcome) error {
	if outcome == nil || outcome.FinalResult != answer {
		return errors.New("the run did not end with the model's answer")
	}
	links := map[string]string{}
	for _, artifact := range outcome.Artifacts {
		links[artifact.Name] = artifact.URL
	}
	return c.fetch(links[c.file])
}

func byCommand(ctx context.Context, r *rig, c chore, timed timer) error {
	dir, err := r.folder()
	if err != nil {
		return err
	}
	m := newInstantModel()
	defer m.Close()
	run := r.porthole(dir, m, "run", "Follow the script.", "--max-steps", "500", "--out", "out")
	var printed strings.Builder
	run.Stdout = &printed
	r.quiet(ctx)
	if err := run.Start(); err != nil {
		return err
	}
	defer func() { reap(family(run.Process.Pid)) }()
	return timed("Command line", run.Process.Pid, func() error {
		if err := m.play(ctx, c, func() error {
			if err := run.Wait(); strings.TrimSpace(printed.String()) != answer {
				return errors.Join(errors.New("the command did not print the model's answer"), err)
			}
			return nil
		}); err != nil || c.file == "" {
			return err
		}
		saved, err := os.Open(filepath.Join(dir, "out", c.file))
		if err != nil {
			return err
		}
		defer saved.Close()
		return c.check(saved)
	})
}

var fileLink = regexp.MustCompile(`can be fetched from (\S+)|$`)

func byMCP(ctx context.Context, r *rig, c chore, timed timer) error {
	dir, err := r.folder()
	if err != nil {
		return err
	}
	server, err := startMCP(ctx, r.command(dir, r.Binary, "mcp", "--allow-network", "127.0.0.1", "--browser", r.Browser, "--no-sandbox"))
	if err != nil {
		return err
	}
	defer server.close()
	r.quiet(ctx)
	return timed("MCP", server.pid(), func() error {
		p := player{say: func(next modeltest.Answer) (heard string, err error) {
			for _, call := range next.Calls {
				if heard, err = server.call(ctx, call.Name, json.RawMessage(call.Arguments)); err != nil {
					break
				}
			}
			return heard, err
		}}
		if c.play(&p); p.err != nil {
			return p.err
		}
		return c.fetch(fileLink.FindStringSubmatch(p.heard)[1])
	})
}

func (c chore) fetch(link string) error {
	if c.file == "" {
		return nil
	}
	response, err := http.Get(link) //nolint:gosec // it is the measured service's
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return c.check(response.Body)
}

// play answers a run's turns with a chore's, and then finishes it. Run starts it and returns at its end.
func (m *instantModel) play(ctx context.Context, c chore, run func() error) error {
	ended := make(chan error, 1)
	go func() { ended <- run() }()
	hear := func() (string, error) {
		select {
		case turn := <-m.turns:
			return turn.Heard(), nil
		case err := <-ended:
			return "", errors.Join(errors.New("the model was not asked again"), err)
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
	p := player{say: func(next modeltest.Answer) (string, error) {
		m.answers <- next
		return hear()
	}}
	p.heard, p.err = hear()
	if c.play(&p); p.err != nil {
		return p.err
	}
	m.answers <- modeltest.Finish(answer)
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
