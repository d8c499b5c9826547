package model

import "strings"

// asides are the blocks that some models put among their words, by their tag. Only the first is reasoning.
var asides = []string{"think", "precontext"}

// sieve parts a model's words from its asides as they arrive, wherever the pieces are cut.
type sieve struct {
	thought strings.Builder
	within  string // the aside that is open
	held    string // what may be the beginning of a tag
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

// rest returns the words that are held back when the reply ends.
func (s *sieve) rest() string {
	var words strings.Builder
	s.release(&words)
	return words.String()
}

// holdsTag reports whether what is held begins a tag that may come next, and acts on one that is whole.
func (s *sieve) holdsTag() bool {
	for _, aside := range asides {
		tag, within := "<"+aside+">", aside
		if s.within != "" {
			tag, within = "</"+s.within+">", ""
		}
		if s.held == tag {
			s.within, s.held = within, ""
		}
		if strings.HasPrefix(tag, s.held) {
			return true
		}
	}
	return false
}

func (s *sieve) release(words *strings.Builder) {
	switch s.within {
	case "":
		words.WriteString(s.held)
	case asides[0]:
		s.thought.WriteString(s.held)
	}
	s.held = ""
}
