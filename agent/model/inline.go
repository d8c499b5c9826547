package model

import "strings"

// asides are the blocks that some models put among their words, by their tag. Only the first is reasoning.
var asides = []string{"think", "precontext"}

// sieve parts a model's words from its asides as they arrive, wherever the pieces are cut.
type sieve struct {
	thought strings.Builder
	within  string          // the aside that is open
	aside   strings.Builder // its text so far
	held    string          // what may be the beginning of a tag
}

// next returns the words that a piece completes.
func (s *sieve) next(piece string) string {
	var words strings.Builder
	for _, r := range piece {
		if r == '<' {
			s.release(&words)
		}
		s.held += string(r)
		if !s.holdsTag() {
			s.release(&words)
		}
	}
	return words.String()
}

// rest returns the words that are held back when the reply ends. A tag that was never closed was one of the words.
func (s *sieve) rest() string {
	if s.within == "" {
		return s.held
	}
	return "<" + s.within + ">" + s.aside.String() + s.held
}

// holdsTag reports whether what is held begins a tag that may come next, and acts on one that is whole.
func (s *sieve) holdsTag() bool {
	for _, aside := range asides {
		tag, within := "<"+aside+">", aside
		if s.within != "" {
			tag, within = "</"+s.within+">", ""
		}
		if s.held == tag {
			if s.within == asides[0] {
				s.thought.WriteString(s.aside.String())
			}
			s.aside.Reset()
			s.within, s.held = within, ""
		}
		if strings.HasPrefix(tag, s.held) {
			return true
		}
	}
	return false
}

func (s *sieve) release(words *strings.Builder) {
	if s.within != "" {
		words = &s.aside
	}
	words.WriteString(s.held)
	s.held = ""
}
