package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"porthole/internal/text"
	"porthole/stream"
)

const (
	// margin is the width of the column that holds a step's number or a line's mark.
	margin    = 5
	frameTime = 100 * time.Millisecond
	eraseLine = "\r\x1b[K"
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// screen writes a run's steps to stderr. On a terminal its last line says what the run is doing now.
// Its methods may be called concurrently.
type screen struct {
	// lasting says that the service's links will still open later.
	lasting bool

	mu      sync.Mutex
	began   time.Time
	doing   string // empty when the last line is not in use
	since   time.Time
	redraw  *time.Timer
	acting  bool
	opened  []stream.Event // by the action under way, to be shown after it
	trouble string         // the last error, which several events may repeat
}

func (s *screen) show(event stream.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch event.Type {
	case stream.Start:
		s.began = event.Time
		s.line("", bold, event.Task)
		s.line("", dim, event.Model+" · run "+event.RunID)
		if s.lasting {
			s.line("", dim, event.DashboardURL)
		}
		s.print("")
		s.now("starting")
	case stream.Thoughts:
		s.trouble, s.acting = "", true
		s.line(fmt.Sprint(event.Step), plain, text.Clip(event.Thoughts, 2000))
		s.now("acting")
	case stream.Action:
		s.action(event.Call)
		s.pages(event.Result)
	case stream.URL:
		if s.opened = append(s.opened, event); !s.acting {
			s.pages("")
		}
	case stream.Error:
		if event.Fatal != nil && *event.Fatal {
			s.trouble = "" // it is said again, or the last word would be "trying again"
		}
		s.problem(event.Errors)
	case stream.Step:
		s.acting = false
		s.pages("")
		s.now("thinking")
	case stream.StatusChanged:
		s.status(event)
	case stream.Done:
		s.now("")
		s.pages("")
		s.ending(event)
	}
}

func (s *screen) action(call *stream.Call) {
	switch {
	case !call.OK:
		s.problem(strings.TrimPrefix(call.Result, "Error: "))
	case call.Tool != "finish":
		said, _, _ := strings.Cut(strings.TrimSpace(call.Result), "\n")
		s.line("✓", dim, text.Clip(cmp.Or(said, call.Tool), 200))
	}
}

// pages shows those that were opened, without an address that has just been said.
func (s *screen) pages(said string) {
	for _, page := range s.opened {
		address := text.Clip(page.URL, 200)
		if page.Title != "" && strings.Contains(said, page.URL) {
			address = ""
		}
		s.line("→", cyan, text.Clip(page.Title, 100)+" "+address)
	}
	s.opened = nil
}

func (s *screen) problem(message string) {
	// A failed call and its error event may each add words of their own.
	if s.trouble == "" || (!strings.Contains(message, s.trouble) && !strings.Contains(s.trouble, message)) {
		s.line("✗", red, text.Clip(message, 2000))
	}
	s.trouble = strings.TrimSuffix(message, "…")
}

func (s *screen) status(event stream.Event) {
	question := event.Question
	if question == nil {
		if event.Status != stream.Running {
			s.line("…", yellow, "The run is "+string(event.Status)+".")
		}
		s.now(string(event.Status))
		return
	}
	s.now("") // the line is the person's, to type on
	s.line("?", yellow, question.Text)
	if question.Action != nil {
		for _, field := range question.Action.Form {
			s.line("", plain, field.Name+": "+text.Clip(field.Value, 200))
		}
	}
	if question.Kind == stream.Approval {
		s.line("", yellow, "Allow it? (yes or no)")
	}
}

func (s *screen) ending(done stream.Event) {
	if done.Errors != "" {
		s.problem(done.Errors)
	}
	mark, colour, verdict := "✓", green, "Succeeded"
	switch {
	case done.Success:
	case done.StoppedBecause == stream.StopAnswered:
		mark, colour, verdict = "✗", red, "Did not succeed"
	default:
		mark, colour, verdict = "✗", red, fmt.Sprintf("Stopped (%s)", done.StoppedBecause)
	}
	s.print("")
	if write := done.UnconfirmedAction; write != nil {
		s.line("!", yellow, fmt.Sprintf("This was begun and may have happened: %s, on %s", write.Description, write.Host))
	}
	s.line(mark, colour, fmt.Sprintf("%s after %s, %.1f s and %s.", verdict, text.Count(done.Steps, "step", "steps"),
		done.Time.Sub(s.began).Seconds(), text.Count(cmp.Or(done.Usage, &stream.Usage{}).Total(), "token", "tokens")))
	s.print("")
}

// answer writes what the run found to stdout: its output if a schema asked for one, and else its words.
func (s *screen) answer(done stream.Event) error {
	answer := cmp.Or(string(done.Output), done.FinalResult)
	if answer == "" {
		return nil
	}
	if isTerminal(os.Stdout) {
		if done.Output == nil {
			answer = wrap(os.Stdout, answer, 0)
		}
		answer = bold.on(os.Stdout, answer) + "\n\n"
	} else if !strings.HasSuffix(answer, "\n") {
		answer += "\n"
	}
	_, err := fmt.Print(answer)
	return err
}

func (s *screen) saved(dir string, artifacts []stream.Artifact) {
	what := text.Count(len(artifacts), "file", "files")
	if slices.ContainsFunc(artifacts, func(a stream.Artifact) bool { return a.Name == "RECORDING" }) {
		what += ", the video among them,"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.print(wrap(os.Stderr, printable("Saved "+what+" in "+dir), 0))
}

// note says something that is no event of the run.
func (s *screen) note(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.line("!", yellow, message)
}

// close gives the last line back.
func (s *screen) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now("")
}

// The methods below need the lock.

func (s *screen) line(mark string, colour style, message string) {
	markColour := colour
	if colour == plain {
		markColour = bold
	}
	s.print(markColour.on(os.Stderr, fmt.Sprintf("%*s  ", margin-2, mark)) + colour.on(os.Stderr, wrap(os.Stderr, text.Line(message), margin)))
}

func (s *screen) print(line string) {
	if s.doing != "" {
		line = eraseLine + line
	}
	fmt.Fprintln(os.Stderr, line)
}

// now says on the last line of a terminal what the run is doing.
func (s *screen) now(doing string) {
	if !isTerminal(os.Stderr) {
		return
	}
	if s.doing != "" {
		s.redraw.Stop()
		fmt.Fprint(os.Stderr, eraseLine)
	}
	if s.doing, s.since = doing, time.Now(); doing != "" {
		s.redraw = time.AfterFunc(frameTime, s.spin)
	}
}

func (s *screen) spin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.doing == "" {
		return
	}
	waited := time.Since(s.since)
	frame := spinner[int(waited/frameTime)%len(spinner)]
	fmt.Fprint(os.Stderr, eraseLine, dim.on(os.Stderr, fmt.Sprintf("  %c  %s %.0f s", frame, s.doing, waited.Seconds())))
	s.redraw.Reset(frameTime)
}
