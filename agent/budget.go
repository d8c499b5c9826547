package agent

import (
	"math"
	"time"
	"unicode/utf8"

	"porthole/agent/model"
	"porthole/stream"
)

const (
	// replyRoom is the number of tokens that a budget keeps free for each reply still to come.
	replyRoom = 600
	// shortestAnswer is the least room, in tokens, in which asking for an answer is worth its cost.
	shortestAnswer = 100
	// longestReply is a cap that providers take. A budget with more room than this needs no larger one.
	longestReply = 16_384
	// pictureTokens is above what providers count for a screenshot of the default size.
	pictureTokens = 1500
)

// answerTime is the part of the time limit that is kept back for the last turn.
func (l Limits) answerTime() time.Duration { return min(3*time.Minute, l.Time/4) }

// charge is the price of so many tool calls, with or without a result.
func (p Prices) charge(toolCalls int, result bool) float64 {
	const precision = 1e9 // so that three calls at 0.1 cost 0.3
	total := float64(toolCalls) * p.ToolCall
	if result {
		total += p.Result
	}
	return math.Round(total*precision) / precision
}

// allowCall reports whether one more tool call fits, with enough kept back to pay for the result.
func (l Limits) allowCall(made int) bool {
	return (l.ToolCalls == 0 || made < l.ToolCalls) && (l.Charge == 0 || l.Prices.charge(made+1, true) <= l.Charge)
}

// tokenMeter keeps a run inside its token budget, by judging each request's cost before it is sent.
type tokenMeter struct {
	budget int // zero means none
	spent  int
	// The last request's size, as estimated and as the provider counted it.
	estimated, counted int
}

// predict corrects an estimate of a request's size by how the provider counted the one before.
func (m *tokenMeter) predict(estimate int) int {
	if m.counted == 0 {
		return estimate
	}
	scaled := estimate * m.counted / m.estimated
	return max(scaled, m.counted+estimate-m.estimated)
}

// record counts a call. Where the provider reports no usage, estimates are spent in its place.
func (m *tokenMeter) record(estimate int, reply model.Reply) {
	if reply.Usage == (stream.Usage{}) {
		m.spent += m.predict(estimate) + messageTokens(reply.Message)
		return
	}
	m.spent += reply.Usage.Total()
	m.estimated, m.counted = estimate, reply.Usage.PromptTokens
}

// replyCap returns the most tokens that a reply to a request of this size may have, zero for no cap,
// and whether that is enough to be worth asking. A working turn leaves room for a last one.
func (m *tokenMeter) replyCap(estimate int, last bool) (tokens int, ok bool) {
	if m.budget == 0 {
		return 0, true
	}
	prompt := m.predict(estimate)
	room := m.budget - m.spent - prompt
	if last {
		return min(room, longestReply), room >= shortestAnswer
	}
	room = (room - prompt - replyRoom) / 2 // the reply is paid for again as a part of the next prompt
	return min(room, longestReply), room >= replyRoom
}

// textTokens estimates from above: outlines run to about three ASCII bytes a token, other scripts to one character.
func textTokens(s string) int {
	ascii, other := 0, 0
	for _, r := range s {
		if r < utf8.RuneSelf {
			ascii++
		} else {
			other++
		}
	}
	return (ascii+2)/3 + other
}

func messageTokens(message model.Message) int {
	const framing = 12
	tokens := framing + textTokens(message.Text) + len(message.Images)*pictureTokens
	for _, call := range message.Calls {
		tokens += framing + textTokens(call.Name) + textTokens(call.Arguments)
	}
	if message.Reasoning != nil {
		tokens += max(textTokens(message.Reasoning.Text), len(message.Reasoning.Opaque)/4)
	}
	return tokens
}

// fixedTokens estimates what every request costs before its messages.
func fixedTokens(offered []model.Tool) int {
	const framing = 12
	tokens := textTokens(systemPrompt)
	for _, tool := range offered {
		tokens += framing + textTokens(tool.Name) + textTokens(tool.Description) + textTokens(string(tool.Schema))
	}
	return tokens
}
