package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image/jpeg"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"porthole/operator/live"
	"porthole/sandbox"
	"porthole/sandbox/guard"
)

//go:embed dashboard.js
var noteOpening string

func init() {
	measure("dashboard", viewed(opening))
	measure("live", viewed(echo))
}

func viewed(take func(context.Context, *rig, *service, *sandbox.Tab) error) func(context.Context, *rig) error {
	return served(func(ctx context.Context, r *rig, s *service) error {
		return r.withViewer(ctx, func(tab *sandbox.Tab) error { return take(ctx, r, s, tab) })
	})
}

// withViewer lends use a tab in a browser of its own.
func (r *rig) withViewer(ctx context.Context, use func(*sandbox.Tab) error) error {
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
	if _, err := cdp.Call(ctx, tab, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: "{" + noteOpening + "}"}); err != nil {
		return err
	}
	return use(tab)
}

// open follows a link to a run, and returns the milliseconds until the dashboard showed it, and then its last step's trace.
func (s *service) open(ctx context.Context, tab *sandbox.Tab, id string) (shown, traced float64, err error) {
	if _, err := cdp.Call(ctx, tab, page.Navigate, page.NavigateParams{URL: fmt.Sprintf("%s/?%s#/runs/%s", s.url, rand.Text(), id)}); err != nil {
		return 0, 0, err
	}
	noted, err := cdp.Call(ctx, tab, runtime.Evaluate, runtime.EvaluateParams{Expression: "opened", AwaitPromise: new(true), ReturnByValue: new(true)})
	if err == nil {
		err = json.Unmarshal(noted.Result.Value, &[]*float64{&shown, &traced})
	}
	return shown, traced, err
}

// opening compares the dashboard's opening of a short and of a long run.
func opening(ctx context.Context, r *rig, s *service, tab *sandbox.Tab) (err error) {
	var ids [2]string
	for i, steps := range []int{50, 500} {
		if ids[i], err = s.complete(ctx, r.steps(steps)); err != nil {
			return err
		}
	}
	for round := range 1 + r.Repeat {
		var shown, traced [2]float64
		for i, id := range ids {
			r.quiet(ctx)
			if shown[i], traced[i], err = s.open(ctx, tab, id); err != nil {
				return err
			}
		}
		if round > 0 {
			r.results.own("The dashboard opens a run of 50 steps, ms", shown[0])
			r.results.own("A run of 500 steps, as a multiple of that", shown[1]/shown[0])
			r.results.own("The same multiple, until the last step's trace shows too", traced[1]/traced[0])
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
	run, err := s.call("runs", arguments{"task": "Wait.", "start_url": site.URL})
	if err != nil {
		return err
	}
	<-s.model.turns
	if _, err := s.call("runs/"+run.ID+"/pause", nil); err != nil {
		return err
	}
	watching, err := (&http.Client{Timeout: 10 * time.Minute}).Get(s.url + "/operator/runs/" + run.ID + "/live")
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
		_, err := s.send("runs/"+run.ID+"/input", live.Inputs{Inputs: []live.Input{{Type: "key_down", Key: "a", Text: "a"}}})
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
