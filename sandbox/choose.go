package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"porthole/internal/text"
	"porthole/sandbox/secret"
)

const (
	// maxListPages bounds the screenfuls of a virtual list that are searched, and idleListPages those that show nothing new.
	maxListPages  = 100
	idleListPages = 3
	// maxListedOptions bounds the options that an error lists.
	maxListedOptions = 25
)

// SelectOption chooses options by label or value, in a native select or in a widget that opens a list, and fails unless
// the choice shows. Where nothing matches, the error lists the options.
func (e *Element) SelectOption(ctx context.Context, options []string, secrets *secret.Vault) (Account, error) {
	expanded := make([]string, len(options))
	for i, option := range options {
		var err error
		if expanded[i], err = e.expand(ctx, option, secrets); err != nil {
			return Account{}, err
		}
	}
	return e.Frame.tab.perform(func(a *act) (string, error) { return a.choose(ctx, e, expanded) })
}

func (a *act) choose(ctx context.Context, e *Element, wanted []string) (string, error) {
	var native struct {
		aimed
		Native  bool    `json:"native"`
		Missing *string `json:"missing"`
		Refusal string  `json:"refusal"`
		// Suggested is the value of an option of an input's datalist, which is chosen by typing it.
		Suggested string   `json:"suggested"`
		Labels    []string `json:"labels"`
	}
	try := func(ctx context.Context) error {
		native.Missing = nil
		if e.Frame.parent != nil && e.Run(ctx, "isNativeOption", &native.Native) == nil && !native.Native {
			return nil // its own open list may cover it
		}
		return e.prepare(ctx, "chooseNative", &native, &native.aimed, wanted)
	}
	err := a.settleAfter(ctx, e.Frame, try, nothing)
	if err == nil && native.Missing != nil && a.effects.Changed { // some selects load their options once they have the focus
		err = a.settleAfter(ctx, e.Frame, try, nothing)
	}
	labels := native.Labels
	switch {
	case err != nil:
	case native.Missing != nil:
		return "", a.noOption(e, *native.Missing, labels)
	case native.Suggested != "":
		return a.typeSuggestion(ctx, e, native.Suggested)
	case native.Refusal != "":
		return "", fmt.Errorf("nothing was chosen in %s: %s", e, a.tab.browser.show(native.Refusal))
	case !native.Native:
		labels, err = a.chooseInList(ctx, e, wanted)
	}
	if len(labels) == 0 && err != nil {
		return "", err
	}
	said := fmt.Sprintf("Chose %s in %s.", a.quoteAll(labels), e)
	if errors.Is(err, errInterrupted) {
		return said, err
	} else if err != nil {
		return "", fmt.Errorf("%s was chosen, but then %w", a.quoteAll(labels), err)
	}
	now, err := a.closeList(ctx, e, labels)
	switch {
	case err != nil:
		return said, err
	case now.Confirmed:
		a.proved()
	case now.Unchanged:
		return "", fmt.Errorf("%s was chosen, but %s still shows %s", a.quoteAll(labels), e, a.quote(now.Shown))
	case now.Shown != "":
		said += fmt.Sprintf(" It now shows %s.", a.quote(now.Shown))
	}
	return said, nil
}

func (a *act) typeSuggestion(ctx context.Context, e *Element, value string) (string, error) {
	en := entry{Text: value}
	f, err := a.enter(ctx, e, en)
	if err != nil {
		return fmt.Sprintf("Typed into %s.", e), err
	}
	if f.Kind != "text" && f.Kind != "value" {
		return "", fmt.Errorf("%s takes no text, so nothing was chosen", e)
	}
	return a.confirm(ctx, e, en, f)
}

// chooseInList clicks each wanted option, opening the widget's list whenever it is closed. It returns their labels.
func (a *act) chooseInList(ctx context.Context, e *Element, wanted []string) (labels []string, err error) {
	for i := 0; i < len(wanted); i++ {
		if e, err = a.openList(ctx, e, i > 0); err != nil {
			return labels, err
		}
		var found option
		if err := e.Frame.Run(ctx, "findOption", &found, wanted[i], false); err != nil {
			return labels, err
		}
		if len(found.Parts) > 0 {
			wanted = slices.Replace(wanted, i, i+1, found.Parts...)
		}
		if found, err = a.searchList(ctx, e, wanted[i]); err != nil {
			return labels, err
		}
		if !found.Selected { // or a click would take it off again
			err = a.clickOption(ctx, e.Frame)
		}
		if err == nil || errors.Is(err, errInterrupted) {
			labels = append(labels, found.Label)
		}
		if err != nil {
			return labels, err
		}
	}
	return labels, nil
}

