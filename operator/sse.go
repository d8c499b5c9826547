package operator

import (
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"porthole/stream"
)

const (
	eventStream = "text/event-stream"
	// keepAliveEvery is half of the ten seconds that readers are promised, so that a busy machine keeps the promise.
	keepAliveEvery = 5 * time.Second
	// writeTimeout is how long a reader may leave one message untaken before it is dropped. It can resume.
	writeTimeout = time.Minute
)

// An eventWriter sends Server-Sent Events as they come, with comments between them.
type eventWriter struct {
	mu        sync.Mutex
	response  *echo.Response
	keepAlive *time.Timer // nil once closed
}

// openEvents sends the head of a stream. The handler must close the writer before it returns.
func openEvents(c echo.Context) *eventWriter {
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, eventStream)
	header.Set(echo.HeaderCacheControl, "no-cache, no-store, no-transform") // no-transform stops proxies compressing
	header.Set("X-Accel-Buffering", "no")                                   // and this stops nginx buffering
	header.Set(echo.HeaderConnection, "close")
	c.Response().WriteHeader(http.StatusOK)
	c.Response().Flush()

	w := &eventWriter{response: c.Response()}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.keepAlive = time.AfterFunc(keepAliveEvery, w.comment)
	return w
}

// send writes one whole message, and reports whether the reader is still there.
func (w *eventWriter) send(message []byte) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.write(message) && w.flush()
}

// queue is send for a message that another follows at once, and which may wait for it.
func (w *eventWriter) queue(message []byte) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.write(message)
}

func (w *eventWriter) comment() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.keepAlive != nil && w.write([]byte(stream.KeepAlive)) && w.flush() {
		w.keepAlive.Reset(keepAliveEvery)
	}
}

// write and flush need the lock.
func (w *eventWriter) write(message []byte) bool {
	if http.NewResponseController(w.response.Writer).SetWriteDeadline(time.Now().Add(writeTimeout)) != nil {
		return false
	}
	_, err := w.response.Write(message)
	return err == nil
}

func (w *eventWriter) flush() bool {
	return http.NewResponseController(w.response.Writer).Flush() == nil
}

func (w *eventWriter) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.keepAlive.Stop()
	w.keepAlive = nil
}
