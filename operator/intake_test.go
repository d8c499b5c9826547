package operator

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/operator/request"
)

func TestLargeBodiesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shared intake
		read := func(tenant string, size int) (*call, error) {
			body := io.MultiReader(strings.NewReader(strings.Repeat(" ", size))) // which gives no length
			req := httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/", body)
			c := &call{Context: echo.New().NewContext(req, httptest.NewRecorder()), tenant: tenant, intake: &shared}
			_, err := c.rawBody()
			return c, err
		}
		var held *call
		for range largeBodies {
			var err error
			held, err = read("ann", smallBody+1)
			require.NoError(t, err)
		}

		_, err := read("ann", 100)
		assert.NoError(t, err, "a small one needs no turn")
		_, err = read("bob", smallBody+1)
		assert.NoError(t, err, "another tenant has its own")
		_, err = read("ann", smallBody+1)
		var refusal *request.Refusal
		require.ErrorAs(t, err, &refusal)
		assert.Equal(t, http.StatusTooManyRequests, refusal.Status)

		go new(Server).beginWaiting(held)
		_, err = read("ann", smallBody+1)
		assert.NoError(t, err, "a call that only waits on its run holds none")
	})
}