// openList brings the widget's options on show, and returns the widget. One that takes several may draw its field
// anew for each further choice, and keep the keyboard in it.
func (a *act) openList(ctx context.Context, e *Element, further bool) (*Element, error) {
	var state string
	err := e.Run(ctx, "noteOptions", &state, further)
	if err != nil && further {
		if successor, _ := a.tab.Focused(ctx); successor != nil && successor.Role == e.Role {
			e = successor
			err = e.Run(ctx, "noteOptions", &state, further)
		}
	}
	if err == nil && state == "unclear" { // a click closes it, or else shows its options
		if err = a.press(ctx, Spot{Element: e}, Gesture{}); err == nil {
			err = e.Run(ctx, "noteOptions", &state, true)
		}
	}
	if err == nil && (state == "closed" || state == "focused") {
		err = a.press(ctx, Spot{Element: e}, Gesture{})
	}
	if err == nil && state == "focused" {
		err = a.settle(ctx, e.Frame, func(ctx context.Context) error { return e.Frame.Run(ctx, "refocusIfStillClosed", nil) })
	}
	return e, err
}

// clickOption clicks the option that findOption found.
func (a *act) clickOption(ctx context.Context, frame *Frame) error {
	target, err := frame.Element(ctx, "optionElement")
	if err != nil || target == nil {
		return cmp.Or(err, ErrNoElement)
	}
	return a.press(ctx, Spot{Element: target}, Gesture{})
}

// An option is what findOption found.
type option struct {
	Label    string   `json:"label"`
	Selected bool     `json:"selected"`
	Labels   []string `json:"labels"`
	Parts    []string `json:"parts"` // the options that the text lists, if it is a list
}

// searchList looks for an option in the open list: among those on show, then by typing into the list's search field
// or else by scrolling. A part of a label counts only after all that.
func (a *act) searchList(ctx context.Context, e *Element, wanted string) (found option, err error) {
	var seen []string
	look := func(loosely bool) (over bool) {
		if found = (option{}); err == nil {
			err = e.Frame.Run(ctx, "findOption", &found, wanted, loosely)
		}
		for _, label := range found.Labels {
			if !slices.Contains(seen, label) {
				seen = append(seen, label)
			}
		}
		return err != nil || found.Label != ""
	}
	if look(false) {
		return found, err
	}
	search, err := e.Frame.Element(ctx, "searchField")
	var typedIn field
	if err == nil && search != nil {
		typedIn, err = a.enter(ctx, search, entry{Text: wanted})
	}
	for page, idle := 0, 0; page < maxListPages && idle < idleListPages; page++ {
		known := len(seen)
		if look(false) {
			return found, err
		}
		if idle++; len(seen) > known {
			idle = 0
		}
		var moved bool
		err = a.settle(ctx, e.Frame, func(ctx context.Context) error { return e.Frame.Run(ctx, "scrollOptions", &moved, page == 0) })
		if !moved && page > 0 {
			break
		}
	}
	if look(true) {
		return found, err
	}
	if search != nil { // the widget is left as it was
		_, err = a.enter(ctx, search, entry{Text: typedIn.Before})
	}
	if err == nil {
		_, err = a.closeList(ctx, e, nil)
	}
	if err != nil {
		return found, err
	}
	return found, a.noOption(e, wanted, seen)
}

// A choice is what readChoice found.
type choice struct {
	Shown     string `json:"shown"`
	Confirmed bool   `json:"confirmed"`
	Unchanged bool   `json:"unchanged"`
	Open      bool   `json:"open"`
}

// closeList reads what the widget shows, and closes a list that has stayed open, where it would cover the page.
func (a *act) closeList(ctx context.Context, e *Element, labels []string) (now choice, err error) {
	if err = e.Frame.Run(ctx, "readChoice", &now, append([]string{}, labels...)); err != nil || !now.Open {
		return now, err
	}
	return now, a.settle(ctx, e.Frame, func(ctx context.Context) error { return e.Frame.input(ctx, mustChord("Escape")...) })
}

func (a *act) noOption(e *Element, wanted string, labels []string) error {
	if len(labels) == 0 {
		return fmt.Errorf("%s shows no options for %s; if it is no list, use click or fill", e, a.quote(wanted))
	}
	which := "its options are"
	if len(labels) > maxListedOptions {
		which = fmt.Sprintf("the nearest of its %d options are", len(labels))
		labels = text.Nearest(wanted, labels, maxListedOptions)
	}
	return fmt.Errorf("no one option of %s matches %s; %s %s", e, a.quote(wanted), which, a.quoteAll(labels))
}

func (a *act) quoteAll(labels []string) string {
	quoted := make([]string, len(labels))
	for i, label := range labels {
		quoted[i] = a.quote(label)
	}
	return strings.Join(quoted, ", ")
}
