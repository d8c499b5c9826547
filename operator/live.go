package operator

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"porthole/operator/live"
	"porthole/operator/request"
)

type browserList struct {
	Browsers []*live.Browser `json:"browsers"`
}

type browserOrder struct {
	Profile string `json:"profile,omitzero" max:"255" jsonschema:"A saved login state to begin with"`
}

type profileOrder struct {
	Profile string `json:"profile" max:"255" jsonschema:"The name to save under. A profile of that name is replaced"`
}

func liveRoutes() []route {
	frames := []reply{{http.StatusOK, "The tabs and the pictures, until the browser closes", eventStream, gives[live.Message]("LiveMessage")}}
	inputs, browser := takes[live.Inputs]("Inputs"), gives[live.Browser]("Browser")
	return []route{{
		method: http.MethodGet, path: "/operator/runs/{id}/live", access: byLink, handle: (*Server).watchRun,
		name: "watchRun", summary: "Watch a run's browser", replies: frames,
	}, {
		method: http.MethodPost, path: "/operator/runs/{id}/input", handle: (*Server).useRun,
		name: "useRun", summary: "Use the browser of a run that is paused or waiting", body: inputs, replies: noContent,
	}, {
		method: http.MethodGet, path: "/operator/browsers", handle: (*Server).listBrowsers,
		name: "listBrowsers", summary: "List this node's browsers that no run owns",
		replies: []reply{{http.StatusOK, "The browsers", echo.MIMEApplicationJSON, gives[browserList]("")}},
	}, {
		method: http.MethodPost, path: "/operator/browsers", handle: (*Server).openBrowser,
		name: "openBrowser", summary: "Open a browser with no task", body: takes[browserOrder](""),
		replies: []reply{{http.StatusCreated, "The browser", echo.MIMEApplicationJSON, browser}},
	}, {
		method: http.MethodDelete, path: "/operator/browsers/{id}", handle: onBrowser((*Server).closeBrowser),
		name: "closeBrowser", summary: "Close such a browser", replies: noContent,
	}, {
		method: http.MethodGet, path: "/operator/browsers/{id}/live", handle: onBrowser((*Server).watchBrowser),
		name: "watchBrowser", summary: "Watch it", replies: frames,
	}, {
		method: http.MethodPost, path: "/operator/browsers/{id}/input", handle: onBrowser((*Server).useBrowser),
		name: "useBrowser", summary: "Use it", body: inputs, replies: noContent,
	}, {
		method: http.MethodPost, path: "/operator/browsers/{id}/profile", handle: onBrowser((*Server).saveBrowser),
		name: "saveBrowser", summary: "Save its login state as a profile", body: takes[profileOrder](""), replies: noContent,
	}}
}

var errViewerLeft = errors.New("the viewer has left")

func sseData(line []byte) []byte { return slices.Concat([]byte("data: "), line, []byte("\n")) }

// sendLive answers with the lines that watch sends, as Server-Sent Events. An error before the first is a refusal.
func (s *Server) sendLive(c *call, watch func(ctx context.Context, send func(line []byte) error) error) error {
	ctx, cancel := context.WithCancel(c.ctx())
	defer cancel()
	defer context.AfterFunc(s.viewing, cancel)()
	var events *eventWriter
	err := watch(ctx, func(line []byte) error {
		if events == nil {
			events = openEvents(c)
		}
		if !events.send(sseData(line)) {
			return errViewerLeft
		}
		return nil
	})
	// A watch that ends with neither a line nor an error began just as its browser closed.
	if refusal, ok := errors.AsType[*request.Refusal](err); events == nil && (err == nil || ok && refusal.Code == "no_browser") {
		events = openEvents(c) // for a viewer, a browser that has closed or is yet to open is no fault
		events.send(sseData(live.Message{Window: &live.Window{Tabs: []live.Tab{}}}.Line()))
	}
	if events == nil {
		return err
	}
	events.close()
	return nil
}

func (s *Server) watchRun(c *call) error {
	return s.sendLive(c, func(ctx context.Context, send func([]byte) error) error {
		return live.WatchRun(ctx, s.runs, c.tenant, c.param("id"), send)
	})
}

func (s *Server) useRun(c *call) error {
	var did live.Inputs
	if err := c.decodeBody(&did); err != nil {
		return err
	}
	return c.acknowledge(live.UseRun(c.ctx(), s.runs, c.tenant, c.param("id"), did.Inputs))
}

func (s *Server) listBrowsers(c *call) error {
	return sendJSON(c, http.StatusOK, browserList{s.pane.List(c.tenant)})
}

func (s *Server) openBrowser(c *call) error {
	var order browserOrder
	if err := c.decodeBody(&order); err != nil {
		return err
	}
	browser, err := s.pane.Open(c.ctx(), c.tenant, order.Profile)
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusCreated, browser)
}

// onBrowser makes a handler of a method that acts on one browser of the Browse pane.
func onBrowser(act func(*Server, *call, *live.Browser) error) func(*Server, *call) error {
	return func(s *Server, c *call) error {
		browser, err := s.pane.Get(c.tenant, c.param("id"))
		if err != nil {
			return err
		}
		return act(s, c, browser)
	}
}

func (*Server) closeBrowser(c *call, browser *live.Browser) error {
	browser.Close()
	return c.acknowledge(nil)
}

func (s *Server) watchBrowser(c *call, browser *live.Browser) error {
	return s.sendLive(c, func(ctx context.Context, send func([]byte) error) error {
		return s.screens.Watch(ctx, browser.Session, func(message live.Message) error { return send(message.Line()) })
	})
}

func (*Server) useBrowser(c *call, browser *live.Browser) error {
	var did live.Inputs
	if err := c.decodeBody(&did); err != nil {
		return err
	}
	return c.acknowledge(browser.Use(c.ctx(), did.Inputs))
}

func (*Server) saveBrowser(c *call, browser *live.Browser) error {
	var order profileOrder
	if err := c.decodeBody(&order); err != nil {
		return err
	}
	if browser.Save == nil {
		return request.Refuse(http.StatusConflict, "profile_not_saved", "only a browser that a person opened can be saved as a profile")
	}
	return c.acknowledge(browser.Save(c.ctx(), order.Profile))
}
