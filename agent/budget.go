package agent

import (
	"cmp"
	"errors"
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
	// pictureTokens is above what providers count for a screenshot of the default size.
	pictureTokens = 1500
)

// errNoRoom says that the token budget cannot pay for a turn.
var errNoRoom = errors.New("the token budget has no room for this turn")

// answerTime is the part of the time limit that is kept back for the last turn.
func (l Limits) answerTime() time.Duration { return min(3*time.Minute, l.Time/4) }

// patience is how long a model may be silent: so long that it can think, and so short that it can be tried again.
func (l Limits) patience() time.Duration {
	const least = 10 * time.Second
	return min(max(cmp.Or(l.Time/3, model.MostPatience), least), model.MostPatience)
}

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

// within is the reverse of predict: the largest estimate that the provider will count as no more than tokens.
func (m *tokenMeter) within(tokens int) int {
	if m.counted == 0 {
		return tokens
	}
	return min(tokens*m.estimated/m.counted, tokens-m.counted+m.estimated)
}

// record counts what the provider reported for a request of the estimated size.
func (m *tokenMeter) record(estimate int, usage stream.Usage) {
	m.spent += usage.Total()
	if usage.PromptTokens > 0 {
		m.estimated, m.counted = estimate, usage.PromptTokens
	}
}

// replyCap returns the tokens that the budget has for a reply to a request of this size, zero if there is no
// budget, or errNoRoom if they are too few to be worth asking. A working turn leaves room for a last one.
func (m *tokenMeter) replyCap(estimate int, last bool) (int, error) {
	if m.budget == 0 {
		return 0, nil
	}
	prompt := m.predict(estimate)
	prompt += prompt / 16 // for error in the prediction
	room, least := m.budget-m.spent-prompt, shortestAnswer
	if !last {
		room, least = (room-prompt-replyRoom)/2, replyRoom // the reply is paid for again as a part of the next prompt
	}
	if room < least {
		return 0, errNoRoom
	}
	return room, nil
}

// textTokens estimates from above: outlines run to about three ASCII bytes a token, digits and other scripts to one character.
func textTokens(s string) int {
	ascii, other := 0, 0
	for _, r := range s {
		if r < utf8.RuneSelf && (r < '0' || r > '9') {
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
