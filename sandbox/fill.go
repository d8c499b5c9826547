package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"porthole/sandbox/secret"
)

const (
	// maxKeystrokes bounds the characters that are typed one by one. What comes before them is inserted whole.
	maxKeystrokes = 300
	// maxInsertedLines bounds the lines that are inserted, since Chromium lays a field out anew for each. More are pasted.
	maxInsertedLines = 100
)

// An entry is text for a field: the Request of script/act/field.js.
type entry struct {
	Text         string `json:"text"`
	Append       bool   `json:"append"`
	Placeholders string `json:"placeholders"`
	Clicked      bool   `json:"clicked"`
	Again        bool   `json:"again"`
	// byKey types each character, for a field that has not taken the text whole.
	byKey bool
}

// A field is what enterField found.
type field struct {
	aimed
	Kind   string `json:"kind"`
	Text   string `json:"text"` // in the form that the field takes
	Format string `json:"format"`
	Empty  bool   `json:"empty"`
	Before string `json:"before"`

	readBack answer // set once text has been entered
}

func (f field) takesText() bool {
	return slices.Contains([]string{"text", "editor", "boxes", "segment", "value"}, f.Kind)
}

// pastes reports whether the text has too many lines to go in any other way.
func (f field) pastes(en entry) bool {
	return strings.Count(f.Text, "\n") > maxInsertedLines && en.Placeholders == ""
}

// A readback is what readField found.
type readback struct {
	Took    bool   `json:"took"`
	Gone    bool   `json:"gone"`
	Redrawn bool   `json:"redrawn"`
	Hidden  bool   `json:"hidden"`
	Value   string `json:"value"`
	Note    string `json:"note"`
}

// Fill replaces what a field holds, and fails unless that took. Placeholders are expanded for the field's own frame.
// In a field of one line, a final line break presses Enter.
func (e *Element) Fill(ctx context.Context, text string, secrets *secret.Vault) (Account, error) {
	return e.write(ctx, entry{Text: text}, secrets)
}

// Type is Fill key by key, at the caret of a field that has the keyboard and otherwise at its end.
func (e *Element) Type(ctx context.Context, text string, secrets *secret.Vault) (Account, error) {
	return e.write(ctx, entry{Text: text, Append: true, byKey: true}, secrets)
}

func (e *Element) write(ctx context.Context, en entry, secrets *secret.Vault) (Account, error) {
	written := strings.ReplaceAll(en.Text, "\r\n", "\n")
	if secret.HasPlaceholder(written) {
		en.Placeholders = strings.TrimSpace(written)
	}
	var err error
	if en.Text, err = e.expand(ctx, written, secrets); err != nil {
		return Account{}, err
	}
	return e.Frame.tab.perform(func(a *act) (string, error) {
		f, err := a.enter(ctx, e, en)
		if err == nil && f.Kind == "asleep" {
			en.Clicked = true
			if err = a.press(ctx, Spot{Element: e}, Gesture{}); err == nil {
				f, err = a.enter(ctx, e, en)
			}
		}
		said := ""
		if f.takesText() {
			said = fmt.Sprintf("Typed into %s.", e)
		}
		if err != nil {
			return said, err
		}
		switch f.Kind {
		case "choice":
			return a.choose(ctx, e, []string{en.Text})
		case "slider":
			return a.slide(ctx, e, en.Text)
		case "misformed":
			return "", fmt.Errorf("%s takes %s, so %s was not entered", e, f.Format, a.quote(written))
		}
		if advice, refused := notFillable[f.Kind]; refused {
			return "", fmt.Errorf("%s %s", e, advice)
		}
		if said, err = a.confirm(ctx, e, en, f); err != nil || !strings.HasSuffix(written, "\n") || strings.HasSuffix(f.Text, "\n") {
			return said, err
		}
		return said + " Pressed Enter.", a.settle(ctx, e.Frame, func(ctx context.Context) error { return e.Frame.input(ctx, typed('\n')...) })
	})
}

var notFillable = map[string]string{
	"none":     "is not a field; if it turns into one, click or dblclick it first",
	"asleep":   "does not take the keyboard, so nothing was typed",
	"readonly": "is read-only, so nothing was typed; if it opens a picker, click it and choose there",
	"check":    "takes no text; use check or uncheck",
	"file":     "takes files; use browser-attach",
}

// expand replaces placeholders, if the document that holds the element may have them.
func (e *Element) expand(ctx context.Context, written string, secrets *secret.Vault) (string, error) {
	if !secret.HasPlaceholder(written) {
		return written, nil
	}
	var origin string
	if err := e.Run(ctx, "fieldOrigin", &origin); err != nil {
		return "", err
	}
	return secrets.Expand(written, origin)
}

