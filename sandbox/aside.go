package sandbox

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"porthole/sandbox/devtools"
)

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
