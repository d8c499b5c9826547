package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"porthole/stream"
)

// chatChunk is a piece of a streamed reply, or a whole one, with every vendor's additions.
type chatChunk struct {
	Error   json.RawMessage
	Usage   *chatUsage
	Groq    struct{ Usage *chatUsage } `json:"x_groq"`
	Choices []struct {
		Delta, Message *chatDelta
		FinishReason   string `json:"finish_reason"`
		Usage          *chatUsage
	}
}

type chatDelta struct {
	Content          json.RawMessage // text, or Mistral's list of parts
	Refusal          string
	Reasoning        string
	ReasoningContent string   `json:"reasoning_content"`
	ReasoningDetails []object `json:"reasoning_details"`
	ToolCalls        []struct {
		Index    *int
		ID       string
		Function struct {
			Name      string
			Arguments json.RawMessage // text, or from some servers the object itself
		}
		ExtraContent json.RawMessage `json:"extra_content"`
	} `json:"tool_calls"`
}

type chatUsage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	DeepSeekCached int `json:"prompt_cache_hit_tokens"`
	MoonshotCached int `json:"cached_tokens"`
	MistralCached  int `json:"num_cached_tokens"`
}

func (u *chatUsage) common() stream.Usage {
	return stream.Usage{
		PromptTokens:       u.Prompt,
		CompletionTokens:   max(u.Completion, u.Total-u.Prompt), // xAI counts reasoning in the total alone
		CachedPromptTokens: cmp.Or(u.Details.Cached, u.DeepSeekCached, u.MoonshotCached, u.MistralCached),
	}
}

// chatAssembly puts a reply together from its chunks.
type chatAssembly struct {
	onText func(string)

	text      strings.Builder
	sieve     sieve
	refused   bool
	reasoning map[string]*strings.Builder // by the field that it came in
	details   []object
	calls     []*chatCall
	finish    string
	usage     stream.Usage
}

type chatCall struct {
	index     *int
	id, name  string
	arguments strings.Builder
	extra     json.RawMessage
}

// thinkingParts stands for Mistral's place for reasoning, a part of the content.
const thinkingParts = "content"

func (a *chatAssembly) add(data []byte) error {
	var chunk chatChunk
	err := json.Unmarshal(data, &chunk)
	// A member of an odd type, such as a count written 12.0, is left out and the rest is read.
	if _, odd := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !odd {
		return fmt.Errorf("the reply is not a chat completion: %w", err)
	}
	usage := cmp.Or(chunk.Usage, chunk.Groq.Usage)
	if len(chunk.Choices) > 0 {
		choice := chunk.Choices[0]
		usage, a.finish = cmp.Or(usage, choice.Usage), cmp.Or(choice.FinishReason, a.finish)
		if delta := cmp.Or(choice.Delta, choice.Message); delta != nil {
			a.addContent(delta)
			a.addReasoning(delta)
			a.addCalls(delta, choice.Delta == nil)
		}
		if choice.Delta == nil && choice.Message != nil {
			a.finish = cmp.Or(a.finish, "stop")
		}
	}
	if usage != nil {
		a.usage = usage.common()
	}
	if present(chunk.Error) {
		return streamFailure(chunk.Error)
	}
	return nil
}

