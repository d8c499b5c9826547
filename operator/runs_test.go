package operator_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/operator"
	"porthole/operator/operatortest"
	"porthole/operator/request"
	"porthole/operator/runs"
	"porthole/sandbox/sandboxtest"
	"porthole/stream"
)

func TestRefusalsComeBeforeAnyStream(t *testing.T) {
	t.Parallel()
	service := serve(t, answers, noBrowsers, func(c *operator.Config) { c.AllowNetwork, c.AllowWebhook = nil, nil })
	with := func(members string) string { return `{"task": "x", ` + members + `}` }
	for _, c := range []struct {
		call, body   string
		status       int
		field, words string
	}{
		{"POST /operator/stream", `{"task": `, 400, "", "JSON"},
		{"POST /operator/stream", `Buy milk`, 400, "", "JSON"},
		{"POST /operator/stream", ``, 400, "task", "required"},
		{"POST /operator/stream", with(`"max_stepz": 3`), 400, "max_stepz", "max_steps"},
		{"POST /operator/stream", with(`"tools": "default, browser-navigat"`), 400, "tools", "browser-navigate"},
		{"POST /operator/stream", with(`"output_schema": {"type": 7}`), 400, "output_schema", "output_schema"},
		{"POST /operator/stream", with(`"model": "openai/gpt-5"`), 400, "api_key", "OPENAI_API_KEY"},
		{"POST /operator/stream", with(`"model": "custom/x"`), 400, "base_url", "base_url"},
		{"POST /operator/stream", with(`"max_charge": 1`), 400, "max_charge", "price"},
		{"POST /operator/stream", with(`"tools": "default, ask"`), 400, "tools", "needs interactive"},
		{"POST /operator/stream", with(`"secrets": {"A": {"ref": "unknown", "domains": "a.com"}}`), 400, "secrets.A.ref", "unknown"},
		{"POST /operator/stream", with(`"webhook_url": "http://127.0.0.2:9/"`), 400, "webhook_url", "--allow-webhook"},
		{"POST /operator/stream", `{"task": "` + strings.Repeat("x", request.MaxTask+1) + `"}`, 413, "task", "100000"},
		{"POST /operator/stream?max_steps=3", `{"task": "x"}`, 400, "max_steps", "body"},
		{"POST /operator/stream?deltas=maybe", `{"task": "x"}`, 400, "deltas", "true or false"},
		{"GET /operator/stream", ``, 400, "task", "required"},
		{"GET /operator/stream?task=x&api_key=hunter22", ``, 400, "api_key", "POST"},
		{"GET /operator/stream?task=100%+sure", ``, 400, "", "%25"},
		{"POST /operator/runs?wait=soon", `{"task": "x"}`, 400, "wait", "seconds"},
		{"POST /operator/agui", `{"messages": []}`, 400, "task", "required"},
		{"POST /operator/agui", `{"messages": [{"role": "user", "content": "x"}], "forwardedProps": {"max_stepz": 3}}`, 400, "max_stepz", "max_steps"},
		{"GET /operator/runs?staus=failed", ``, 400, "staus", "status"},
		{"GET /operator/runs?status=over", ``, 400, "status", "completed"},
		{"GET /operator/runs/nothing", ``, 404, "", "run"},
		{"GET /operator/runs/*/events", ``, 404, "", "run"},
		{"PUT /operator/secrets/a", `{"ref": "b"}`, 400, "ref", "ref"},
		{"PUT /operator/secrets/a", `{"domains": "a.com"}`, 400, "value", "value"},
		{"GET /nowhere", ``, 404, "", "/openapi.json"},
		{"GET /assets/..%2fweb.go", ``, 404, "", "nothing"},
		{"PUT /operator/stream", ``, 405, "", "POST"},
	} {
		t.Run(fmt.Sprintf("%s %.40s", c.call, c.body), func(t *testing.T) {
			method, path, _ := strings.Cut(c.call, " ")
			got := send(t, method, service.URL+path, c.body, "Accept", "text/event-stream")
			refusal := got.refusal(c.status)
			assert.Equal(t, c.field, refusal.Field)
			assert.Contains(t, refusal.Message, c.words)
			assert.NotContains(t, got.body, "hunter22")
		})
	}
	assert.JSONEq(t, `{"runs": []}`, send(t, "GET", service.URL+"/operator/runs", "").body)
}

