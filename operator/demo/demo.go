// Package demo is a job that needs no key and no network: a little shop, and a scripted stand-in for a model that
// buys from it. Both are served on loopback. Everything between them is the real service and a real browser.
package demo

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"time"

	"porthole/agent/model/modeltest"
	"porthole/operator/request"
)

// Task is what the stand-in knows how to do.
const Task = "Buy the cheapest lantern that is in stock. Sign in as " + Email + " with {{PASSWORD}}, and have it sent to " +
	street + ", " + city + ", " + country + ". Tell me the order number and the total."

const street, city, country = "Havnegata 12", "Bergen", "Norway"

// Demo is a shop and a stand-in model, being served.
type Demo struct {
	*Shop
	// Addr is the host and port of both, which the service must be allowed to reach.
	Addr string

	server *http.Server
}

// Start serves a new shop, and a stand-in that takes pace over each turn so that a person can follow.
func Start(pace time.Duration) (*Demo, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("opening the demo's shop: %w", err)
	}
	d := &Demo{Shop: NewShop(), Addr: listener.Addr().String()}
	mux := http.NewServeMux()
	mux.Handle("/", d.Shop)
	mux.Handle("/model/", modeltest.Handler(func(turn modeltest.Turn) modeltest.Answer {
		select {
		case <-time.After(pace):
		case <-turn.Context.Done():
		}
		return StandIn(turn)
	}))
	d.server = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { _ = d.server.Serve(listener) }() // it ends with Close
	return d, nil
}

// URL is the shop's front page.
func (d *Demo) URL() string { return "http://" + d.Addr + "/" }

// Request asks the stand-in to do the Task in this shop.
func (d *Demo) Request() (*request.Request, error) {
	body, err := json.Marshal(map[string]any{
		"task":      Task,
		"start_url": d.URL(),
		"secrets":   map[string]string{"PASSWORD": Password},
		"model":     "custom/scripted-stand-in",
		"base_url":  d.URL() + "model",
	})
	if err != nil {
		return nil, err
	}
	return request.Parse(body)
}

// Close stops serving.
func (d *Demo) Close() error { return d.server.Close() }
