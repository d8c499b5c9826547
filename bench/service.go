package main

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"syscall"

	"porthole/agent/model/modeltest"
	"porthole/cmd/porthole/portholetest"
)

// instantModel hands each request to whoever reads turns, and replies with what they send to answers.
type instantModel struct {
	*httptest.Server
	turns   chan modeltest.Turn
	answers chan modeltest.Answer
}

func newInstantModel() *instantModel {
	m := &instantModel{turns: make(chan modeltest.Turn), answers: make(chan modeltest.Answer, 1)}
	m.Server = httptest.NewServer(modeltest.Handler(func(turn modeltest.Turn) (answer modeltest.Answer) {
		select {
		case m.turns <- turn:
		case <-turn.Context.Done():
		}
		select {
		case answer = <-m.answers:
		case <-turn.Context.Done():
		}
		return answer
	}))
	return m
}

// porthole prepares a command of the built program, with default settings but for its model, its browser and leave to
// reach the pages on loopback. Like the peers, it goes without Chromium's sandbox.
func (r *rig) porthole(dir string, m *instantModel, args ...string) *exec.Cmd {
	return r.command(dir, r.Binary, append(args, "--model", modeltest.Name, "--base-url", m.URL,
		"--allow-network", "127.0.0.1", "--browser", r.Browser, "--no-sandbox")...)
}

// service is a running `porthole serve`, and its model.
type service struct {
	url     string
	model   *instantModel
	command *exec.Cmd
}

// serve starts a service with its data in dir, and any further flags.
func (r *rig) serve(dir string, flags ...string) (s *service, err error) {
	s = &service{model: newInstantModel()}
	s.command = r.porthole(dir, s.model, append([]string{"serve", "--listen", "127.0.0.1:0", "--data-dir", "data", "--log-level", "error"}, flags...)...)
	s.command.Stderr = os.Stderr
	if s.url, err = portholetest.Serve(s.command); err != nil {
		s.model.Close()
		return nil, err
	}
	return s, nil
}

func (s *service) pid() int { return s.command.Process.Pid }

func (s *service) close() {
	left := family(s.pid())
	_ = s.command.Process.Signal(syscall.SIGKILL) // a drain would wait for the run that is under way
	_ = s.command.Wait()
	reap(left)
	s.model.Close()
}
