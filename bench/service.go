package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"syscall"

	"porthole/agent/model/modeltest"
	"porthole/cmd/porthole/portholetest"
	"porthole/operator/client"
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

// withService lends use a new service.
func (r *rig) withService(use func(*service) error) error {
	dir, err := r.folder()
	if err != nil {
		return err
	}
	s, err := r.serve(dir)
	if err != nil {
		return err
	}
	defer s.close()
	return use(s)
}

// served makes a measurement of one that needs a service.
func served(take func(context.Context, *rig, *service) error) func(context.Context, *rig) error {
	return func(ctx context.Context, r *rig) error {
		return r.withService(func(s *service) error { return take(ctx, r, s) })
	}
}

// send posts to the API and reads the whole answer.
func (s *service) send(path string, request any) ([]byte, error) {
	body, _ := json.Marshal(request) // plain values always marshal
	response, err := http.Post(s.url+"/operator/"+path, "application/json", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusBadRequest {
		return nil, fmt.Errorf("%s: %s", path, answer)
	}
	return answer, err
}

// call is send for a call that answers with a run.
func (s *service) call(path string, request any) (run client.Run, err error) {
	answer, err := s.send(path, request)
	if err == nil {
		err = json.Unmarshal(answer, &run)
	}
	return run, err
}

func (s *service) pid() int { return s.command.Process.Pid }

func (s *service) close() {
	left := family(s.pid())
	_ = s.command.Process.Signal(syscall.SIGKILL) // a drain would wait for the run that is under way
	_ = s.command.Wait()
	reap(left)
	s.model.Close()
}
