package operator

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"porthole/operator/request"
	"porthole/operator/store"
)

// unreadBody is the most of a body that net/http discards by itself.
const unreadBody = 256 << 10

// refusalBody is how every error is sent.
type refusalBody struct {
	Error *request.Refusal `json:"error"`
}

// refuse answers a handler's error. Only a refusal's own words reach the caller; any other cause is logged.
func (s *Server) refuse(err error, c echo.Context) {
	req, header := c.Request(), c.Response().Header()
	refusal, known := errors.AsType[*request.Refusal](err)
	switch {
	case known:
	case req.Context().Err() != nil:
		return // the caller has left
	case errors.Is(err, store.ErrUnavailable):
		refusal = request.Unavailable("%v", err)
	case errors.Is(err, echo.ErrNotFound):
		refusal = request.NotFound("nothing is served at %.200q; /openapi.json lists the calls", req.URL.Path)
	case errors.Is(err, echo.ErrMethodNotAllowed):
		refusal = request.Refuse(http.StatusMethodNotAllowed, "method_not_allowed",
			"%.200q takes %s, not %.20s", req.URL.Path, header.Get(echo.HeaderAllow), req.Method)
	default:
		s.log.Error().Err(err).Str("method", req.Method).Str("path", req.URL.Path).Msg("a call failed")
		refusal = request.Refuse(http.StatusInternalServerError, "internal", "the service failed; its log has the cause")
	}
	if c.Response().Committed {
		return
	}
	if refusal.RetryAfter > 0 {
		header.Set(echo.HeaderRetryAfter, strconv.Itoa(int(max(refusal.RetryAfter, time.Second).Seconds())))
	}
	if refusal.Status == http.StatusUnauthorized {
		header.Set(echo.HeaderWWWAuthenticate, `Bearer realm="porthole"`)
	}
	if req.ContentLength < 0 || req.ContentLength > unreadBody {
		header.Set(echo.HeaderConnection, "close")
		defer discardBody(c)
	}
	_ = sendJSON(c, refusal.Status, refusalBody{refusal}) // nobody is left to tell
}

// discardBody lets a caller finish sending what has been refused. Many clients read no reply until they have, and
// would report a broken connection in its place.
func discardBody(c echo.Context) {
	const mostBytes, longest = 8 * request.MaxBody, 10 * time.Second
	control := http.NewResponseController(c.Response().Writer)
	if control.Flush() == nil && control.SetReadDeadline(time.Now().Add(longest)) == nil {
		_, _ = io.CopyN(io.Discard, c.Request().Body, mostBytes)
	}
}
