package operator

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"porthole/internal/text"
)

// A call is a request that was let in.
type call struct {
	echo.Context
	tenant string
	// base is where the caller reaches the service, with no slash at its end.
	base string
	// linkExpires is set if the call came by a signed link.
	linkExpires time.Time

	intake *intake
	turn   chan struct{} // held while the call has a large body in hand
}

// ctx ends when the caller leaves.
func (c *call) ctx() context.Context { return c.Request().Context() }

// acknowledge answers a call that has nothing to give back.
func (c *call) acknowledge(err error) error {
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

// param returns a part of the path. The router leaves it escaped if the path has more than one escaped form.
func (c *call) param(name string) string {
	value := c.Param(name)
	if c.Request().URL.RawPath != "" {
		value, _ = url.PathUnescape(value) // net/http has refused a path that is badly escaped
	}
	return value
}

func sendJSON(c echo.Context, status int, value any) error {
	body, err := text.JSON(value)
	if err != nil {
		return err
	}
	body = append(body, '\n')
	c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(len(body)))
	return c.JSONBlob(status, body)
}
