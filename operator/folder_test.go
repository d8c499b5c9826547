package operator_test

import (
	"archive/zip"
	"crypto/sha256"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/internal/loose"
	"porthole/operator"
	"porthole/operator/saved"
	"porthole/sandbox/sandboxtest"
	"porthole/stream"
)

var keepFolder = flag.String("keep-folder", "", "write a data folder of this version to testdata/folders/NAME.zip")

// keyedRequest names no address, so that it is the same request on any day.
const keyedRequest = `{"task": "Say the answer.", "max_steps": 5, "enable_recording": false, "idempotency_key": "job-7", "metadata": {"job": 7}}`

// inFolder is an option for a service whose folder is kept for good.
func inFolder(dir string) func(*operator.Config) {
	return func(c *operator.Config) {
		c.DataDir, c.SecretKey, c.Retention = dir, "the key of the kept folders", loose.Seconds(100*365*24*time.Hour)
	}
}

// memberSite greets whoever its cookie names, and sets that from a form.
func memberSite(t *testing.T) sandboxtest.Site {
	return sandboxtest.Serve(t, sandboxtest.Pages{"/": func(w http.ResponseWriter, r *http.Request) {
		who := "nobody"
		if cookie, err := r.Cookie("who"); err == nil {
			who = cookie.Value
		}
		if r.Method == http.MethodPost {
			http.SetCookie(w, &http.Cookie{Name: "who", Value: "kim"})
			fmt.Fprintf(w, "<!doctype html><p>Came as %s; the PIN is right: %t", who, r.FormValue("pin") == "480913")
			return
		}
		fmt.Fprint(w, `<!doctype html><form method=post><input name=pin aria-label=PIN><button>Enter</button></form>`)
	}})
}

func member(turn modeltest.Turn) modeltest.Answer {
	switch {
	case turn.Sees("Came as"):
		return modeltest.Finish(turn.Line("Came as"))
	case turn.Sees(`textbox "PIN"`):
		return modeltest.Fill(turn.Ref(`textbox "PIN"`), "{{PIN}}").And(modeltest.Click(turn.Ref(`button "Enter"`)))
	}
	return modeltest.Finish("Forty-two.")
}

// signIn uses the kept secret, profile and routine.
func signIn(t *testing.T, service string) stream.Event {
	return last(send(t, "POST", service+"/operator/stream", toJSON(fields{
		"task": "Sign in.", "start_url": memberSite(t).URL, "browser": fields{"viewport": "320x240"}, "thread_id": "members",
		"secrets": fields{"PIN": fields{"ref": "pin"}}, "profile": "kim", "routine": "sign in",
	})).events())
}

// writeFolder adds to the kept folders. It never replaces one, since each stands for what users have on their disks.
func writeFolder(t *testing.T, name string) {
	dir := t.TempDir()
	service := serve(t, member, inFolder(dir))
	require.Equal(t, http.StatusNoContent, send(t, "PUT", service.URL+"/operator/secrets/pin", `{"value": "480913", "domains": "127.0.0.1"}`).status)
	require.True(t, signIn(t, service.URL).Success)
	send(t, "POST", service.URL+"/operator/stream", keyedRequest).events()
	service.Stop()

	file, err := os.OpenFile(filepath.Join("testdata", "folders", name+".zip"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	require.NoError(t, err)
	archive := zip.NewWriter(file)
	require.NoError(t, archive.AddFS(os.DirFS(dir)))
	require.NoError(t, archive.Close())
	require.NoError(t, file.Close())
}

func TestEveryKeptDataFolderOpensWhole(t *testing.T) {
	t.Parallel()
	if *keepFolder != "" {
		writeFolder(t, *keepFolder)
	}
	kept, _ := filepath.Glob("testdata/folders/*.zip")
	require.NotEmpty(t, kept)
	for _, path := range kept {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := zip.OpenReader(path)
			require.NoError(t, err)
			defer archive.Close()
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, archive))
			checkFolder(t, serve(t, member, inFolder(dir)).URL)
		})
	}
}

func checkFolder(t *testing.T, service string) {
	var list struct{ Runs []run }
	send(t, "GET", service+"/operator/runs", "").decode(http.StatusOK, &list)
	require.Len(t, list.Runs, 2)
	keyed, signedIn := list.Runs[0], list.Runs[1]
	assert.JSONEq(t, `{"job": 7}`, string(keyed.Metadata))
	assert.Equal(t, "Came as nobody; the PIN is right: true", signedIn.FinalResult)
	for _, name := range []string{"OUTPUT", "TRACE", "SCREENSHOT-1", "RECORDING"} {
		artifact(t, signedIn.Outcome, name)
	}
	for _, r := range list.Runs {
		events := send(t, "GET", service+"/operator/runs/"+r.RunID+"/events", "").events()
		assert.Len(t, events, int(r.Seq))
		assert.Equal(t, r.FinalResult, last(events).FinalResult)
		for _, a := range r.Artifacts {
			assert.Equal(t, a.SHA256, fmt.Sprintf("%x", sha256.Sum256([]byte(send(t, "GET", a.URL, "").body))), a.Name)
		}
	}
	assert.Contains(t, send(t, "GET", service+"/operator/runs?thread_id=members&status=completed", "").body, signedIn.RunID)
	assert.Equal(t, keyed.RunID, send(t, "POST", service+"/operator/runs", keyedRequest).run(http.StatusAccepted).RunID)

	var routine saved.Routine
	send(t, "GET", service+"/operator/routines/sign%20in", "").decode(http.StatusOK, &routine)
	assert.False(t, routine.Damaged)
	assert.Len(t, routine.Steps, 2)
	assert.Equal(t, "Came as kim; the PIN is right: true", signIn(t, service).FinalResult, "the profile and the secret")
}
