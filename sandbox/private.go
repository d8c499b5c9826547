package sandbox

import (
	"cmp"
	"slices"
)

// A private tab is one that a person keeps to themselves, in a browser that tools use too. Nothing that happens in it
// is told in Effects, no Router sees its requests, and the tabs that it opens are private from their start.
// Keeping tools out of it is their caller's part.

// Private reports whether the tab is private, or was when it closed. It may be called under the browser's lock.
func (t *Tab) Private() bool { return t.private.Load() }

// SetPrivate makes the tab private, or ends that.
func (t *Tab) SetPrivate(private bool) {
	t.browser.hadPrivate.CompareAndSwap(false, private)
	t.private.Store(private)
}

// Share ends the tab's privacy for as long as it stays on its present site, since its browser may be signed in to others.
// The tabs that it opens are held to that site too.
func (t *Tab) Share() {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	t.sharedOn = new(siteOf(t.main.url))
	t.SetPrivate(false)
}

// HadPrivateTabs reports whether any tab has ever been private.
func (b *Browser) HadPrivateTabs() bool { return b.hadPrivate.Load() }

// HasPrivateTabs reports whether any open tab is private.
func (b *Browser) HasPrivateTabs() bool { return slices.ContainsFunc(b.Tabs(), (*Tab).Private) }

// MakePrivate makes every open tab private, and every later one that no page opens. It forgets the news.
func (b *Browser) MakePrivate() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.private, b.news = true, Effects{}
	for _, tab := range b.tabs {
		tab.SetPrivate(true)
	}
}

// What follows needs b.mu.

// hideIfAway makes a shared tab private if it has left its site.
func (t *Tab) hideIfAway() {
	if t.sharedOn != nil && t.main.url != blankPage && siteOf(t.main.url) != *t.sharedOn {
		t.SetPrivate(true)
	}
}

// inheritPrivacy sets up a new tab.
func (t *Tab) inheritPrivacy(opener *Tab, asked bool) {
	t.SetPrivate(t.browser.startsPrivate(opener, asked))
	if from := cmp.Or(opener, t.browser.active); from != nil {
		t.sharedOn = from.sharedOn
	}
}

// startsPrivate decides on a new tab. One that a page opened with no opener, as by a middle click, came from the tab in front.
func (b *Browser) startsPrivate(opener *Tab, asked bool) bool {
	if opener == nil && !asked {
		opener = b.active
	}
	if opener == nil {
		return b.private
	}
	return opener.Private()
}

// note adds a sentence about the tab to the news.
func (t *Tab) note(format string, args ...any) {
	if !t.Private() {
		t.browser.note(format, args...)
	}
}

// trouble is the browser's, for what befell one tab.
func (t *Tab) trouble(code, format string, args ...any) {
	if !t.Private() {
		t.browser.trouble(code, format, args...)
	}
}
