package sandbox

import (
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"porthole/sandbox/devtools"
	"porthole/sandbox/script"
	"porthole/sandbox/secret"
)

// A document blacks out the secrets that it prints, but it may learn only those that can be typed into it. So it starts
// under a veil, which lifts once it has said where it is from and has been told what to hide.

// SetSecrets replaces Options.Secrets, for a browser that passes to another run.
func (b *Browser) SetSecrets(secrets *secret.Vault) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.secrets.Store(secrets); len(secrets.Names()) == 0 {
		return
	}
	if !b.veiled {
		b.veiled = true
		b.addPreparation("veil", veil)
	}
	for _, tab := range b.tabs {
		for _, frame := range tab.frames {
			b.conceal(frame.session, frame.world)
		}
	}
}

func veil(target Target) []*devtools.Reply {
	if !target.Worker {
		devtools.Send(target.Session, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
			Source: script.Global + ".veil()", WorldName: worldName,
		})
	}
	return nil
}

// conceal tells a document what to hide, ahead of any later call. It names the world, so it cannot reach a document
// that has replaced this one. It needs b.mu.
func (b *Browser) conceal(session *devtools.Session, w world) {
	if !b.veiled || w.unique == "" {
		return
	}
	params, _ := w.call(byValue, "conceal", b.secrets.Load().ValuesFor(w.origin)) // texts always encode
	devtools.Send(session, runtime.CallFunctionOn, params)
}
