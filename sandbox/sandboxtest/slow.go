package sandboxtest

import (
	"io"
	"net/http"
	"time"
)

// AnswerAfter answers "0" once the milliseconds that the query gives as ms have passed.
func AnswerAfter(w http.ResponseWriter, r *http.Request) {
	delay, _ := time.ParseDuration(r.FormValue("ms") + "ms")
	select {
	case <-time.After(delay):
		_, _ = io.WriteString(w, "0")
	case <-r.Context().Done():
	}
}