func TestWithNoKeyTheRefusalSaysWhatToDo(t *testing.T) {
	t.Parallel()
	message := send(t, "POST", operatortest.Start(t, noBrowsers).URL+"/operator/stream", `{"task": "x"}`).refusal(http.StatusBadRequest).Message
	for _, way := range []string{"DEEPSEEK_API_KEY", "porthole demo", "ollama"} {
		assert.Contains(t, strings.ToLower(message), strings.ToLower(way))
	}
}

func TestLimitsOfAConnection(t *testing.T) {
	t.Parallel()
	service := serve(t, answers, noBrowsers, func(c *operator.Config) { c.MaxQueue = 1 })
	dial := func(sent string) *bufio.Reader {
		conn, err := net.Dial("tcp", strings.TrimPrefix(service.URL, "http://"))
		require.NoError(t, err)
		t.Cleanup(func() { conn.Close() })
		_, err = io.WriteString(conn, "POST /operator/runs HTTP/1.1\r\nHost: localhost\r\n"+sent)
		require.NoError(t, err)
		return bufio.NewReader(conn)
	}
	slow := dial("X-Never-Ends: ")

	tooMuch := strings.Repeat(" ", request.MaxBody+16<<20)
	for name, sent := range map[string]string{
		"only declared":       "Content-Length: 99999999999\r\n\r\n",
		"sent before reading": fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(tooMuch), tooMuch),
		"sent in chunks":      fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(tooMuch), tooMuch),
	} {
		response, err := http.ReadResponse(dial(sent), nil)
		require.NoError(t, err, name)
		assert.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode, name)
		response.Body.Close()
	}

	send(t, "POST", service.URL+"/operator/runs", `{"task": "First"}`).run(http.StatusAccepted)
	full := send(t, "POST", service.URL+"/operator/stream", `{"task": "Second"}`)
	full.refusal(http.StatusTooManyRequests)
	assert.NotEmpty(t, full.header.Get("Retry-After"))

	_, err := io.ReadAll(slow)
	assert.NoError(t, err, "a head that never ends is hung up on")
}

func TestEveryWayOfSendingIsTheSameRequest(t *testing.T) {
	t.Parallel()
	address := serve(t, answers, noBrowsers).URL + "/operator/runs"
	const asJSON, formType = `{"task": "Buy tea; 中", "max_steps": 5}`, "application/x-www-form-urlencoded"
	var upload bytes.Buffer
	parts := multipart.NewWriter(&upload)
	require.NoError(t, parts.WriteField("task", "Buy tea; 中"))
	require.NoError(t, parts.WriteField("maxSteps", "5"))
	require.NoError(t, parts.Close())

	// One key of idempotency takes them all only if none differs.
	first := send(t, "POST", address, asJSON, "Idempotency-Key", "k").run(http.StatusAccepted)
	for _, c := range []struct{ query, body, contentType string }{
		{"", asJSON, formType},
		{"/", "\ufeff" + asJSON + "\r\n", "text/plain"},
		{"", toJSON(asJSON), "application/json"},
		{"", "task=Buy tea; 中&max_steps=5&model=\r\n", formType},
		{"", upload.String(), parts.FormDataContentType()},
		{"?" + url.Values{"prompt": {"Buy tea; 中"}, "MAX_STEPS": {"5"}, "wait": {""}}.Encode(), "", ""},
	} {
		assert.Equal(t, first.RunID, send(t, "POST", address+c.query, c.body, "Idempotency-Key", "k", "Content-Type", c.contentType).run(http.StatusAccepted).RunID)
	}
	joined := strings.Replace(address, "/operator", "//operator", 1)
	assert.Equal(t, first.RunID, send(t, "POST", joined, asJSON, "Idempotency-Key", "k").run(http.StatusAccepted).RunID)
}