func present(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

func (a *chatAssembly) addContent(delta *chatDelta) {
	var words string
	var parts []struct {
		Text     string
		Thinking []struct{ Text string }
	}
	if json.Unmarshal(delta.Content, &words) != nil && json.Unmarshal(delta.Content, &parts) == nil {
		for _, part := range parts {
			words += part.Text
			for _, thought := range part.Thinking {
				a.think(thinkingParts, thought.Text)
			}
		}
	}
	a.say(a.sieve.next(words) + delta.Refusal)
	a.refused = a.refused || delta.Refusal != ""
}

func (a *chatAssembly) say(words string) {
	if words != "" {
		a.text.WriteString(words)
		a.onText(words)
	}
}

func (a *chatAssembly) think(field, piece string) {
	if a.reasoning == nil {
		a.reasoning = map[string]*strings.Builder{}
	}
	if a.reasoning[field] == nil {
		a.reasoning[field] = &strings.Builder{}
	}
	a.reasoning[field].WriteString(piece)
}

func (a *chatAssembly) addReasoning(delta *chatDelta) {
	if delta.ReasoningContent != "" {
		a.think("reasoning_content", delta.ReasoningContent)
	}
	if delta.Reasoning != "" {
		a.think("reasoning", delta.Reasoning)
	}
	for _, detail := range delta.ReasoningDetails {
		last := len(a.details) - 1
		if last < 0 || detail["type"] != "reasoning.text" || a.details[last]["type"] != "reasoning.text" {
			a.details = append(a.details, detail)
			continue
		}
		// OpenRouter sends one text in fragments, and its signature with the last.
		for name, value := range detail {
			before, _ := a.details[last][name].(string)
			if piece, _ := value.(string); name == "text" {
				a.details[last][name] = before + piece
			} else if value != nil && value != "" {
				a.details[last][name] = value
			}
		}
	}
}

// addCalls matches each piece to its call by id, else by index, else as the latest. Vendors reuse or omit either.
func (a *chatAssembly) addCalls(delta *chatDelta, whole bool) {
	for _, piece := range delta.ToolCalls {
		var call *chatCall
		for _, known := range slices.Backward(a.calls) {
			sameIndex := piece.Index == nil || known.index != nil && *known.index == *piece.Index
			if piece.ID != "" && piece.ID == known.id || (piece.ID == "" || known.id == "") && sameIndex {
				call = known
				break
			}
		}
		namesAnother := call != nil && piece.Function.Name != "" && call.name != "" && json.Valid([]byte(call.arguments.String())) &&
			(piece.ID == "" || piece.Index != nil && call.index != nil && *piece.Index != *call.index)
		if call == nil || whole || namesAnother {
			call = &chatCall{index: piece.Index}
			a.calls = append(a.calls, call)
		}
		call.id, call.name = cmp.Or(call.id, piece.ID), cmp.Or(call.name, piece.Function.Name)
		var arguments string
		if json.Unmarshal(piece.Function.Arguments, &arguments) != nil {
			arguments = string(piece.Function.Arguments)
		}
		call.arguments.WriteString(arguments)
		if present(piece.ExtraContent) {
			call.extra = piece.ExtraContent
		}
	}
}

// reply returns what has been put together. err is how the stream ended.
func (a *chatAssembly) reply(err error) (Reply, error) {
	members, extras := object{}, map[int]json.RawMessage{}
	a.say(a.sieve.rest())
	message, thought := Message{Text: a.text.String()}, a.sieve.thought.String()
	if a.refused {
		a.finish = "refusal"
	}
	for field, builder := range a.reasoning {
		thought = builder.String()
		members[field] = thought
		if field == thinkingParts {
			parts := []object{{"type": "thinking", "thinking": []object{{"type": "text", "text": thought}}}}
			if message.Text != "" {
				parts = append(parts, object{"type": "text", "text": message.Text})
			}
			members[field] = parts
		}
	}
	if a.details != nil {
		members["reasoning_details"] = a.details
	}
	for i, call := range a.calls {
		message.Calls = append(message.Calls, Call{ID: call.id, Name: call.name, Arguments: call.arguments.String()})
		if call.extra != nil {
			extras[i] = call.extra
		}
	}
	if thought != "" || len(members)+len(extras) > 0 {
		opaque, _ := json.Marshal(chatReasoning{members, extras}) // all of it came from JSON
		message.Reasoning = &Reasoning{Text: thought, Opaque: opaque}
	}
	return Reply{Message: message, Usage: a.usage}, cmp.Or(err, finishError(a.finish))
}
