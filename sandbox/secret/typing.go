package secret

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"porthole/internal/text"
)

// shortestTyped is the fewest characters of a person's that are hidden. Fewer would be found all over any page.
const shortestTyped = 4

// mostTyped bounds, in bytes, all that a vault remembers of what people type.
const mostTyped = 256 << 10

// Type hides what a person is typing, as a key is hidden. Pieces are joined into one text until EndTyping, and its
// beginnings do not stay hidden by themselves. A backspace takes back a character. It does nothing on a nil Vault.
// After an error the piece is not hidden, and must not reach the page.
func (v *Vault) Type(piece string) error {
	if v == nil {
		return nil
	}
	v.adding.Lock()
	defer v.adding.Unlock()
	if v.typed += min(len(piece), maxValueBytes); v.typed > mostTyped {
		return fmt.Errorf("people may type at most %d KiB into one run", mostTyped>>10)
	}
	if piece == "\b" {
		_, size := utf8.DecodeLastRuneInString(v.typing)
		v.typing = v.typing[:len(v.typing)-size]
	} else {
		v.typing = text.Head(v.typing+piece, maxValueBytes)
	}
	v.redactor.Store(v.withTyping())
	return nil
}

// EndTyping keeps the text so far hidden for good, and lets the next piece begin another.
func (v *Vault) EndTyping() {
	if v == nil {
		return
	}
	v.adding.Lock()
	defer v.adding.Unlock()
	v.settled, v.typing = v.redactor.Load(), ""
}

// withTyping needs v.adding.
func (v *Vault) withTyping() *redactor {
	if typed := strings.TrimSpace(v.typing); utf8.RuneCountInString(typed) >= shortestTyped {
		return v.settled.with(keyMark, typed)
	}
	return v.settled
}
