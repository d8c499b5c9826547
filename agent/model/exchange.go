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
	"time"
	"unicode"

	"porthole/internal/text"
)

const (
	longestBody  = 64 << 20
	longestError = 64 << 10
)

var errSilent = &Error{Unavailable, "the endpoint went silent"}

// exchange is the HTTP client that a vendor's library gets for one attempt. It turns every refusal into
// a *failure, which the libraries would blur, and bounds the reply in size and in silence.
type exchange struct {
	*Client
	// patience is how long the endpoint may send nothing. A keep-alive comment is something.
	patience time.Duration
	// members are set in the request's JSON body, for what a library cannot say.
	members map[string]any
}

// unstreamed is a JSON body that came in place of a stream. It travels as an error, past libraries that would drop it.
type unstreamed struct{ body []byte }

func (*unstreamed) Error() string { return "the reply was not streamed" }

// takeWhole passes on any other error, and gives an unstreamed reply to take. One that lacks member is a refusal.
func takeWhole(err error, member string, take func([]byte) error) error {
	whole, ok := errors.AsType[*unstreamed](err)
	if !ok {
		return err
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(whole.body, &members) != nil || !present(members[member]) || present(members["error"]) {
		return streamFailure(whole.body)
	}
	return take(whole.body)
}

func (e exchange) Do(request *http.Request) (*http.Response, error) {
	if e.keyHeader != "" {
		request.Header.Set(e.keyHeader, e.key)
	}
	if err := setMembers(request, e.members); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	silence := time.AfterFunc(e.patience, func() { cancel(errSilent) })
	response, err := e.http.Do(request.WithContext(ctx))
	if err != nil {
		silence.Stop()
		defer cancel(nil)
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	body := &watchedBody{ReadCloser: http.MaxBytesReader(nil, response.Body, longestBody), ctx: ctx, cancel: cancel, silence: silence, patience: e.patience}
	response.Body = body
	if response.StatusCode != http.StatusOK {
		defer body.Close()
		said, _ := io.ReadAll(io.LimitReader(body, longestError)) // the status says enough without it
		if response.StatusCode < http.StatusBadRequest {
			said = []byte("the endpoint answered with a redirect, which a key never follows")
		}
		return nil, &failure{status: response.StatusCode, body: string(said), retryAfter: retryAfter(response.Header)}
	}
	if request.Method == http.MethodPost {
		if response.Body, err = e.events(body); err != nil {
			body.Close()
			return nil, err
		}
	}
	return response, nil
}

// events returns a reply's stream. Servers label a reply wrongly, so its first character says what it is.
func (e exchange) events(body io.ReadCloser) (io.ReadCloser, error) {
	source := bufio.NewReader(body)
	first, _, err := source.ReadRune()
	for err == nil && (unicode.IsSpace(first) || first == '\ufeff') {
		first, _, err = source.ReadRune()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	_ = source.UnreadRune() // an empty stream is one that was cut off
	switch {
	case first == '<':
		return nil, &Error{Rejected, e.URL + " answered with a web page, and not as a model does: check the address, which often ends in /v1"}
	case first == '{' || first == '[':
		whole, err := io.ReadAll(source)
		return nil, cmp.Or(err, error(&unstreamed{whole}))
	case e.Wire == Messages:
		return struct {
			io.Reader
			io.Closer
		}{source, body}, nil
	}
	return &dataLines{Closer: body, source: source}, nil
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
	body, err := text.JSON(object)
	if err != nil {
		return err
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, _ = request.GetBody()
	request.ContentLength = int64(len(body))
	return nil
}

type watchedBody struct {
	io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	silence  *time.Timer
	patience time.Duration
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.silence.Reset(b.patience)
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

// dataLines reads nothing but a stream's data lines. go-openai loses an error that follows a comment.
type dataLines struct {
	io.Closer
	source  *bufio.Reader
	pending bytes.Buffer
}

func (d *dataLines) Read(p []byte) (int, error) {
	for d.pending.Len() == 0 {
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
