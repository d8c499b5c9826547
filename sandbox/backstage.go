package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"porthole/sandbox/devtools"
	"porthole/sandbox/script"
)

// backstage is a hidden page from which the storage of any origin can be reached. It is no tab, and each of its
// requests is answered here, with a blank document.
type backstage struct{ session *devtools.Session }

// staging tells a backstage from a new tab, which the headless shell does not.
type staging struct {
	awaited bool // one has been asked for, so the next target that no page opened is it
	made    []target.ID
}

// isBackstage lets a backstage run. It needs b.mu.
func (b *Browser) isBackstage(attached target.EventAttachedToTarget) bool {
	if b.staging.awaited && attached.TargetInfo.OpenerID == "" {
		b.staging.note(attached.TargetInfo.TargetID)
		devtools.Send(b.session.Child(attached.SessionID), runtime.RunIfWaitingForDebugger, cdp.Empty{})
	}
	return slices.Contains(b.staging.made, attached.TargetInfo.TargetID)
}

func (s *staging) note(id target.ID) { s.awaited, s.made = false, append(s.made, id) }

func (b *Browser) createBackstage(ctx context.Context) (target.ID, error) {
	var reply *devtools.Reply
	if err := b.until(ctx, func() bool {
		if reply == nil && b.creating == 0 && !b.staging.awaited {
			b.staging.awaited = true
			reply = devtools.Send(b.session, target.CreateTarget, target.CreateTargetParams{URL: blankPage, Hidden: new(true), Background: new(true)})
		}
		return reply != nil
	}); err != nil {
		return "", err
	}
	var created target.CreateTargetResult
	err := reply.Wait(b.life, &created) // to the end, or a tab might be taken for it
	b.mu.Lock()
	defer b.mu.Unlock()
	b.staging.note(created.TargetID)
	b.wake()
	return created.TargetID, b.explain(err)
}

// runErrands writes each store that has Data, and reads each that has none. It returns those that it reached:
// a frame's may be out of reach, as it is for its own pages in a browser that blocks third parties.
func (b *Browser) runErrands(ctx context.Context, stores []Stored) ([]Stored, error) {
	if len(stores) == 0 {
		return nil, nil
	}
	id, err := b.createBackstage(ctx)
	if err != nil {
		return nil, err
	}
	defer devtools.Send(b.session, target.CloseTarget, target.CloseTargetParams{TargetID: id})
	stage, err := b.enterBackstage(ctx, id)
	if err != nil {
		return nil, b.explain(err)
	}

	byTop := map[string][]Stored{}
	for _, s := range stores {
		byTop[s.top()] = append(byTop[s.top()], s)
	}
	var reached []Stored
	for top, group := range byTop {
		more, err := stage.visit(ctx, top, group)
		if err != nil {
			return nil, b.explain(err)
		}
		reached = append(reached, more...)
		if err := checkSize(reached); err != nil {
			return nil, err
		}
	}
	place := func(s Stored) int {
		return slices.IndexFunc(stores, func(asked Stored) bool { return asked.Partition == s.Partition })
	}
	slices.SortFunc(reached, func(a, b Stored) int { return place(a) - place(b) })
	return reached, nil
}

func (b *Browser) enterBackstage(ctx context.Context, id target.ID) (*backstage, error) {
	attached, err := cdp.Call(ctx, b, target.AttachToTarget, target.AttachToTargetParams{TargetID: id, Flatten: new(true)})
	if err != nil {
		return nil, err
	}
	session := b.session.Child(attached.SessionID)
	session.Listen(func(event devtools.Event) {
		if paused, ok := devtools.As(event, fetch.RequestPaused); ok {
			devtools.Send(session, fetch.FulfillRequest, fetch.FulfillRequestParams{
				RequestID: paused.RequestID, ResponseCode: 200, Body: []byte("<script>" + script.Storage + "</script>"),
				ResponseHeaders: []*fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html"}},
			})
		}
	})
	return &backstage{session}, waitAll(ctx,
		devtools.Send(session, network.Enable, network.EnableParams{}),
		devtools.Send(session, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true}),
		devtools.Send(session, fetch.Enable, fetch.EnableParams{}))
}

// visit runs the errands of the stores that one top document can reach.
func (s *backstage) visit(ctx context.Context, top string, stores []Stored) (reached []Stored, err error) {
	type errand struct {
		Frame string `json:"frame,omitzero"`
		Write string `json:"write,omitzero"`
		Limit int    `json:"limit"`
	}
	errands := make([]errand, len(stores))
	for i, store := range stores {
		if errands[i] = (errand{Write: store.Data, Limit: MaxStateBytes}); store.Under != "" {
			errands[i].Frame = store.Origin
		}
	}
	var outcomes []struct {
		Data     string `json:"data"`
		TooLarge bool   `json:"tooLarge"`
		Error    string `json:"error"`
	}
	if err := s.run(ctx, top, errands, &outcomes); err != nil {
		return nil, fmt.Errorf("reaching the storage of %s: %w", top, err)
	}
	for i, outcome := range outcomes {
		switch store := stores[i]; {
		case outcome.TooLarge:
			return nil, tooLarge(store.Origin)
		case outcome.Error == "":
			reached = append(reached, Stored{store.Partition, outcome.Data})
		case store.Under == "":
			return nil, fmt.Errorf("reaching the storage of %s: %s", store.Origin, outcome.Error)
		}
	}
	return reached, nil
}

func (s *backstage) run(ctx context.Context, top string, errands, out any) error {
	opened, err := cdp.Call(ctx, s.session, page.Navigate, page.NavigateParams{URL: top})
	if err != nil {
		return err
	} else if opened.ErrorText != "" {
		return errors.New(opened.ErrorText)
	}
	argument, err := devtools.Encode(errands)
	if err != nil {
		return err
	}
	// The document's own copy of the script may not have been parsed yet.
	ran, err := cdp.Call(ctx, s.session, runtime.Evaluate, runtime.EvaluateParams{
		Expression: fmt.Sprintf("%s;%s.run(%s)", script.Storage, script.Global, argument), AwaitPromise: new(true), ReturnByValue: new(true),
	})
	if err != nil {
		return err
	} else if ran.ExceptionDetails != nil {
		return thrown(ran.ExceptionDetails)
	}
	return devtools.Decode(ran.Result.Value, out)
}
