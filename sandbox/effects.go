package sandbox

import (
	"fmt"
	"slices"
	"strings"

	"porthole/internal/text"
)

// maxNotes bounds what a page can add to one account.
const maxNotes = 12

// Effects is what followed an action, and whatever else has happened since the last account. Its texts are redacted.
type Effects struct {
	// URL is the tab's new address, if it has one, and NewDocument says whether a page was loaded for it.
	URL         string
	NewDocument bool
	// Failure says why a page could not be opened.
	Failure error
	// Changed reports whether the content, state or scroll position of any document changed.
	Changed bool
	// Unfinished reports whether the page's timers went on for longer than they are waited for.
	Unfinished bool
	// Requests are the writes that the action caused, and its requests that failed.
	Requests []Request
	// Tabs were opened by pages. The last is now the active one.
	Tabs      []*Tab
	Downloads []Download
	// Dialog waits for an answer.
	Dialog *Dialog
	// Notes are whole sentences on anything else: an alert, a refusal, a tab that closed.
	Notes []string
	// Alerts are the messages of the dialogs that were answered unasked. Notes tells of them too.
	Alerts []string
}

// Request is a page's request and how it ended. Outcome is empty if it has no answer yet.
type Request struct {
	Method, URL, Outcome string
	Failed               bool
}

// Quiet reports whether nothing at all was seen to happen.
func (e Effects) Quiet() bool { return !e.Changed && len(e.sentences()) == 0 }

// String tells the effects in sentences. It is empty if all that happened is a change that the next view will show.
func (e Effects) String() string {
	all := e.sentences()
	if e.Quiet() {
		all = append(all, "Nothing on the page changed.")
	}
	if e.Unfinished {
		all = append(all, "The page is still at work, and may yet change.")
	}
	return strings.Join(all, " ")
}

func (e Effects) sentences() []string {
	var all []string
	say := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	switch {
	case e.Failure != nil:
		say("The browser %s.", text.Line(e.Failure.Error()))
	case e.NewDocument:
		say("Opened %s.", e.URL)
	case e.URL != "":
		say("The address is now %s.", e.URL)
	}
	for _, r := range e.Requests {
		switch {
		case r.Failed:
			say("A request did not succeed: %s %s: %s.", r.Method, r.URL, r.Outcome)
		case r.Outcome == "":
			say("%s %s was sent and has no answer yet.", r.Method, r.URL)
		default:
			say("Sent %s %s: %s.", r.Method, r.URL, r.Outcome)
		}
	}
	for i, tab := range e.Tabs {
		if address := tab.browser.show(tab.URL()); i == len(e.Tabs)-1 {
			say("Tab %d opened with %s and is now active.", tab.number, address)
		} else {
			say("Tab %d opened with %s.", tab.number, address)
		}
	}
	for _, download := range e.Downloads {
		all = append(all, download.String())
	}
	all = append(all, e.Notes...)
	if e.Dialog != nil {
		say("Now %s.", e.Dialog)
	}
	return all
}

// News returns what has happened since the last action was accounted for, such as a late download or pop-up, once.
// It is Quiet if there is nothing to tell.
func (b *Browser) News() Effects {
	effects := locked(b, b.takeNews)
	effects.Dialog = nil
	return effects
}

// What follows needs b.mu.

func (b *Browser) takeNews() Effects {
	effects := b.news
	b.news = Effects{}
	effects.Tabs = slices.DeleteFunc(effects.Tabs, (*Tab).Private)
	if b.active != nil && !b.active.Private() {
		effects.Dialog = b.active.dialog
	}
	return effects
}

func (b *Browser) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); len(b.news.Notes) < maxNotes && !slices.Contains(b.news.Notes, note) {
		b.news.Notes = append(b.news.Notes, note)
	}
}

// show makes a page's text fit into a sentence. It redacts first, since a secret that is cut or quoted would be missed.
func (b *Browser) show(s string) string {
	const longest = 300
	return text.Clip(text.Line(b.secrets.Load().Redact(text.Head(s, 64<<10))), longest)
}
