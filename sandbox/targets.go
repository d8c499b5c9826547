package sandbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"porthole/sandbox/devtools"
)

// Target is a part of a tab that has a DevTools session of its own: its top, a cross-site frame or a worker.
type Target struct {
	Tab     *Tab
	Session *devtools.Session
	Worker  bool
}

// Top reports whether the target is the tab's own.
func (t Target) Top() bool { return t.Session == t.Tab.session }

// SetUp sends commands to a target, or listens to it, and returns the replies that are worth waiting for.
// It runs under the browser's lock, so it must not block, nor ask anything of the tab but its Number.
type SetUp func(Target) []*devtools.Reply

type preparation struct {
	key   string
	setUp SetUp
}

// Prepare runs setUp on the targets of all open tabs, and on each later target before its first script or request.
// It takes the place of an earlier one with the same key; nil only removes that.
func (b *Browser) Prepare(ctx context.Context, key string, setUp SetUp) error {
	b.mu.Lock()
	b.preparations = slices.DeleteFunc(b.preparations, func(p preparation) bool { return p.key == key })
	var replies []*devtools.Reply
	if setUp != nil {
		replies = b.addPreparation(key, setUp)
	}
	b.mu.Unlock()

	// A page that a dialog or a script holds takes the commands when it is free again.
	const patience = 5 * time.Second
	patient, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, reply := range replies {
		if refusal, ok := errors.AsType[*cdproto.Error](reply.Wait(patient, nil)); ok && !documentGone(refusal) {
			return refusal
		}
	}
	return errors.Join(context.Cause(ctx), b.Err())
}

// addPreparation needs b.mu.
func (b *Browser) addPreparation(key string, setUp SetUp) (replies []*devtools.Reply) {
	b.preparations = append(b.preparations, preparation{key, setUp})
	for _, each := range b.targets() {
		replies = append(replies, setUp(each)...)
	}
	return replies
}

// targets lists the tops and the cross-site frames of all tabs. It needs b.mu.
func (b *Browser) targets() (all []Target) {
	for _, tab := range b.tabs {
		for _, frame := range tab.main.appendTree(nil) {
			if each := (Target{Tab: tab, Session: frame.session}); frame.session != nil && !slices.Contains(all, each) {
				all = append(all, each)
			}
		}
	}
	return all
}

// prepare sets up a target that has just appeared. It needs b.mu.
func (b *Browser) prepare(appeared Target) {
	for _, p := range b.preparations {
		p.setUp(appeared)
	}
}

// Evaluate is Runtime.evaluate in the page's own world of this frame.
func (f *Frame) Evaluate(ctx context.Context, params runtime.EvaluateParams) (runtime.EvaluateResult, error) {
	if f.parent != nil {
		if params.UniqueContextID = locked(f.tab.browser, func() string { return f.pageWorld }); params.UniqueContextID == "" {
			return runtime.EvaluateResult{}, errors.New("the frame has no document that runs scripts")
		}
	}
	return cdp.Call(ctx, f, runtime.Evaluate, params)
}

// notePageWorld remembers a frame's own world. It needs the browser's mu.
func (t *Tab) notePageWorld(context *runtime.ExecutionContextDescription) {
	var about struct {
		FrameID   cdp.FrameID `json:"frameId"`
		IsDefault bool        `json:"isDefault"`
	}
	if devtools.Decode(context.AuxData, &about) == nil && about.IsDefault && t.frames[about.FrameID] != nil {
		t.frames[about.FrameID].pageWorld = context.UniqueID
	}
}

// Identify gives a target the user agent, locale and time zone of some settings, in place of those that it has.
// The last two belong to a process, where the first target to set them wins, so the reply is the user agent's alone.
func (t Target) Identify(settings Settings, hints *emulation.UserAgentMetadata) *devtools.Reply {
	s := settings.withDefaults()
	if s.Locale != "" {
		s.UserAgent = cmp.Or(s.UserAgent, t.Tab.browser.userAgent)
	}
	devtools.Send(t.Session, emulation.SetLocaleOverride, emulation.SetLocaleOverrideParams{Locale: s.Locale})
	devtools.Send(t.Session, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: s.Timezone})
	return devtools.Send(t.Session, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{
		UserAgent: s.UserAgent, AcceptLanguage: acceptLanguage(s.Locale), UserAgentMetadata: hints,
	})
}

// Aside returns a further session on the tab, which lasts until release is called. A session has room for one
// screencast, and the tab's own may be recording.
func (t *Tab) Aside(ctx context.Context) (session *devtools.Session, release func(), err error) {
	browser := t.browser.session
	// A caller that left before the reply could never release the session.
	attached, err := cdp.Call(context.WithoutCancel(ctx), browser, target.AttachToTarget, target.AttachToTargetParams{TargetID: t.id, Flatten: new(true)})
	if err != nil {
		return nil, nil, t.explain(err, false)
	}
	return browser.Child(attached.SessionID), func() {
		devtools.Send(browser, target.DetachFromTarget, target.DetachFromTargetParams(attached))
	}, nil
}
