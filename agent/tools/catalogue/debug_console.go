package catalogue

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"

	"porthole/agent/tools"
	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

// logged is a console message or an uncaught error.
type logged struct {
	tab                      int
	kind, text, place, stack string
	// A rejection that is handled late is withdrawn by its session and id.
	session *devtools.Session
	id      int64
}

type (
	consoleLog   struct{ journal[logged] }
	exceptionLog struct{ journal[logged] }
)

// logQuery holds the arguments that the console and the exceptions share.
type logQuery struct {
	Action  string `json:"action,omitzero" enum:"list,get,clear" default:"list"`
	ID      int    `json:"id,omitzero" alias:"index" jsonschema:"for get: one entry"`
	Pattern string `json:"pattern,omitzero" alias:"filter,text,search" max:"1000" jsonschema:"part of the text, a glob or a regular expression"`
	pagingArgs
}

type consoleArgs struct {
	logQuery
	Type []string `json:"type,omitzero" alias:"types,level,levels" enum:"log,debug,info,warning|warn,error,all"`
}

func readConsole(ctx context.Context, c *tools.Call, a consoleArgs) (tools.Result, error) {
	_, log, err := tools.BrowserState[consoleLog](ctx, c)
	if err != nil {
		return tools.Result{}, err
	}
	return a.answer(c, &log.journal, "console message", func(kind string) bool {
		return len(a.Type) == 0 || slices.ContainsFunc(a.Type, func(wanted string) bool { return wanted == "all" || wanted == kind })
	})
}

func readExceptions(ctx context.Context, c *tools.Call, a logQuery) (tools.Result, error) {
	_, log, err := tools.BrowserState[exceptionLog](ctx, c)
	if err != nil {
		return tools.Result{}, err
	}
	return a.answer(c, &log.journal, "uncaught error", func(string) bool { return true })
}

func (q logQuery) answer(c *tools.Call, log *journal[logged], noun string, wanted func(kind string) bool) (tools.Result, error) {
	pattern := textPattern(q.Pattern)
	r := reading[logged]{
		one: noun, many: noun + "s",
		matches: func(m logged) bool { return wanted(m.kind) && pattern.MatchString(c.Secrets.Redact(m.text)) },
		show: func(m logged) string {
			body, stack := c.Line(m.text, longestListed), ""
			if q.Action == "get" {
				body, stack = m.text, m.stack
			}
			return fmt.Sprintf("[%s] %s (%s)%s", m.kind, body, strings.TrimSuffix(fmt.Sprintf("tab %d, %s", m.tab, m.place), ", "), stack)
		},
	}
	switch {
	case q.Action == "clear":
		return log.clear(r), nil
	case q.ID == 0:
		return log.list(r, q.pagingArgs), nil
	}
	q.Action = "get"
	found, err := log.find(r, q.ID)
	if err != nil {
		return tools.Result{}, err
	}
	return tools.Result{Text: fmt.Sprintf("The %s #%d:", noun, q.ID), Content: r.show(found.value)}, nil
}

func collectConsole(s *tools.Session, browser *sandbox.Browser) sandbox.SetUp {
	log := tools.State[consoleLog](s, browser)
	return func(target sandbox.Target) []*devtools.Reply {
		target.Session.Listen(func(event devtools.Event) {
			if called, ok := devtools.As(event, runtime.ConsoleAPICalled); ok && !slices.Contains(wordless, string(called.Type)) {
				recordLogged(s, &log.journal, target, logged{kind: levelOf(string(called.Type)), text: formatConsole(s, called.Args)}, called.StackTrace)
			} else if added, ok := devtools.As(event, cdplog.EntryAdded); ok && added.Entry.Source != "worker" { // a worker speaks for itself
				recordLogged(s, &log.journal, target, logged{kind: levelOf(string(added.Entry.Level)), text: added.Entry.Text, place: added.Entry.URL}, added.Entry.StackTrace)
			}
		})
		hearWorker(target)
		target.Session.Send(cdplog.CommandEnable, nil)
		return nil
	}
}

func collectExceptions(s *tools.Session, browser *sandbox.Browser) sandbox.SetUp {
	log := tools.State[exceptionLog](s, browser)
	return func(target sandbox.Target) []*devtools.Reply {
		target.Session.Listen(func(event devtools.Event) {
			if thrown, ok := devtools.As(event, runtime.ExceptionThrown); ok {
				details := thrown.ExceptionDetails
				recordLogged(s, &log.journal, target, logged{
					kind: "error", text: describeThrown(s, details), place: sourcePlace(details.URL, details.LineNumber, details.ColumnNumber),
					session: target.Session, id: details.ExceptionID,
				}, details.StackTrace)
			} else if revoked, ok := devtools.As(event, runtime.ExceptionRevoked); ok {
				log.Lock()
				defer log.Unlock()
				log.remove(func(m logged) bool { return m.session == target.Session && m.id == revoked.ExceptionID })
			}
		})
		hearWorker(target)
		return nil
	}
}

// hearWorker asks a worker for the events that pages always send.
func hearWorker(target sandbox.Target) {
	if target.Worker {
		target.Session.Send(runtime.CommandEnable, nil)
	}
}

func recordLogged(s *tools.Session, log *journal[logged], target sandbox.Target, m logged, stack *runtime.StackTrace) {
	const deepest = 12
	if stack != nil {
		for _, frame := range stack.CallFrames[:min(len(stack.CallFrames), deepest)] {
			place := sourcePlace(frame.URL, frame.LineNumber, frame.ColumnNumber)
			m.place = cmp.Or(m.place, place)
			m.stack += "\n    at " + s.Clip(strings.TrimSpace(cmp.Or(frame.FunctionName, "(anonymous)")+" "+place), longestListed)
		}
	}
	m.tab, m.text, m.place = target.Tab.Number(), s.Clip(m.text, longestEntry), s.Clip(m.place, longestListed)
	log.Lock()
	defer log.Unlock()
	log.add(target.Tab, m, len(m.text)+len(m.stack))
}

// sourcePlace counts lines and columns from 1, as editors do.
func sourcePlace(url string, line, column int64) string {
	if url == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d:%d", url, line+1, column+1)
}

// wordless are the console's calls that print nothing.
var wordless = []string{"clear", "endGroup", "profile", "profileEnd"}

func levelOf(kind string) string {
	switch kind {
	case "debug", "info", "warning", "error":
		return kind
	case "verbose":
		return "debug"
	case "assert":
		return "error"
	}
	return "log"
}
