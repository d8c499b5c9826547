package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"porthole/internal/text"
)

// maxChords bounds one call of Press.
const maxChords = 200

var (
	modifierBits = map[string]int64{"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
	// modifierCodes are what pages read as keyCode, which does not tell left from right.
	modifierCodes = map[string]int64{"Alt": 18, "Control": 17, "Meta": 91, "Shift": 16}
	// editing names the shortcuts that on macOS are the menu's work, which a DevTools key does not reach.
	editing = map[string]string{"a": "selectAll", "c": "copy", "v": "paste", "x": "cut", "z": "undo"}

	keyAliases = map[string]string{
		"ctrl": "control", "cmd": shortcutKey(), "command": shortcutKey(), "controlormeta": shortcutKey(), "option": "alt",
		"esc": "escape", "return": "enter", "del": "delete", "spacebar": "space", "pgup": "pageup", "pgdn": "pagedown",
		"up": "arrowup", "down": "arrowdown", "left": "arrowleft", "right": "arrowright",
	}
	// keysByName holds the keys of a US keyboard by the lower case of their names and codes.
	keysByName = sync.OnceValue(func() map[string]kb.Key {
		keys := map[string]kb.Key{}
		for _, r := range slices.Sorted(maps.Keys(kb.Keys)) {
			k := *kb.Keys[r]
			k.Windows = cmp.Or(modifierCodes[k.Key], k.Windows)
			for _, name := range []string{strings.ToLower(k.Key), strings.ToLower(k.Code)} {
				if _, taken := keys[name]; !taken && len(name) > 1 && !k.Shift {
					keys[name] = k
				}
			}
		}
		return keys
	})
)

// shortcutKey is the modifier of this system's editing shortcuts.
func shortcutKey() string {
	if runtime.GOOS == "darwin" {
		return "meta"
	}
	return "control"
}

func namedKey(name string) (kb.Key, bool) {
	name = strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name))
	k, ok := keysByName()[cmp.Or(keyAliases[name], name)]
	return k, ok
}

// characterKey returns the key that types r. Beyond ASCII the table holds other keys, under numbers of its own.
func characterKey(r rune) kb.Key {
	if r == '\n' {
		r = '\r'
	}
	if k := kb.Keys[r]; k != nil && r < utf8.RuneSelf {
		return *k
	}
	return kb.Key{Key: string(r), Text: string(r), Unmodified: string(r)}
}

func keyEvent(kind input.DispatchKeyEventType, k kb.Key, modifiers int64) command {
	params := input.DispatchKeyEventParams{Type: kind, Key: k.Key, Code: k.Code, WindowsVirtualKeyCode: k.Windows, Modifiers: modifiers}
	if k.Shift {
		params.Modifiers |= modifierBits["Shift"]
	}
	if kind == input.DispatchKeyEventTypeKeyDown && modifiers&^modifierBits["Shift"] == 0 {
		params.Text, params.UnmodifiedText = k.Text, k.Unmodified
	}
	if name := editing[k.Key]; name != "" && kind == input.DispatchKeyEventTypeKeyDown && modifiers == modifierBits["Meta"] {
		params.Commands = []string{name}
	}
	return command{input.CommandDispatchKeyEvent, params}
}

// stroke returns the events of pressing keys down in order and letting them go in reverse.
func stroke(keys ...kb.Key) (events []command) {
	var held int64
	for _, k := range keys {
		held |= modifierBits[k.Key]
		events = append(events, keyEvent(input.DispatchKeyEventTypeKeyDown, k, held))
	}
	for _, k := range slices.Backward(keys) {
		held &^= modifierBits[k.Key]
		events = append(events, keyEvent(input.DispatchKeyEventTypeKeyUp, k, held))
	}
	return events
}