func TestListingCancellingAndDeleting(t *testing.T) {
	t.Parallel()
	address := serve(t, answers, noBrowsers).URL + "/operator/runs"
	var ids []string
	for _, thread := range []string{"a", "b", "a"} {
		started := send(t, "POST", address+"?wait=0.05", toJSON(fields{"task": "Wait", "thread_id": thread}))
		ids = append(ids, started.run(http.StatusAccepted).RunID)
		assert.Contains(t, started.run(http.StatusAccepted).Next, address+"/"+last(ids)+"?wait=")
		assert.Equal(t, address+"/"+last(ids), started.header.Get("Location"))
	}
	list := func(query string) (listed []string, cursor string) {
		var page struct {
			Runs       []run
			NextCursor string `json:"next_cursor"`
		}
		send(t, "GET", address+query, "").decode(http.StatusOK, &page)
		for _, r := range page.Runs {
			listed = append(listed, r.RunID)
		}
		return listed, page.NextCursor
	}
	listed, cursor := list("?limit=2")
	assert.Equal(t, []string{ids[2], ids[1]}, listed)
	listed, cursor = list("?limit=2&cursor=" + cursor)
	assert.Equal(t, ids[:1], listed)
	assert.Empty(t, cursor)
	listed, _ = list("?threadId=a")
	assert.Equal(t, []string{ids[2], ids[0]}, listed)

	send(t, "GET", address+"/"+ids[1]+"?wait=0.05", "").run(http.StatusAccepted)
	assert.Equal(t, stream.Cancelled, send(t, "POST", address+"/"+ids[1]+"/cancel", "").run(http.StatusOK).Status)
	listed, _ = list("?status=Cancelled")
	assert.Equal(t, ids[1:2], listed)

	assert.Equal(t, http.StatusNoContent, send(t, "DELETE", address+"/"+ids[1], "").status)
	send(t, "GET", address+"/"+ids[1], "").refusal(http.StatusNotFound)
}

func TestAPersonPausesAndApproves(t *testing.T) {
	t.Parallel()
	release, asked := make(chan struct{}), make(chan struct{}, 1)
	shop, service := newShop(t), serve(t, heldUntil(release, asked, shopper))
	ctx, api := t.Context(), service.Client
	started, err := api.Start(ctx, &request.Request{Task: shop.task(), ApproveBefore: []string{"order"}})
	require.NoError(t, err)

	await.Next(t, asked)
	_, err = api.Pause(ctx, started.ID)
	require.NoError(t, err)
	close(release)
	for event, err := range api.Follow(ctx, started.ID) {
		require.NoError(t, err)
		if event.Status == stream.Paused {
			break
		}
	}
	_, err = api.Resume(ctx, started.ID)
	require.NoError(t, err)

	address := service.URL + "/operator/runs/" + started.ID
	waiting := send(t, "GET", address+"?wait=100", "").run(http.StatusAccepted)
	require.NotNil(t, waiting.Question)
	assert.Contains(t, waiting.Next, address+"/reply")
	assert.Equal(t, "image/jpeg", send(t, "GET", waiting.Question.Screenshot, "").header.Get("Content-Type"))
	assert.Empty(t, shop.ordered())

	send(t, "POST", address+"/reply", "question_id=stale&approve=yes").refusal(http.StatusConflict)
	send(t, "POST", address+"/reply", "questionId="+waiting.Question.ID+"&approve=yes").run(http.StatusOK)
	_, err = api.Reply(ctx, started.ID, runs.Reply{QuestionID: waiting.Question.ID, Approve: new(true)})
	require.NoError(t, err, "a repeat")

	assert.True(t, send(t, "GET", address+"?wait=100", "").run(http.StatusOK).Success)
	assert.Len(t, shop.ordered(), 1)
}

