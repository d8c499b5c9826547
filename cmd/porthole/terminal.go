package main

import (
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// A style is the parameter of an ANSI rendition.
type style string

const (
	plain  style = "0"
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// on returns text in this style if file shows styles. Text from pages and models cannot command the terminal through it.
func (s style) on(file *os.File, text string) string {
	text = printable(text)
	if s == plain || text == "" || os.Getenv("NO_COLOR") != "" || !isTerminal(file) {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// printable leaves out control characters other than line breaks and tabs.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if (unicode.IsControl(r) && r != '\n' && r != '\t') || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, text)
}

// wrap breaks text at spaces, into lines that fit beside an indent on file's terminal. Other files get it in one piece.
func wrap(file *os.File, text string, indent int) string {
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil || width <= indent {
		return text
	}
	var wrapped strings.Builder
	used := 0
	for word := range strings.FieldsSeq(text) {
		size := len([]rune(word))
		switch {
		case used > 0 && indent+used+1+size >= width:
			wrapped.WriteString("\n" + strings.Repeat(" ", indent))
			used = 0
		case used > 0:
			wrapped.WriteByte(' ')
			used++
		}
		wrapped.WriteString(word)
		used += size
	}
	return wrapped.String()
}
