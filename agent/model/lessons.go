package model

import (
	"maps"
	"regexp"
	"sync"
)

// habit is a change to the usual request, made for an endpoint that has refused the usual one.
type habit string

const (
	noTemperature   habit = "temperature"
	noStreamOptions habit = "stream_options"
	noCacheMark     habit = "cache_control"
	otherCapName    habit = "the other name for the output cap"
	shortCap        habit = "a lower output cap"
	noReasoning     habit = "reasoning is not sent back"
	fillReasoning   habit = "reasoning_content on every turn"
	bridgeTools     habit = "an assistant message between tool and user"
	typedSchemas    habit = "a type for every value of a schema"
	useResponses    habit = "the Responses API"
	noPictures      habit = "pictures"
	oddTemperature  habit = "a temperature that is out of range"
	noThinking      habit = "thinking blocks are left out"
)

type habits map[habit]bool

func (h habits) sendsTemperature() bool { return !h[noTemperature] && !h[oddTemperature] }

// adopt takes up the first new habit that would avoid a refusal, and reports whether there was one.
func (h habits) adopt(refusal string, hasPictures bool) bool {
	for _, known := range refusals {
		if !h[known.habit] && (hasPictures || known.habit != noPictures) && known.says.MatchString(refusal) {
			h[known.habit] = true
			return true
		}
	}
	return false
}

// ownHabits may be the fault of one conversation, so they must not change other callers' runs.
var ownHabits = []habit{noPictures, noThinking, oddTemperature}

// refusals maps what an endpoint says to the habit that avoids it. The first match that is new is tried.
var refusals = []struct {
	says  *regexp.Regexp
	habit habit
}{
	{regexp.MustCompile(`(?i)function tools with reasoning_effort|v1/responses|responses api`), useResponses},
	{regexp.MustCompile(`function_?[dD]eclarations\[\d+\]\.parameters`), typedSchemas},
	{regexp.MustCompile(`(?i)different conversation|invalid .?signature.? in .?thinking`), noThinking},
	{regexp.MustCompile(`(?i)temperature.*(range|between|(less|greater) than|at most|maximum)|range of temperature`), oddTemperature},
	{regexp.MustCompile(`(?i)temperature`), noTemperature},
	{regexp.MustCompile(`(?i)stream_options|include_usage`), noStreamOptions},
	{regexp.MustCompile(`(?i)cache_control`), noCacheMark},
	{regexp.MustCompile(`(?i)max_(completion_|output_)?tokens.*(too large|range|at most|less than|maximum|exceed| > )`), shortCap},
	{regexp.MustCompile(`(?i)max_(completion_)?tokens`), otherCapName},
	{regexp.MustCompile(`(?i)reasoning_content.*(passed back|missing)`), fillReasoning},
	{regexp.MustCompile(`(?i)reasoning(_content|_details)?\b.*(unsupported|not (supported|permitted|allowed)|unknown)|(unknown|unsupported|unrecognized|extra_forbidden).*reasoning`), noReasoning},
	{regexp.MustCompile(`(?i)message_order|role .user. after role .tool.`), bridgeTools},
	{regexp.MustCompile(`(?i)image|vision|multi-?modal|content.* must be a string`), noPictures},
}

// lessons remembers each endpoint's habits for the life of the process.
type lessons struct {
	mu    sync.Mutex
	known map[lessonKey]habits
}

type lessonKey struct{ url, model string }

// mostLessons bounds what callers can make the process remember. A lesson that is forgotten costs one request.
const mostLessons = 4096

func (l *lessons) recall(e endpoint) habits {
	l.mu.Lock()
	defer l.mu.Unlock()
	recalled := habits{}
	maps.Copy(recalled, l.known[lessonKey{e.URL, e.model}])
	return recalled
}

// keep remembers the habits with which a call succeeded.
func (l *lessons) keep(e endpoint, learnt habits) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.known == nil || len(l.known) >= mostLessons {
		l.known = map[lessonKey]habits{}
	}
	l.known[lessonKey{e.URL, e.model}] = learnt
}