// confirm reads the field back, and tries key by key if the text did not take.
func (a *act) confirm(ctx context.Context, e *Element, en entry, f field) (string, error) {
	said := fmt.Sprintf("Typed into %s.", e)
	var now readback
	if err := f.readBack(ctx, &now); err != nil {
		return "", err
	}
	// A page that has sent something may have acted on the text and then cleared it.
	if !now.Took && !now.Redrawn && !en.byKey && f.Kind == "text" && !f.pastes(en) && len(a.effects.Requests) == 0 {
		en.byKey, en.Again = true, true
		again, err := a.enter(ctx, e, en)
		if err != nil {
			return said, err
		}
		if again.takesText() {
			return a.confirm(ctx, e, en, again)
		}
	}
	switch {
	case now.Gone:
		return said + " The page has since taken the field away.", nil
	case !now.Took:
		return "", fmt.Errorf("the text did not take: %s %s", e, a.holding(now))
	}
	a.proved()
	return fmt.Sprintf("%s now %s.", e, a.holding(now)), nil
}

func (a *act) holding(now readback) (words string) {
	switch {
	case now.Hidden && now.Took:
		words = "holds the text, hidden"
	case now.Hidden:
		words = "holds something else"
	case now.Value == "":
		words = "is empty"
	default:
		words = "holds " + a.quote(now.Value)
	}
	if now.Note != "" {
		words += "; " + a.tab.browser.show(strings.TrimSuffix(now.Note, "."))
	}
	return words
}

// enter puts text into the element if it is a field that takes it, and settles.
func (a *act) enter(ctx context.Context, e *Element, en entry) (f field, err error) {
	ready := func(ctx context.Context) error { return e.prepare(ctx, "enterField", &f, &f.aimed, en) }
	err = a.settleAfter(ctx, e.Frame, ready, func(ctx context.Context) error {
		if !f.takesText() {
			return nil
		}
		f.readBack = e.Frame.afterwards("readField")
		switch f.Kind {
		case "value":
			return e.Frame.Run(ctx, "setField", nil)
		case "boxes":
			return e.Frame.fillBoxes(ctx, f.Text)
		case "segment":
			return e.Frame.typeEach(ctx, f.Text, en.Placeholders != "")
		}
		return e.Frame.fillText(ctx, en, f)
	})
	return f, err
}

func (f *Frame) fillText(ctx context.Context, en entry, to field) error {
	var first []command
	if to.Kind == "editor" && !en.Append { // an editor keeps its own selection, of more than it has drawn
		first = mustChord(shortcutKey() + "+a")
	}
	if !en.Append && !to.Empty && (to.Text == "" || en.byKey) {
		first = append(first, mustChord("Backspace")...)
	}
	last, size := utf8.DecodeLastRuneInString(to.Text)
	switch {
	case to.Text == "":
		return f.input(ctx, first...)
	case to.pastes(en):
		if err := f.input(ctx, first...); err != nil {
			return err
		}
		return f.Run(ctx, "pasteLines", nil)
	case en.byKey:
		if err := f.input(ctx, first...); err != nil {
			return err
		}
		return f.typeEach(ctx, to.Text, en.Placeholders != "")
	case en.Placeholders != "":
		if err := f.input(ctx, first...); err != nil {
			return err
		}
		if err := f.Run(ctx, "insertUnseen", nil); err != nil {
			return err
		}
		return f.input(ctx, mustChord("End")...) // for pages that look at a field only after a key
	case to.Kind == "editor" || last == '\n': // an editor would answer a key with closing brackets and indents
		return f.input(ctx, append(first, inserted(to.Text))...)
	case size < len(to.Text):
		first = append(first, inserted(to.Text[:len(to.Text)-size]))
	}
	// The last character is a real key, for pages that listen for nothing else.
	return f.input(ctx, append(first, typed(last)...)...)
}

var errFocusLost = errors.New("the page moved the keyboard away, so the rest of the secret was not typed")

// typeEach types key by key, letting the page answer each.
func (f *Frame) typeEach(ctx context.Context, text string, isSecret bool) error {
	keys := []rune(text)
	if bulk := len(keys) - maxKeystrokes; bulk > 0 && !isSecret {
		if err := f.input(ctx, inserted(string(keys[:bulk]))); err != nil {
			return err
		}
		keys = keys[bulk:]
	}
	for _, r := range keys {
		var held bool
		if err := f.Run(ctx, "holdsFocus", &held); err != nil {
			return err
		}
		if isSecret && !held {
			return errFocusLost
		}
		if err := f.input(ctx, typed(r)...); err != nil {
			return err
		}
	}
	return nil
}

// fillBoxes types a code into a row of boxes, one character in each.
func (f *Frame) fillBoxes(ctx context.Context, code string) error {
	code = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '-' {
			return -1
		}
		return r
	}, code)
	for i, r := range []rune(code) {
		var exists bool
		if err := f.Run(ctx, "enterBox", &exists, i); err != nil || !exists {
			return err
		}
		if err := f.input(ctx, typed(r)...); err != nil {
			return err
		}
	}
	return nil
}
