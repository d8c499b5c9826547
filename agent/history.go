package agent

import (
	"porthole/agent/model"
)

// History is a conversation. It only grows, so that providers' caches hit and signed reasoning stays
// valid, until it outgrows its room and is shrunk to one message.
type History struct {
	messages []model.Message
	tokens   int // estimated
	pictures int
	traced   int  // how many of the messages the trace has
	shrunk   bool // since the trace last looked

	// What a shrunk history is made from.
	briefs  []string // tasks, guidance and people's answers
	notes   []string // the model's own words
	writes  []string // what it did to sites
	calls   []string // all that it did
	results []string // of the latest turn, less the view
}

func (h *History) add(message model.Message) {
	h.messages = append(h.messages, message)
	h.tokens += messageTokens(message)
	h.pictures += len(message.Images)
}

func (h *History) tell(words string) { h.add(model.Message{Role: model.User, Text: words}) }

// unseen returns the messages to the model that the trace lacks, and whether they replace all before them.
func (h *History) unseen() (shown []Shown, shrunk bool) {
	for _, message := range h.messages[h.traced:] {
		if message.Role != model.Assistant {
			shown = append(shown, Shown{Role: message.Role, Text: message.Text, Pictures: len(message.Images)})
		}
	}
	shrunk, h.shrunk, h.traced = h.shrunk, false, len(h.messages)
	return shown, shrunk
}
