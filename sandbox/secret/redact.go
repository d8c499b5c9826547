package secret

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// Redact returns s with each secret as its placeholder and each key as [redacted], whether it stands there plain,
// URL-encoded, escaped for HTML or JSON, or within base64. Redacting twice changes nothing.
func (v *Vault) Redact(s string) string {
	if v == nil {
		return s
	}
	redacted, _ := v.redactor.Load().scan(s, 0, true)
	return redacted
}

// RedactJSON redacts the string values of a JSON document, and leaves its names, numbers and layout as they are.
// What is not JSON is redacted as text. The result may be data itself.
func (v *Vault) RedactJSON(data []byte) []byte { return v.redactJSON(data, false) }

// RedactData is RedactJSON for a document whose shape is not Porthole's own: a number that holds a secret becomes a string.
func (v *Vault) RedactData(data []byte) []byte { return v.redactJSON(data, true) }

func (v *Vault) redactJSON(data []byte, numbers bool) []byte {
	if v == nil || len(v.redactor.Load().values) == 0 {
		return data
	}
	if !json.Valid(data) {
		return []byte(v.Redact(string(data)))
	}
	var out []byte
	copied := 0
	for start := 0; start < len(data); start++ {
		var value string
		var end int
		switch c := data[start]; {
		case c == '"':
			if end = stringEnd(data, start); !bytes.HasPrefix(bytes.TrimLeft(data[end:], " \t\r\n"), []byte(":")) {
				_ = json.Unmarshal(data[start:end], &value) // the document is valid
			}
		case numbers && (c == '-' || '0' <= c && c <= '9'):
			end = len(data) - len(bytes.TrimLeft(data[start:], "0123456789+-.eE"))
			value = string(data[start:end])
		default:
			continue
		}
		if redacted := v.Redact(value); redacted != value {
			quoted, _ := json.Marshal(redacted) // a string always encodes
			out, copied = append(append(out, data[copied:start]...), quoted...), end
		}
		start = end - 1
	}
	if out == nil {
		return data
	}
	return append(out, data[copied:]...)
}

// stringEnd returns the index after the JSON string that begins at start.
func stringEnd(data []byte, start int) int {
	i := start + 1
	for ; data[i] != '"'; i++ {
		if data[i] == '\\' {
			i++
		}
	}
	return i + 1
}

// A Stream redacts text that arrives in pieces, where a secret may be split between two. It is for one goroutine.
type Stream struct {
	vault *Vault
	text  string // the last byte given out, for telling where words begin, and then what is held back
	from  int
}

// Stream returns a new Stream. The results of its Next and Flush, joined, are what Redact gives for the whole text.
func (v *Vault) Stream() *Stream { return &Stream{vault: v} }

// Next takes a piece and returns the text that is now safe to show, which may be none.
func (s *Stream) Next(piece string) string { return s.advance(piece, false) }

// Flush ends the text and returns what was held back. The Stream can then take a new text.
func (s *Stream) Flush() string {
	rest := s.advance("", true)
	s.text, s.from = "", 0
	return rest
}

func (s *Stream) advance(piece string, final bool) string {
	if s.vault == nil {
		return piece
	}
	s.text += piece
	redacted, end := s.vault.redactor.Load().scan(s.text, s.from, final)
	if redacted != "" {
		s.text, s.from = redacted[len(redacted)-1:]+s.text[end:], 1
	}
	return redacted
}

// A redactor finds a fixed set of values. It never changes once it is in use.
type redactor struct {
	values  []string
	marks   []string
	byFirst [256][]*pattern // by the byte that a match can begin with
}

// with returns a redactor that also replaces value by mark.
func (r *redactor) with(mark, value string) *redactor {
	if value == "" || slices.Contains(r.values, value) {
		return r
	}
	next := *r
	next.values = append(slices.Clip(r.values), value)
	next.marks = append(slices.Clip(r.marks), mark)
	for _, p := range patternsFor(mark, value) {
		for _, spelling := range p.chars[0] {
			if list := next.byFirst[spelling[0]]; !slices.Contains(list, p) {
				next.byFirst[spelling[0]] = append(slices.Clip(list), p)
			}
		}
	}
	return &next
}

// scan redacts s[from:], and returns the result and the index that it got to.
// Unless the text is final, it stops before anything that more text could make a match.
func (r *redactor) scan(s string, from int, final bool) (redacted string, end int) {
	if len(r.values) == 0 {
		return s[from:], len(s)
	}
	var out strings.Builder
	copied, i := from, from
	for i < len(s) {
		if c := s[i]; r.byFirst[c] == nil && c != '{' && c != '[' && c != '@' {
			i++
			continue
		}
		kept, keptOpen := r.keptAt(s[i:])
		length, mark, open := r.matchAt(s, i, inWord(s, i) && (i != copied || copied == from))
		if (open || keptOpen) && !final {
			break
		}
		if length == 0 || length < kept {
			i += max(kept, 1)
			continue
		}
		out.WriteString(s[copied:i])
		out.WriteString(mark)
		i += length
		copied = i
	}
	if copied == from {
		return s[from:i], i
	}
	out.WriteString(s[copied:i])
	return out.String(), i
}

// matchAt returns the longest match that begins at s[i], and whether more text could change that.
func (r *redactor) matchAt(s string, i int, midWord bool) (length int, mark string, open bool) {
	for _, p := range r.byFirst[s[i]] {
		if p.wholeWord && midWord {
			continue
		}
		n, more := p.match(s[i:])
		open = open || more
		if n <= length {
			continue
		}
		end := i + n
		open = open || p.wholeWord && end == len(s)
		if p.wholeWord && inWord(s, end) { // another value ends a word too
			next, _, more := r.matchAt(s, end, true)
			if open = open || more; next == 0 {
				continue
			}
		}
		cuts, more := r.cutsMark(s, i, end)
		if open = open || more; !cuts {
			length, mark = n, p.mark
		}
	}
	return length, mark, open
}

// cutsMark reports whether s[start:end] ends inside a mark, as a value that ends in a brace might.
func (r *redactor) cutsMark(s string, start, end int) (cuts, open bool) {
	for i := start + 1; i < end; i++ {
		if s[i] == '{' || s[i] == '[' {
			kept, more := r.keptAt(s[i:])
			cuts, open = cuts || i+kept > end, open || more
		}
	}
	return cuts, open
}

// keptAt returns the length of what begins s and must stay whole even if a value is part of it: a mark, or an
// element's reference such as @e1234.
func (r *redactor) keptAt(s string) (length int, open bool) {
	switch s[0] {
	case '{', '[':
		for _, mark := range r.marks {
			if strings.HasPrefix(s, mark) {
				return len(mark), false
			}
			open = open || strings.HasPrefix(mark, s)
		}
	case '@':
		digits, ok := strings.CutPrefix(s, "@e")
		rest := strings.TrimLeft(digits, "0123456789")
		if ok && rest != digits && !inWord(s, len(s)-len(rest)) {
			length = len(s) - len(rest)
		}
		open = s == "@" || ok && rest == ""
	}
	return length, open
}

// inWord reports whether position i has an ASCII letter or digit on both sides.
func inWord(s string, i int) bool {
	return i > 0 && i < len(s) && isWordByte(s[i-1]) && isWordByte(s[i])
}

func isWordByte(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
