package main

import (
	"os"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"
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

// wrap breaks text into lines that fit beside an indent on file's terminal. Other files get it as it is.
func wrap(file *os.File, text string, indent int) string {
	columns, _, err := term.GetSize(int(file.Fd()))
	if err != nil || columns <= indent {
		return text
	}
	return strings.ReplaceAll(fold(text, columns-indent-1), "\n", "\n"+strings.Repeat(" ", indent))
}

// piece matches what is kept on one line, with the space before it. Chinese and Japanese break after any character.
var piece = regexp.MustCompile(`\n|[^\S\n]*(?:[\p{Han}\p{Hiragana}\p{Katakana}]\pP*|[^\s\p{Han}\p{Hiragana}\p{Katakana}]+)`)

// fold breaks the lines that are longer than columns. A longer word stays whole, so that an address can be copied.
func fold(text string, columns int) string {
	used := 0
	return piece.ReplaceAllStringFunc(text, func(next string) string {
		if next == "\n" {
			used = 0
			return next
		}
		if used > 0 && used+cells(next) > columns {
			next = strings.TrimSpace(next)
			used = cells(next)
			return "\n" + next
		}
		used += cells(next)
		return next
	})
}

// cells is how many columns of a terminal text takes.
func cells(text string) (n int) {
	for _, r := range text {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}
