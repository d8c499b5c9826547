package operator

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"porthole/operator/request"
	"porthole/operator/runs"
	"porthole/stream"
)

var lastEventID = header{"Last-Event-ID", "Resume after this event, as RUN_ID:SEQ. Nothing is started"}

type streamQuery struct {
	Deltas      bool   `json:"deltas,omitzero" jsonschema:"Add delta messages: the model's words as they arrive"`
	LastEventID string `json:"last_event_id,omitzero" jsonschema:"The same as the Last-Event-ID header, which wins"`
}

var streamQuerySchema = takes[streamQuery]("")

func streamRoutes() []route {
	replies := []reply{
		{http.StatusOK, "The run's events, one in each message, until done", eventStream, gives[stream.Event]("Event", "type", "run_id", "time", "step")},
		{status: http.StatusNoContent, meaning: "Last-Event-ID names the run's last event"},
	}
	inQuery := requestSchema.only(func(name string) bool {
		return !slices.Contains([]string{"api_key", "webhook_secret", "copilotModel"}, name)
	}).changed(func(s *jsonschema.Schema) {
		options := streamQuerySchema()
		maps.Copy(s.Properties, options.Properties)
		s.PropertyOrder = append(s.PropertyOrder, options.PropertyOrder...)
	})

	return []route{{
		method: http.MethodPost, path: "/operator/stream", handle: (*Server).stream,
		name: "streamRun", summary: "Start a run and read its events",
		query: streamQuerySchema, body: requestSchema, headers: []header{idempotencyKey, lastEventID}, replies: replies,
	}, {
		method: http.MethodGet, path: "/operator/stream", handle: (*Server).stream,
		name: "streamRunByQuery", summary: "The same for a browser's EventSource, with no credentials in the query",
		query: inQuery, headers: []header{idempotencyKey, lastEventID}, replies: replies,
	}, {
		method: http.MethodGet, path: "/operator/runs/{id}/events", access: byLink, handle: (*Server).events,
		name: "readEvents", summary: "Read a run's events, from its start or from Last-Event-ID",
		query: streamQuerySchema, headers: []header{lastEventID}, replies: replies,
	}}
}

// A cursor is a place in a run's events: after seq, or at the start if that is 0.
type cursor struct {
	runID string
	seq   uint64
	// stored is the Seq of the run's latest event when the reader came. Those before it are sent in bulk.
	stored uint64
}

// stream starts a run and sends its events. A caller that has had an event of a run only ever gets the rest.
func (s *Server) stream(c *call) error {
	var options streamQuery
	rest, err := splitQuery(c, &options)
	if err != nil {
		return err
	}
	if id := options.resumeAfter(c); id != "" {
		// Until the body has been read, net/http would not notice this reader leaving.
		if _, err := c.rawBody(); err != nil {
			return err
		}
		from, err := parseCursor(id)
		if err != nil {
			return err
		}
		return s.resume(c, from, options)
	}
	r, err := c.runRequest(rest)
	if err != nil {
		return err
	}
	run, err := s.start(c, r, true)
	if err != nil {
		return err
	}
	return s.relay(c, cursor{runID: run.ID}, options.Deltas, plainFrame)
}

func (s *Server) events(c *call) error {
	var options streamQuery
	if err := c.decodeQuery(&options); err != nil {
		return err
	}
	from := cursor{runID: c.param("id")}
	if id := options.resumeAfter(c); id != "" {
		named, err := parseCursor(id)
		if err != nil {
			return err
		}
		if named.runID != from.runID {
			return request.NotFound("the event %.100q is not of this run", id)
		}
		from = named
	}
	return s.resume(c, from, options)
}

func (q streamQuery) resumeAfter(c *call) string {
	return cmp.Or(c.Request().Header.Get(lastEventID.name), q.LastEventID)
}

func parseCursor(id string) (cursor, error) {
	runID, seq, err := stream.ParseID(id)
	if err != nil {
		return cursor{}, request.NotFound("%v", err)
	}
	return cursor{runID: runID, seq: seq}, nil
}

func (s *Server) resume(c *call, from cursor, options streamQuery) error {
	run, err := s.runs.Get(c.ctx(), c.tenant, from.runID)
	switch {
	case err != nil:
		return err
	case from.seq > run.Seq:
		return request.NotFound("run %s has no event %d", from.runID, from.seq)
	case from.seq == run.Seq && run.Status.Ended():
		return c.NoContent(http.StatusNoContent) // which tells an EventSource to stop reconnecting
	}
	from.stored = run.Seq
	return s.relay(c, from, options.Deltas, plainFrame)
}

func plainFrame(e stream.Event) (frames []byte, last bool) {
	return stream.Frame(e), e.Type == stream.Done
}

// relay sends a run's events in the form that write gives them, until write says that one is the last.
func (s *Server) relay(c *call, from cursor, deltas bool, write func(stream.Event) (frames []byte, last bool)) error {
	w := openEvents(c)
	defer w.close()
	defer s.beginWaiting(c)()
	links := s.linksFor(c)
	for event, err := range s.runs.Events(c.ctx(), c.tenant, from.runID, from.seq, runs.EventOptions{Deltas: deltas}) {
		if err != nil {
			return err // the stream just ends, and its reader resumes
		}
		send := w.send
		if event.Seq != 0 && event.Seq < from.stored {
			send = w.queue
		}
		if frames, last := write(links.event(event)); !send(frames) || last {
			break
		}
	}
	return nil
}
