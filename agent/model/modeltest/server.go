// Package modeltest is a scripted model behind an OpenAI-compatible endpoint, for tests, the demo and
// benchmarks. A script decides each answer from the conversation and the page in it.
// It stands in for a model's judgement, not for any vendor's strictness.
package modeltest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	"porthole/agent/model"
)

// Name is the model to ask for, with a Server's URL as its base URL.
const Name = "custom/scripted"

// Script decides a turn's answer. Runs that share it call it concurrently.
type Script = func(Turn) Answer

// Sequence gives the answers in order, by the turn's number, and then the last one again.
func Sequence(answers ...Answer) Script {
	return func(turn Turn) Answer { return answers[min(turn.Number, len(answers))-1] }
}

// Server is a scripted model on loopback that remembers what it was asked.
type Server struct {
	// URL is the base URL: http://127.0.0.1:PORT/v1.
	URL string
	// Addr is its host and port, for a guard to allow.
	Addr string

	mu    sync.Mutex
	turns []Turn
}

// Serve runs a script until the test ends.
func Serve(t interface{ Cleanup(func()) }, script Script) *Server {
	s := &Server{}
	server := httptest.NewServer(Handler(func(turn Turn) Answer {
		s.mu.Lock()
		s.turns = append(s.turns, turn)
		s.mu.Unlock()
		return script(turn)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL, s.Addr = server.URL+"/v1", server.Listener.Addr().String()
	return s
}

// Client returns a model that is this server, with a context window of that many tokens or, for 0, the usual one.
func (s *Server) Client(window int) model.Model {
	catalog, _ := model.NewCatalog(model.Config{Default: Name, BaseURL: s.URL, ContextWindow: window}) // these are valid
	client, _ := catalog.Open(model.Choice{})
	return client
}

// Turns returns the requests so far, oldest first.
func (s *Server) Turns() []Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.turns)
}

// Handler answers chat completions, under any base path, from a script.
func Handler(script Script) http.Handler { return handler(script) }
