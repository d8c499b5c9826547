package model

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"
)

const (
	// silenceLimit is how long an endpoint may send nothing. Reasoning models think for minutes behind gateways
	// that send keep-alive comments, and those count.
	silenceLimit = 120 * time.Second
	longestReply = 64 << 20 // bytes on the wire
	longestError = 64 << 10
)

var errSilent = &Error{Unavailable, "the endpoint went silent"}

// exchange is the HTTP client that a vendor's library gets for one attempt. It turns every refusal into
// a *failure, which the libraries would blur, and bounds the reply in size and in silence.
type exchange struct {
	client *http.Client
	// members are set in the request's JSON body, for what a library cannot say.
	members map[string]any
	// dataOnly passes on nothing but the data lines of the reply. go-openai loses an error that follows a comment.
	dataOnly bool
}

func (e exchange) Do(request *http.Request) (*http.Response, error) {
	if err := setMembers(request, e.members); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	silence := time.AfterFunc(silenceLimit, func() { cancel(errSilent) })
	response, err := e.client.Do(request.WithContext(ctx))
	if err != nil {
		silence.Stop()
		defer cancel(nil)
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	body := &watchedBody{ReadCloser: http.MaxBytesReader(nil, response.Body, longestReply), ctx: ctx, cancel: cancel, silence: silence}
	response.Body = body
	if response.StatusCode != http.StatusOK {
		defer body.Close()
		said, _ := io.ReadAll(io.LimitReader(body, longestError)) // the status says enough without it
		if response.StatusCode < http.StatusBadRequest {
			said = []byte("the endpoint answered with a redirect, which a key never follows")
		}
		return nil, &failure{status: response.StatusCode, body: string(said), retryAfter: retryAfter(response.Header)}
	}
	if e.dataOnly {
		whole := strings.Contains(response.Header.Get("Content-Type"), "json")
		response.Body = &dataLines{Closer: body, source: bufio.NewReader(body), whole: whole}
	}
	return response, nil
}

func setMembers(request *http.Request, members map[string]any) error {
	if len(members) == 0 {
		return nil
	}
	var object map[string]any
	if err := json.NewDecoder(request.Body).Decode(&object); err != nil {
		return err
	}
	maps.Copy(object, members)
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(object); err != nil {
		return err
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body.Bytes())), nil }
	request.Body, _ = request.GetBody()
	request.ContentLength = int64(body.Len())
	return nil
}

type watchedBody struct {
	io.ReadCloser
	ctx     context.Context
	cancel  context.CancelCauseFunc
	silence *time.Timer
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.silence.Reset(silenceLimit)
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		err = cmp.Or(context.Cause(b.ctx), err)
	}
	return n, err
}

// Close reads the little that follows a stream's last event, so that the connection can serve the next turn.
func (b *watchedBody) Close() error {
	b.silence.Reset(20 * time.Millisecond)
	_, _ = io.CopyN(io.Discard, b.ReadCloser, 4096)
	b.silence.Stop()
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}

// dataLines reads a stream's data lines, or a whole JSON reply as one such line.
type dataLines struct {
	io.Closer
	source  *bufio.Reader
	whole   bool
	pending bytes.Buffer
}

func (d *dataLines) Read(p []byte) (int, error) {
	for d.pending.Len() == 0 {
		if d.whole {
			var reply json.RawMessage
			if err := json.NewDecoder(d.source).Decode(&reply); err != nil {
				return 0, err
			}
			d.add(bytes.Join(bytes.FieldsFunc(reply, func(r rune) bool { return r == '\n' || r == '\r' }), nil))
			break
		}
		line, err := d.source.ReadBytes('\n')
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok && (err == nil || errors.Is(err, io.EOF)) {
			d.add(bytes.TrimSpace(data))
		} else if err != nil {
			return 0, err
		}
	}
	return d.pending.Read(p)
}

// add queues a line. The space after its brace keeps go-openai from taking an error out of the stream and blurring it.
func (d *dataLines) add(data []byte) {
	if len(data) == 0 {
		return
	}
	d.pending.WriteString("data: ")
	if rest, ok := bytes.CutPrefix(data, []byte("{")); ok {
		d.pending.WriteString("{ ")
		data = rest
	}
	d.pending.Write(data)
	d.pending.WriteByte('\n')
}
