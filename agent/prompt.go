package agent

import (
	_ "embed"
	"fmt"
	"strings"
	"time"

	"porthole/stream"
)

// systemPrompt is the same for every run, so that providers can cache it.
//
//go:embed prompt.md
var systemPrompt string

// brief returns the task as the model reads it.
func brief(task Task, secrets []string, now time.Time) string {
	var parts []string
	if task.Restrictions != "" {
		parts = append(parts, tagged("restrictions", task.Restrictions))
	}
	parts = append(parts, tagged("task", task.Prompt), "Today is "+now.Format("Monday, 2 January 2006")+".")
	if len(secrets) > 0 {
		parts = append(parts, "You hold secrets that you cannot see. To enter one, type its placeholder as it stands: {{"+
			strings.Join(secrets, "}}, {{")+"}}.")
	}
	if len(task.Files) > 0 {
		parts = append(parts, fmt.Sprintf("Files that you can upload with browser-attach: %q.", task.Files))
	}
	if task.Output != nil {
		parts = append(parts, task.Output.instruction())
	}
	return strings.Join(parts, "\n")
}

func tagged(tag, body string) string { return "<" + tag + ">\n" + body + "\n</" + tag + ">" }

var limitReasons = map[stream.Stop]string{
	stream.StopMaxSteps: "the steps are used up",
	stream.StopBudget:   "the budget is used up",
	stream.StopTime:     "the time is up",
	stream.StopStuck:    "the same step keeps getting nowhere",
}

// lastTurnNotice is the only text of ours that holds the words "last turn". Callers rely on that.
func lastTurnNotice(limit stream.Stop) string {
	return "This is your last turn, because " + limitReasons[limit] + ". No browser tool will run. " +
		"Call finish now, saying what you found and what you did not."
}

// What the model is told when a turn did not go as it asked.
const (
	noPageNotice      = "No page is open yet."
	touchedNotice     = "A person has used the browser. This is the page now."
	emptyNotice       = "Your reply was empty. Call a tool, or finish with your answer."
	writtenCallNotice = "You wrote a tool call as text, so it did not run. Make it as a real tool call."
	repeatNotice      = "Warning: you keep doing the same thing and the page has not changed. Try another way, or finish and say what is in the way."
	replayedNotice    = "These steps were taken for you from a saved routine, today. They are done: do not repeat them."
	handOverNotice    = "This is the page now. Go on from here, or finish if the task is done."
	noAnswerNotice    = "Nobody answered in time. Take that as no, and go on if you can."

	skippedForFailure = "Skipped: an earlier call of this turn failed."
	skippedForMove    = "Skipped: an earlier call of this turn opened another page. Look at it first."
	skippedForPerson  = "Skipped: a person stepped in. Read what follows first."
	skippedForLimit   = "Skipped: the run has reached a limit."
	skippedForFinish  = "Skipped: the task was already finished."
)
