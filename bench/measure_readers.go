package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"porthole/agent/model/modeltest"
	"porthole/operator/client"
	"porthole/operator/request"
	"porthole/stream"
)

func init() { measure("readers", served(readers)) }

const (
	readerCount = 1000
	readerTurns = 20
)

// readers follows one run with a crowd, of whom one never reads. After each step, a bare loop over as many sockets
// sends the same events. An event's delay runs from its making, so Porthole's includes storing it.
func readers(ctx context.Context, r *rig, s *service) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	task, err := request.Parse(fmt.Appendf(nil, `{"task": "Read %s", "enable_recording": false}`, r.site.visit("small", visit{}).url))
	if err != nil {
		return err
	}
	run, err := client.New(s.url, "").Start(ctx, task)
	if err != nil {
		return err
	}
	if _, err := receive(ctx, s.model.turns); err != nil {
		return err
	}

	r.quiet(ctx)
	before := megabytes(family(s.pid())[0])
	address := strings.TrimPrefix(s.url, "http://")
	ours, err := gather(ctx, address, fmt.Sprintf("GET /operator/runs/%s/events HTTP/1.1\r\nHost: %s\r\n\r\n", run.ID, address))
	if err != nil {
		return err
	}
	floor, err := newFanOut(ctx)
	if err != nil {
		return err
	}
	var delays, least []float64
	for turn := range 1 + readerTurns {
		s.model.answers <- modeltest.Say(strings.Repeat("I am looking. ", 50)).And(modeltest.Call("browser-find", arguments{"text": fmt.Sprint("word ", turn)}))
		events, took, err := ours.step(ctx)
		if err != nil {
			return err
		}
		if _, err := receive(ctx, s.model.turns); err != nil {
			return err
		}
		bare, err := floor.send(ctx, events)
		if err != nil {
			return err
		}
		if turn > 0 { // the first also brings what happened before the readers came
			delays, least = append(delays, took...), append(least, bare...)
		}
	}
	r.results.own("An event to 1,000 readers, p99 ms", p99(delays))
	r.results.own("The same by a bare loopback fan-out, p99 ms", p99(least))
	r.results.own("The first as a multiple of the second", p99(delays)/p99(least))
	r.results.own("Memory for each reader, KB", (megabytes(family(s.pid())[0])-before)*1000/readerCount)
	return nil
}

func p99(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)*99/100] }

func receive[T any](ctx context.Context, from <-chan T) (value T, err error) {
	select {
	case value = <-from:
	case <-ctx.Done():
	}
	return value, ctx.Err()
}

// An arrival is an event's JSON, and when a reader had it.
type arrival struct {
	data []byte
	at   time.Time
}

// A crowd gives, for each step, what each of its readers got.
type crowd chan []arrival

// gather connects a crowd, which lasts as long as ctx.
func gather(ctx context.Context, address, greeting string) (crowd, error) {
	c := make(crowd, readerCount)
	for i := range readerCount {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { conn.Close() })
		if _, err := conn.Write([]byte(greeting)); err != nil {
			return nil, err
		}
		if i > 0 {
			go c.read(conn)
		} else if err := conn.(*net.TCPConn).SetReadBuffer(1); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c crowd) read(conn net.Conn) {
	var got []arrival
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok {
			if got = append(got, arrival{bytes.Clone(data), time.Now()}); bytes.Contains(data, []byte(`"type":"step"`)) {
				c <- got
				got = nil
			}
		}
	}
}

// step waits until every reader has had a step's events, and returns those with each delivery's delay.
func (c crowd) step(ctx context.Context) (events []stream.Event, delays []float64, err error) {
	all := make([][]arrival, readerCount-1)
	for i := range all {
		if all[i], err = receive(ctx, c); err != nil {
			return nil, nil, err
		}
	}
	events = make([]stream.Event, len(all[0]))
	for i := range events {
		if err := json.Unmarshal(all[0][i].data, &events[i]); err != nil {
			return nil, nil, err
		}
	}
	for _, got := range all {
		if len(got) != len(events) {
			return nil, nil, errors.New("two readers got different events")
		}
		for i, event := range events {
			delays = append(delays, milliseconds(got[i].at.Sub(event.Time)))
		}
	}
	return events, delays, nil
}

// A fanOut writes to a crowd with no store and no HTTP. It leaves out the reader who would block it.
type fanOut struct {
	crowd crowd
	conns []net.Conn
}

func newFanOut(ctx context.Context) (*fanOut, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	f := &fanOut{}
	if f.crowd, err = gather(ctx, listener.Addr().String(), ""); err != nil { // they wait in the listener's backlog
		return nil, err
	}
	for range readerCount {
		conn, err := listener.Accept()
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { conn.Close() })
		f.conns = append(f.conns, conn)
	}
	return f, nil
}

func (f *fanOut) send(ctx context.Context, events []stream.Event) (delays []float64, err error) {
	for _, event := range events {
		event.Time = time.Now()
		frame := stream.Frame(event)
		for _, conn := range f.conns[1:] {
			if _, err := conn.Write(frame); err != nil {
				return nil, err
			}
		}
	}
	_, delays, err = f.crowd.step(ctx)
	return delays, err
}
