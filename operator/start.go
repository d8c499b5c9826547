package operator

import (
	"bytes"
	"maps"
	"net/url"
	"slices"

	"porthole/operator/request"
	"porthole/operator/runs"
)

var (
	requestSchema  = takes[request.Request]("Request")
	idempotencyKey = header{"Idempotency-Key", "A repeat attaches to the first run, for as long as that is kept"}
)

// runRequest reads a request from a call's body or, if it has none, from what is left of its query.
func (c *call) runRequest(query url.Values) (r *request.Request, err error) {
	err = c.parseBody(func(body []byte) (err error) {
		switch {
		case len(bytes.TrimSpace(body)) == 0:
			r, err = request.FromQuery(query)
		case len(query) > 0:
			name := slices.Min(slices.Collect(maps.Keys(query)))
			err = request.Invalid(name, "this call takes no %.80q in its query; put all of the request in the body", name)
		default:
			r, err = request.Parse(body)
		}
		return err
	})
	return r, err
}

// start is the one way by which a call starts a run. An attended one ends when its readers have left.
func (s *Server) start(c *call, r *request.Request, attended bool) (runs.Run, error) {
	if err := r.SetIdempotencyKey(c.Request().Header.Get(idempotencyKey.name)); err != nil {
		return runs.Run{}, err
	}
	if err := s.webhooks.Check(c.ctx(), r); err != nil {
		return runs.Run{}, err
	}
	return s.runs.Start(c.traced(), c.tenant, r, runs.StartOptions{BaseURL: c.base, Attended: attended})
}
