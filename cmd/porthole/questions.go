package main

import (
	"bufio"
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"porthole/operator/runs"
	"porthole/stream"
)

// answerQuestions returns a function to give each event of a run. It replies to each question with the next line of stdin.
func (f *follower) answerQuestions(ctx context.Context, id string) func(stream.Event) {
	lines := sync.OnceValue(readLines) // a run that asks nothing leaves stdin to others
	withdraw := func() {}
	return func(event stream.Event) {
		if event.Type != stream.StatusChanged && event.Type != stream.Done {
			return
		}
		withdraw() // it has expired, or somebody else has answered
		if event.Question == nil {
			return
		}
		var open context.Context
		open, withdraw = context.WithCancel(ctx)
		lines, question := lines(), *event.Question
		if isTerminal(os.Stdin) {
			discardTypedAhead(lines)
		}
		go func() {
			select {
			case <-open.Done():
			case line, more := <-lines:
				if !more {
					f.screen.note("There is no more input, so the run waits for a reply from elsewhere.")
				} else if _, err := f.service.Reply(ctx, id, replyTo(question, line)); err != nil {
					f.screen.note("The reply was not taken: " + err.Error())
				}
			}
		}()
	}
}

func replyTo(question stream.Question, line string) runs.Reply {
	if question.Kind == stream.Approval {
		return runs.Reply{QuestionID: question.ID, Approve: new(slices.Contains([]string{"y", "yes"}, strings.ToLower(line)))}
	}
	return runs.Reply{QuestionID: question.ID, Text: line}
}

// readLines sends the lines of stdin that are not blank.
func readLines() <-chan string {
	lines := make(chan string, 64)
	go func() {
		defer close(lines)
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			if line := strings.TrimSpace(input.Text()); line != "" {
				lines <- line
			}
		}
	}()
	return lines
}

// discardTypedAhead keeps a yes that came too late for one question from answering the next.
func discardTypedAhead(lines <-chan string) {
	for range len(lines) {
		select {
		case <-lines:
		default:
		}
	}
}
