package sandbox

import (
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"porthole/sandbox/devtools"
)

// conceal has a new document black out the secrets that it prints. It learns only those that may be typed into it,
// and both calls name its world, so neither can reach a document that replaces it.
func (t *Tab) conceal(session *devtools.Session, w world) {
	call := func(name string, args ...any) (result []byte) {
		params, err := scriptCall(w, name, args...)
		if err != nil {
			return nil
		}
		called, err := cdp.Call(t.life, session, runtime.CallFunctionOn, params)
		if err != nil { // the document has gone
			return nil
		}
		return called.Result.Value
	}
	var origin string
	if devtools.Decode(call("fieldOrigin"), &origin) != nil {
		return
	}
	if values := t.browser.options.Secrets.ValuesFor(origin); len(values) > 0 {
		call("conceal", values)
	}
}
