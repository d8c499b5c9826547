package operator_test

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/operator"
	"porthole/operator/store/storetest"
	"porthole/sandbox/sandboxtest"
	"porthole/stream"
)

func TestProfiles(t *testing.T) {
	t.Parallel()
	const cookieMark = "a-cookie-that-no-page-shows"
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": func(w http.ResponseWriter, r *http.Request) {
		who := "nobody"
		if cookie, err := r.Cookie("who"); err == nil {
			who = cookie.Value[len(cookieMark):]
		}
		if next := r.FormValue("as"); next != "" {
			http.SetCookie(w, &http.Cookie{Name: "who", Value: cookieMark + next, HttpOnly: true})
		}
		fmt.Fprintf(w, `<!doctype html><p>Was %s and <script>
			document.write(localStorage.who ?? "nobody"); if (%[2]q) localStorage.who = %[2]q</script>`, who, r.FormValue("as"))
	}})
	asked, release := make(chan struct{}, 1), make(chan struct{})
	reads := func(turn modeltest.Turn) modeltest.Answer { return modeltest.Finish(turn.Line("Was")) }
	var dir string
	service := serve(t, func(turn modeltest.Turn) modeltest.Answer {
		switch task := regexp.MustCompile(`Do: (\w+)`).FindStringSubmatch(turn.Task())[1]; {
		case task == "wait":
			return heldUntil(release, asked, reads)(turn)
		case task == "fail":
			return modeltest.Fail(http.StatusUnauthorized, "no")
		case task == "reopen" && turn.Number == 1:
			return modeltest.Call("browser-close", nil)
		case task == "reopen" && turn.Number == 2:
			return modeltest.Navigate(site.URL)
		}
		return reads(turn)
	}, func(c *operator.Config) {
		dir, c.Token = c.DataDir, []string{"acme:acme-secret-token", "other:other-secret-token"}
	})
	as := func(tenant, method, path string, body fields) reply {
		return send(t, method, service.URL+"/operator/"+path, toJSON(body), "Authorization", "Bearer "+tenant+"-secret-token")
	}
	order := func(task, signIn string) fields {
		return fields{"task": "Do: " + task, "start_url": site.URL + "/?as=" + signIn, "profile": "Kim's shop/1", "enable_recording": false}
	}
	with := func(f fields, name string, value any) fields { f[name] = value; return f }
	visit := func(tenant string, f fields) stream.Event { return last(as(tenant, "POST", "stream", f).events()) }

	assert.Equal(t, "Was nobody and nobody", visit("acme", order("look", "kim")).FinalResult)
	assert.Equal(t, "Was kim and kim", visit("acme", with(order("look", "unsaved"), "save_profile", false)).FinalResult)
	assert.Equal(t, stream.Failed, visit("acme", order("fail", "failed")).Status)
	assert.Equal(t, "Was nobody and nobody", visit("other", with(order("look", ""), "save_profile", false)).FinalResult)

	slow := as("acme", "POST", "runs", order("wait", "slow")).run(http.StatusAccepted)
	await.Next(t, asked)
	assert.Equal(t, "Was quick and quick", visit("acme", with(order("reopen", "quick"), "tools", "default,browser-close")).FinalResult)
	close(release)
	events := as("acme", "GET", "runs/"+slow.RunID+"/events", nil).events()
	assert.Equal(t, "Was kim and kim", last(events).FinalResult)
	assert.Equal(t, "profile_changed", last(ofType(events, stream.Error)).Code)

	kept := visit("acme", with(order("look", "kept"), "keep_open", 120))
	assert.Equal(t, "Was quick and quick", kept.FinalResult)
	visit("acme", fields{"task": "Do: look", "continue_from": kept.RunID, "start_url": site.URL + "/?as=continued"})
	assert.Equal(t, "Was continued and continued", visit("acme", order("look", "")).FinalResult)

	assert.False(t, storetest.Holds(t, dir, cookieMark))
	const path = "profiles/Kim's%20shop%2F1"
	assert.JSONEq(t, `{"profiles": []}`, as("other", "GET", "profiles", nil).body)
	as("other", "DELETE", path, nil).refusal(http.StatusNotFound)
	assert.Regexp(t, `"name": ?"Kim's shop/1"`, as("acme", "GET", "profiles", nil).body)
	assert.Equal(t, http.StatusNoContent, as("acme", "DELETE", path, nil).status)
	assert.Equal(t, "Was nobody and nobody", visit("acme", order("look", "")).FinalResult)
}
