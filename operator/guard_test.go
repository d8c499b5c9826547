package operator_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/operator"
	"porthole/operator/operatortest"
	"porthole/sandbox/sandboxtest"
	"porthole/stream"
)

// requestRoads are the ways in which a request makes the service connect, given a page that is allowed and a target.
var requestRoads = map[string]func(page, target string) fields{
	"start_url":   func(_, target string) fields { return fields{"start_url": target} },
	"base_url":    func(_, target string) fields { return fields{"model": "custom/other", "base_url": target} },
	"webhook_url": func(_, target string) fields { return fields{"webhook_url": target} },
	"proxy":       func(page, target string) fields { return fields{"start_url": page, "browser": fields{"proxy": target}} },
}

const launch = "browser-launch"

// toolRoads are the same for a model's calls.
var toolRoads = map[string]func(page, target string) modeltest.Args{
	"browser-navigate": func(_, target string) modeltest.Args { return modeltest.Args{"url": target} },
	"browser-request": func(page, target string) modeltest.Args {
		return modeltest.Args{"url": page + "/redirect?to=" + target}
	},
	"browser-crawl":   func(_, target string) modeltest.Args { return modeltest.Args{"url": target} },
	"browser-remote":  func(_, target string) modeltest.Args { return modeltest.Args{"url": "ws" + target[len("http"):]} },
	"browser-connect": func(_, target string) modeltest.Args { return modeltest.Args{"host": target} },
	launch:            func(page, target string) modeltest.Args { return modeltest.Args{"url": page, "proxy": target} },
}

// A traveller takes roads out of one service.
type traveller struct {
	t             *testing.T
	service, page string
}

func newTraveller(t *testing.T, allow ...string) traveller {
	page := sandboxtest.Serve(t, sandboxtest.Pages{"/": "page", "/redirect": func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
	}})
	service := operatortest.Start(t, operatortest.Model(t, answers), func(c *operator.Config) {
		c.AllowNetwork, c.AllowWebhook = allow, allow
		c.AllowTools = []string{"browser-remote", "browser-connect"}
	})
	return traveller{t, service.URL, page.URL}
}

// travel takes every road to the target that is given for it, and returns what the caller was told of each.
func (tr traveller) travel(target func(road string) string) (told map[string]string) {
	told = map[string]string{}
	start := func(request fields) reply {
		request["task"], request["enable_recording"] = "Go.", false
		return send(tr.t, "POST", tr.service+"/operator/stream", toJSON(request))
	}
	for road, request := range requestRoads {
		if answer := start(request(tr.page, target(road))); answer.status == http.StatusOK {
			told[road] = toJSON(ofType(answer.events(), stream.Error))
		} else {
			told[road] = answer.refusal(http.StatusBadRequest).Message
		}
	}

	// A browser that is launched stays in front, so that call comes last.
	tools := append(slices.DeleteFunc(slices.Collect(maps.Keys(toolRoads)), func(tool string) bool { return tool == launch }), launch)
	var turns []modeltest.Answer
	for _, tool := range tools {
		turns = append(turns, modeltest.Call(tool, toolRoads[tool](tr.page, target(tool))))
	}
	script := modeltest.Serve(tr.t, modeltest.Sequence(append(turns, modeltest.Finish("Back."))...))
	events := start(fields{"start_url": tr.page, "tools": tools, "model": modeltest.Name, "base_url": script.URL}).events()
	for _, event := range ofType(events, stream.Error) {
		if event.Step >= 1 && event.Step <= len(tools) {
			told[tools[event.Step-1]] += event.Errors
		}
	}
	return told
}

func everyRoad() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(requestRoads)), maps.Keys(toolRoads))
}

func TestRequestsAndToolsGoThroughTheGuard(t *testing.T) {
	t.Parallel()
	// Each road has a listener of its own, whose answer nobody tries again.
	travel := func(t *testing.T, allow ...string) (far map[string]*sandboxtest.Elsewhere, told map[string]string) {
		t.Parallel()
		far = map[string]*sandboxtest.Elsewhere{}
		return far, newTraveller(t, allow...).travel(func(road string) string {
			far[road] = sandboxtest.ServeElsewhere(t, http.NotFoundHandler())
			return far[road].URL
		})
	}
	t.Run("forbidden", func(t *testing.T) {
		far, told := travel(t, "127.0.0.1")
		for _, road := range everyRoad() {
			flag := "--allow-network "
			if road == "webhook_url" {
				flag = "--allow-webhook "
			}
			assert.Contains(t, told[road], flag+far[road].Addr, road)
			assert.False(t, far[road].Reached(), road)
		}
	})
	t.Run("allowed", func(t *testing.T) {
		far, told := travel(t, "127.0.0.0/8", "::1")
		for _, road := range everyRoad() {
			require.Eventually(t, far[road].Reached, await.Patience, await.Tick, "%s: %s", road, told[road])
		}
	})
}

func TestNoRoadLeadsToTheServiceThoughItsAddressIsAllowed(t *testing.T) {
	t.Parallel()
	tr := newTraveller(t, "127.0.0.0/8", "localhost")
	told := tr.travel(func(string) string { return strings.Replace(tr.service, "127.0.0.1", "localhost", 1) })
	for _, road := range everyRoad() {
		assert.Contains(t, told[road], "the service's own ports", road)
	}
}