// chord returns the events of one key or chord, such as "Enter" or "Control+A".
func chord(written string) ([]command, error) {
	var keys []kb.Key
	shifted := false
	for rest := written; rest != ""; {
		name := rest
		if plus := strings.Index(rest[1:], "+"); plus >= 0 {
			name = rest[:plus+1]
		}
		rest = rest[min(len(name)+1, len(rest)):]
		k, ok := namedKey(name)
		if r, size := utf8.DecodeRuneInString(name); size == len(name) {
			if shifted {
				r = unicode.ToUpper(r)
			} else if len(keys) > 0 { // Control+A does not mean Shift too
				r = unicode.ToLower(r)
			}
			k, ok = characterKey(r), true
		}
		if !ok {
			nearest := keysByName()[text.Nearest(name, slices.Sorted(maps.Keys(keysByName())), 1)[0]]
			return nil, fmt.Errorf("%q is not a key (did you mean %s?); write keys as Enter or Control+A, and use fill or type for text",
				text.Clip(name, 40), nearest.Code)
		}
		keys, shifted = append(keys, k), shifted || k.Key == "Shift"
	}
	return stroke(keys...), nil
}

// mustChord is chord for keys that this package names.
func mustChord(written string) []command {
	events, err := chord(written)
	if err != nil {
		panic(err)
	}
	return events
}

// typed returns the events of typing one character. What no key could send arrives as from an input method.
func typed(r rune) []command {
	if r == '\n' || r <= 0xFFFF && unicode.IsPrint(r) && !unicode.IsMark(r) {
		return stroke(characterKey(r))
	}
	return []command{inserted(string(r))}
}

func inserted(s string) command {
	return command{input.CommandInsertText, input.InsertTextParams{Text: s}}
}

// chords reads keys that are separated by spaces.
func chords(keys string) (all [][]command, err error) {
	names := strings.Fields(strings.ReplaceAll(keys, " + ", "+"))
	if _, ok := namedKey(strings.Join(names, "")); ok {
		names = []string{strings.Join(names, "")} // Page Down
	} else if len(names) == 0 {
		names = []string{keys} // a space or a line break, as itself
	}
	if len(names) > maxChords {
		return nil, fmt.Errorf("at most %d keys can be pressed at once; use fill or type for text", maxChords)
	}
	for _, name := range names {
		events, err := chord(name)
		if err != nil {
			return nil, err
		}
		all = append(all, events)
	}
	return all, nil
}

// Press presses keys such as "Enter" or "Control+A", several if spaces separate them, in an element or, if that is nil,
// wherever the keyboard is. Before each key but the first it calls proceed, whose error stops it.
func (t *Tab) Press(ctx context.Context, e *Element, keys string, proceed func() error) (Account, error) {
	all, err := chords(keys)
	if err != nil {
		return Account{}, err
	}
	return t.perform(func(a *act) (string, error) {
		said := "Pressed " + text.Line(keys)
		if e != nil {
			if err := e.focus(ctx); err != nil {
				return "", err
			}
			said += " in " + e.String()
		}
		said += "."
		frame := Spot{Element: e}.frame(t)
		for i, events := range all {
			if i > 0 {
				if err := proceed(); err != nil {
					return "", fmt.Errorf("only %d of the %d keys were pressed: %w", i, len(all), err)
				}
			}
			if err := a.settle(ctx, frame, func(ctx context.Context) error { return frame.input(ctx, events...) }); err != nil {
				if i < len(all)-1 {
					said = fmt.Sprintf("Pressed only %d of the %d keys.", i+1, len(all))
				}
				return said, err
			}
			frame = t.main // which passes keys on to whichever frame has the keyboard by now
		}
		if strings.Contains(strings.ToLower(keys), "tab") || a.effects.Quiet() && !strings.EqualFold(keys, "Enter") {
			if now, err := t.Focused(ctx); err == nil && now != nil {
				said += fmt.Sprintf(" The keyboard is in %s.", now)
			}
		}
		return said, nil
	})
}

// Focus gives the keyboard to the element.
func (e *Element) Focus(ctx context.Context) (Account, error) {
	return e.Frame.tab.perform(func(a *act) (string, error) {
		a.proved()
		return fmt.Sprintf("The keyboard is in %s.", e), a.settle(ctx, e.Frame, e.focus)
	})
}

// focusing is what takeFocus found.
type focusing struct {
	aimed
	Focused bool `json:"focused"`
}

func (e *Element) focus(ctx context.Context) error {
	var found focusing
	_, err := e.persist(ctx, func() (aimed, error) {
		found.aimed = aimed{}
		err := e.Run(ctx, "takeFocus", &found)
		return found.aimed, err
	})
	if err == nil && !found.Focused {
		return fmt.Errorf("%s cannot take the keyboard; click it, then press keys with no target", e)
	}
	return err
}