func TestAFileGoesUpAndComesBackUnableToRunScript(t *testing.T) {
	t.Parallel()
	const name, page = "résumé 100% #1?.html", `<script>document.title = "ran"</script>`
	uploaded := make(chan string, 1)
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<form method=post action=/copy enctype=multipart/form-data><input type=file name=f><button>Copy</button></form>`,
		"/copy": func(w http.ResponseWriter, r *http.Request) {
			file, _, _ := r.FormFile("f")
			content, _ := io.ReadAll(file)
			uploaded <- string(content)
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Content-Disposition", "attachment; filename*=UTF-8''"+url.PathEscape(name))
			_, _ = w.Write(content)
		},
	})
	service := serve(t, modeltest.Sequence(
		modeltest.Call("browser-attach", modeltest.Args{"target": "input", "files": []string{"page.html"}}),
		modeltest.Click("button"), modeltest.Finish("Copied.")))

	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	require.NoError(t, parts.WriteField("task", "Copy the file at "+site.URL))
	file, _ := parts.CreateFormFile("upload", "page.html")
	fmt.Fprint(file, page)
	require.NoError(t, parts.Close())
	ended := send(t, "POST", service.URL+"/operator/runs?wait=100", body.String(), "Content-Type", parts.FormDataContentType()).run(http.StatusOK)
	assert.Equal(t, page, await.Next(t, uploaded))

	var download stream.Artifact
	for _, a := range ended.Artifacts {
		if a.Kind == "download" {
			download = a
		}
	}
	require.Contains(t, download.Name, "résumé 100")
	got := send(t, "GET", download.URL, "")
	assert.Equal(t, page, got.body)
	assert.Contains(t, got.header.Get("Content-Disposition"), "attachment")
	assert.Contains(t, got.header.Get("Content-Security-Policy"), "sandbox")
	assert.Equal(t, "nosniff", got.header.Get("X-Content-Type-Options"))

	part := send(t, "GET", download.URL, "", "Range", "bytes=1-6")
	assert.Equal(t, http.StatusPartialContent, part.status)
	assert.Equal(t, "script", part.body)
	assert.Equal(t, http.StatusNotModified, send(t, "GET", download.URL, "", "If-None-Match", got.header.Get("ETag")).status)

	var copied strings.Builder
	require.NoError(t, service.Client.Download(t.Context(), ended.RunID, download.Name, &copied))
	assert.Equal(t, page, copied.String())
	assert.ErrorContains(t, service.Client.Download(t.Context(), ended.RunID, "../OUTPUT", &copied), "OUTPUT")
}

func TestAKeptSecretIsTypedAndNeverReadBack(t *testing.T) {
	t.Parallel()
	shop := newShop(t)
	service := serve(t, modeltest.Sequence(modeltest.Fill("input", "{{NAME}}").And(modeltest.Click("button")), modeltest.Finish("Ordered.")))
	kept := service.URL + "/operator/secrets/" + url.PathEscape("shop/my name")
	require.Equal(t, http.StatusNoContent, send(t, "PUT", kept, "value=hunter22&domains="+shop.URL).status)

	wire := send(t, "POST", service.URL+"/operator/stream", toJSON(fields{"task": shop.task(), "secrets": fields{"NAME": fields{"ref": "shop/my name"}}})).body
	listed := send(t, "GET", service.URL+"/operator/secrets", "").body
	assert.Equal(t, []string{"hunter22"}, shop.ordered())
	assert.Contains(t, listed, "shop/my name")
	assert.NotContains(t, wire+listed, "hunter22")
	send(t, "GET", kept, "").refusal(http.StatusMethodNotAllowed)

	assert.Equal(t, http.StatusNoContent, send(t, "DELETE", kept, "").status)
	send(t, "DELETE", kept, "").refusal(http.StatusNotFound)
}
