package main

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image/jpeg"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"porthole/agent/model/modeltest"
	"porthole/operator/live"
	"porthole/sandbox"
	"porthole/sandbox/guard"
)

//go:embed dashboard.js
var noteOpening string

func init() {
	measure("dashboard", withViewer(opening))
	measure("live", withViewer(echo))
}

// withViewer gives a measurement a service, and a tab in a browser of its own.
func withViewer(take func(context.Context, *rig, *service, *sandbox.Tab) error) func(context.Context, *rig) error {
	return func(ctx context.Context, r *rig) error {
		dir, err := r.folder()
		if err != nil {
			return err
		}
		s, err := r.serve(dir)
		if err != nil {
			return err
		}
		defer s.close()
		loopback, _ := guard.New([]string{"127.0.0.1"}, "") // it is an address
		pool := sandbox.NewPool(sandbox.Config{Path: r.Browser, NoSandbox: true, Guard: loopback})
		defer pool.Close()
		browser, err := pool.Take(ctx, sandbox.Options{})
		if err != nil {
			return err
		}
		tab, err := browser.Tab(ctx)
		if err != nil {
			return err
		}
		return take(ctx, r, s, tab)
	}
}

// call posts to the API, and returns the run that the answer names, if it names one.
func (s *service) call(path string, request any) (runID string, err error) {
	body, _ := json.Marshal(request) // plain values always marshal
	response, err := http.Post(s.url+"/operator/"+path, "application/json", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusBadRequest {
		return "", fmt.Errorf("%s: %s", path, answer)
	}
	var run struct {
		ID string `json:"run_id"`
	}
	_ = json.Unmarshal(answer, &run) // some answers are empty
	return run.ID, err
}

// runSteps makes a run in which each step but the last opens another page.
func (s *service) runSteps(ctx context.Context, r *rig, steps int) (id string, err error) {
	ended := make(chan error, 1)
	go func() {
		id, err = s.call("runs?wait=3600", arguments{"task": "Follow the script.", "max_steps": 500, "timeout": "24h"})
		ended <- err
	}()
	for step := 1; ; step++ {
		select {
		case <-s.model.turns:
		case err := <-ended:
			if err == nil && step <= steps {
				err = fmt.Errorf("the run ended after %d of %d steps", step-1, steps)
			}
			return id, err
		case <-ctx.Done():
			return "", ctx.Err()
		}
		if step < steps {
			s.model.answers <- modeltest.Navigate(r.site.visit("small", visit{}).url)
		} else {
			s.model.answers <- modeltest.Finish("That is all.")
		}
	}
}

// opening times the dashboard from the following of a link to a short and to a long run.
func opening(ctx context.Context, r *rig, s *service, tab *sandbox.Tab) (err error) {
	lengths := [2]int{50, 500}
	var ids [2]string
	for i, steps := range lengths {
		if ids[i], err = s.runSteps(ctx, r, steps); err != nil {
			return err
		}
	}
	if _, err := cdp.Call(ctx, tab, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: "{" + noteOpening + "}"}); err != nil {
		return err
	}
	for round := range 1 + r.Repeat {
		var took [2]struct{ shown, traced float64 }
		for i, id := range ids {
			r.quiet(ctx)
			if _, err := tab.Navigate(ctx, fmt.Sprintf("%s/?%d-%d#/runs/%s", s.url, round, i, id)); err != nil {
				return err
			}
			noted, err := cdp.Call(ctx, tab, runtime.Evaluate, runtime.EvaluateParams{Expression: "opened", AwaitPromise: new(true), ReturnByValue: new(true)})
			if err != nil {
				return err
			}
			if err := json.Unmarshal(noted.Result.Value, &[]*float64{&took[i].shown, &took[i].traced}); err != nil {
				return err
			}
		}
		if round > 0 {
			r.results.own("The dashboard opens a run of 50 steps, ms", took[0].shown)
			r.results.own("A run of 500 steps, as a multiple of that", took[1].shown/took[0].shown)
			r.results.own("The same multiple, until the last step's trace shows too", took[1].traced/took[0].traced)
		}
	}
	return nil
}

// echo times a key's way to a paused run and the way of the frame that shows it back, beside one screenshot of that page.
func echo(ctx context.Context, r *rig, s *service, tab *sandbox.Tab) error {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = pages.ExecuteTemplate(w, "switch.html", nil) // a failure shows as a frame that never comes
	}))
	defer site.Close()
	if _, err := tab.Navigate(ctx, site.URL); err != nil {
		return err
	}
	id, err := s.call("runs", arguments{"task": "Wait.", "start_url": site.URL})
	if err != nil {
		return err
	}
	<-s.model.turns
	if _, err := s.call("runs/"+id+"/pause", nil); err != nil {
		return err
	}
	watching, err := (&http.Client{Timeout: 10 * time.Minute}).Get(s.url + "/operator/runs/" + id + "/live")
	if err != nil {
		return err
	}
	defer watching.Body.Close()
	messages := bufio.NewReader(watching.Body)

	for round := range 1 + r.Repeat {
		r.quiet(ctx)
		began := time.Now()
		if _, err := tab.Screenshot(ctx, sandbox.ScreenshotOptions{}); err != nil {
			return err
		}
		screenshot := time.Since(began)

		r.quiet(ctx)
		began = time.Now()
		_, err := s.call("runs/"+id+"/input", live.Inputs{Inputs: []live.Input{{Type: "key_down", Key: "a", Text: "a"}}})
		arrived, failure := awaitFrame(messages, round%2 == 0)
		if err = errors.Join(err, failure); err != nil {
			return err
		}
		if took := arrived.Sub(began); round > 0 {
			r.results.own("From a key to the live frame that shows it, ms", milliseconds(took))
			r.results.own("The same, as a multiple of one screenshot", milliseconds(took)/milliseconds(screenshot))
		}
	}
	return nil
}

// awaitFrame returns when the first frame arrived whose corner is dark, or light.
func awaitFrame(messages *bufio.Reader, dark bool) (time.Time, error) {
	for {
		line, err := messages.ReadBytes('\n')
		arrived := time.Now()
		if err != nil {
			return arrived, err
		}
		var message live.Message
		if json.Unmarshal(bytes.TrimPrefix(line, []byte("data:")), &message) != nil || message.Frame == nil {
			continue
		}
		picture, err := jpeg.Decode(base64.NewDecoder(base64.StdEncoding, bytes.NewBufferString(message.Frame.JPEG)))
		if err != nil {
			return arrived, err
		}
		if red, _, _, _ := picture.At(0, 0).RGBA(); (red < 0x8000) == dark {
			return arrived, nil
		}
	}
}
