package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Help follows the summary in --help.
func (*completionCommand) Help() string {
	return `Add its output to the shell's start-up file:

    porthole completion bash >> ~/.bashrc`
}

// Run prints a line that has the shell ask this program, so completions never go out of date.
func (c *completionCommand) Run() error {
	const bash = "complete -o default -C porthole porthole"
	_, err := fmt.Println(map[string]string{
		"bash": bash,
		"zsh":  "autoload -U compinit bashcompinit; (( $+functions[compdef] )) || compinit; bashcompinit; " + bash,
		"fish": `complete -c porthole -a '(COMP_LINE=(commandline -cp) porthole)'`,
	}[c.Shell])
	return err
}

// completed prints the words that could come next, if a shell is asking for them.
func completed(grammar *kong.Application) bool {
	line, asking := os.LookupEnv("COMP_LINE")
	if !asking {
		return false
	}
	if cursor, err := strconv.Atoi(os.Getenv("COMP_POINT")); err == nil && cursor >= 0 {
		line = string([]rune(line)[:min(cursor, len([]rune(line)))])
	}
	begun := line[strings.LastIndexByte(line, ' ')+1:]
	for _, word := range candidates(grammar, strings.Fields(strings.TrimSuffix(line, begun)), strings.HasPrefix(begun, "-")) {
		if strings.HasPrefix(word, begun) {
			fmt.Println(word)
		}
	}
	return true
}

// choices matches the placeholder of a flag that takes one of a few words.
var choices = regexp.MustCompile(`^[a-z]+(\|[a-z]+)+$`)

func candidates(grammar *kong.Application, before []string, wantFlag bool) (words []string) {
	node := grammar.Node
	for _, command := range grammar.Children {
		if len(before) > 1 && before[1] == command.Name {
			node = command
		}
	}
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		if wantFlag {
			words = append(words, "--"+flag.Name)
		} else if slices.Index(before, "--"+flag.Name) == len(before)-1 && choices.MatchString(flag.PlaceHolder) {
			return strings.Split(flag.PlaceHolder, "|")
		}
	}
	if wantFlag {
		return words
	}
	for _, command := range node.Children {
		words = append(words, command.Name)
	}
	for _, argument := range node.Positional {
		if argument.Enum != "" {
			words = append(words, argument.EnumSlice()...)
		}
	}
	return words
}
