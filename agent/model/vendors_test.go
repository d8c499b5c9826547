package model_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The doubles below write as each vendor does, and refuse what its documents say that it refuses.

type object = map[string]any

// play is a reply in no vendor's form.
type play struct {
	thought, text string
	calls         []string // each call's arguments
	end           string   // "length", "cut", "error", or "" for a whole reply
}

type vendor struct {
	model   string // with its prefix
	path    string
	refuses func(request object) string
	writes  func(w io.Writer, request object, p play)
}

const thought = "Let me see."

func send(w io.Writer, event string, data any) {
	if event != "" {
		fmt.Fprintf(w, "event: %s\n", event)
	}
	encoded, _ := json.Marshal(data)
	fmt.Fprintf(w, "data: %s\n\n", encoded)
}

func objects(list any) (all []object) {
	items, _ := list.([]any)
	for _, item := range items {
		all = append(all, item.(object))
	}
	return all
}

func asText(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func halves(s string) []string { return []string{s[:len(s)/2], s[len(s)/2:]} }

// dialect is how one vendor's chat completions differ from the plain ones.
type dialect struct {
	unknown []string                      // members of the request that it refuses
	thinks  func(piece string) object     // a delta of reasoning
	needs   func(assistant object) string // why a replayed message is refused
	usage   object
	// Gemini sends whole calls with no index, signs the first, and finishes with "stop".
	gemini bool
	// Mistral refuses a user message straight after a tool's.
	mistral bool
}

func chatVendor(model string, d dialect) vendor {
	refuses := func(request object) string {
		for _, name := range append(d.unknown, "tool_choice", "parallel_tool_calls", "store") {
			if _, sent := request[name]; sent {
				return fmt.Sprintf("Unsupported parameter: '%s' is not supported with this model.", name)
			}
		}
		unanswered, previous := 0, ""
		for _, message := range objects(request["messages"]) {
			role := message["role"].(string)
			_, plain := message["content"].(string)
			switch {
			case message["content"] == nil:
				return "missing field `content`"
			case role == "tool" && !plain:
				return "Image URLs are only allowed for messages with role 'user'"
			case role == "tool":
				unanswered--
			case unanswered != 0:
				return "An assistant message with 'tool_calls' must be followed by tool messages"
			case role == "user" && previous == "tool" && d.mistral:
				return "Unexpected role 'user' after role 'tool'"
			case message["tool_calls"] != nil:
				for _, call := range objects(message["tool_calls"]) {
					if unanswered++; !regexp.MustCompile(`^\w{9}$`).MatchString(call["id"].(string)) || call["type"] != "function" {
						return "Tool call id must be a-z, A-Z, 0-9, with a length of 9."
					}
					if !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(call["function"].(object)["name"].(string)) {
						return "Invalid 'function.name': string does not match pattern."
					}
				}
				if d.needs != nil && d.needs(message) != "" {
					return d.needs(message)
				}
			}
			previous = role
		}
		return ""
	}
	writes := func(w io.Writer, _ object, p play) {
		delta := func(delta object) { send(w, "", object{"choices": []object{{"delta": delta}}}) }
		fmt.Fprint(w, strings.Repeat(": keep-alive\n\n", 400))
		for _, piece := range halves(p.thought) {
			if d.thinks != nil && piece != "" {
				delta(d.thinks(piece))
			}
		}
		for _, piece := range halves(p.text) {
			delta(object{"content": piece})
		}
		for i, arguments := range p.calls {
			if call := (object{"function": object{"name": "look", "arguments": arguments}}); d.gemini {
				if i == 0 {
					call["extra_content"] = object{"google": object{"thought_signature": "c2ln"}}
				}
				delta(object{"tool_calls": []object{call}})
				continue
			}
			delta(object{"tool_calls": []object{{"index": i, "id": fmt.Sprint("call0000", i), "function": object{"name": "look"}}}})
			for _, piece := range halves(arguments) {
				delta(object{"tool_calls": []object{{"index": i, "id": "", "function": object{"arguments": piece}}}})
			}
		}
		switch p.end {
		case "cut":
		case "error":
			fmt.Fprint(w, ": processing\n\n")
			send(w, "", object{"error": object{"code": 502, "message": "Overloaded"}})
		default:
			send(w, "", object{"choices": []object{{"delta": object{}, "finish_reason": cmp.Or(p.end, "stop")}}})
			send(w, "", d.usage)
			fmt.Fprint(w, "data: [DONE]\n\n")
		}
	}
	return vendor{model, "/chat/completions", refuses, writes}
}

func usage(extra object) object {
	all := object{"prompt_tokens": 100, "completion_tokens": 20}
	maps.Copy(all, extra)
	return all
}

func unless(holds bool, refusal string) string {
	if holds {
		return ""
	}
	return refusal
}

var (
	cached     = object{"prompt_tokens_details": object{"cached_tokens": 60}}
	plainUsage = object{"choices": []object{}, "usage": usage(cached)}
)

var vendors = []vendor{
	chatVendor("openai/gpt-5", dialect{unknown: []string{"max_tokens", "temperature"}, usage: plainUsage}),
	chatVendor("deepseek/deepseek-flash", dialect{
		thinks: func(piece string) object { return object{"reasoning_content": piece, "content": nil} },
		needs: func(m object) string {
			return unless(m["reasoning_content"] == thought || m["reasoning_content"] == " ", "The `reasoning_content` in the thinking mode must be passed back to the API.")
		},
		usage: object{"usage": usage(object{"prompt_cache_hit_tokens": 60})},
	}),
	chatVendor("moonshotai/kimi", dialect{
		thinks: func(piece string) object { return object{"reasoning_content": piece} },
		needs:  func(m object) string { return unless(m["reasoning_content"] != nil, "reasoning_content is missing") },
		usage:  object{"choices": []object{{"delta": object{}, "usage": usage(object{"cached_tokens": 60})}}},
	}),
	chatVendor("groq/openai/gpt-oss", dialect{
		thinks: func(piece string) object { return object{"reasoning": piece} },
		needs: func(m object) string {
			return unless(m["reasoning_content"] == nil, "property 'reasoning_content' is unsupported")
		},
		usage: object{"x_groq": object{"usage": usage(cached)}},
	}),
	chatVendor("azure/my-deployment", dialect{unknown: []string{"max_tokens"}, usage: plainUsage}),
	chatVendor("interfaze/interfaze-beta", dialect{
		thinks: func(piece string) object {
			return object{"content": "<precontext>[]</precontext><think>" + piece + "</think>"}
		},
		usage: plainUsage,
	}),
	chatVendor("xai/grok", dialect{usage: object{"usage": usage(object{"completion_tokens": 5, "total_tokens": 120, "cached_tokens": 60})}}),
	chatVendor("google/gemini-3", dialect{
		gemini: true, usage: plainUsage,
		needs: func(m object) string {
			return unless(objects(m["tool_calls"])[0]["extra_content"] != nil, "Function call is missing a thought_signature")
		},
	}),
	chatVendor("mistral/magistral", dialect{
		mistral: true, unknown: []string{"max_completion_tokens", "stream_options"},
		thinks: func(piece string) object {
			return object{"content": []object{{"type": "thinking", "thinking": []object{{"type": "text", "text": piece}}}}}
		},
		usage: object{"usage": usage(object{"num_cached_tokens": 60})},
	}),
	chatVendor("openrouter/anthropic/claude", dialect{
		usage: plainUsage,
		thinks: func(piece string) object {
			detail := object{"type": "reasoning.text", "text": piece, "signature": unless(!strings.HasSuffix(piece, "."), "c2ln")}
			return object{"reasoning": piece, "reasoning_details": []object{detail}}
		},
		needs: func(m object) string {
			whole := `[{"signature":"c2ln","text":"` + thought + `","type":"reasoning.text"}]`
			return unless(m["reasoning_details"] == nil || asText(m["reasoning_details"]) == whole, "Invalid block")
		},
	}),
	{"openai/gpt-6-astra", "/responses", responsesRefuses, responsesWrites},
	{"anthropic/claude-opus", "/v1/messages", anthropicRefuses, anthropicWrites},
}

func responsesRefuses(request object) string {
	if request["temperature"] != nil {
		return "Unsupported parameter: 'temperature' is not supported with this model."
	}
	if request["store"] != false || objects(request["tools"])[0]["strict"] != false {
		return "store and strict must be false"
	}
	reasoned := false
	for _, item := range objects(request["input"]) {
		if item["type"] == "reasoning" && item["encrypted_content"] != "c2ln" {
			return "Item with id 'rs_1' not found. Items are not persisted when `store` is set to false."
		}
		if reasoned = reasoned || item["type"] == "reasoning"; item["id"] == "fc_1" && !reasoned {
			return "Item 'fc_1' of type 'function_call' was provided without its required item"
		}
	}
	return ""
}

func responsesWrites(w io.Writer, _ object, p play) {
	var output []object
	if p.thought != "" {
		output = append(output, object{"type": "reasoning", "id": "rs_1", "encrypted_content": "c2ln", "summary": []object{{"text": p.thought}}})
	}
	for _, piece := range halves(p.text) {
		send(w, "response.output_text.delta", object{"type": "response.output_text.delta", "delta": piece})
	}
	output = append(output, object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": p.text}}})
	for i, arguments := range p.calls {
		output = append(output, object{"type": "function_call", "id": "fc_1", "call_id": fmt.Sprint("call0000", i), "name": "look", "arguments": arguments})
	}
	response := object{"output": output, "usage": object{"input_tokens": 100, "output_tokens": 20, "input_tokens_details": object{"cached_tokens": 60}}}
	event := "response.completed"
	switch p.end {
	case "cut":
		return
	case "error":
		event, response = "response.failed", object{"error": object{"code": "server_error", "message": "Overloaded"}}
	case "length":
		event, response["incomplete_details"] = "response.incomplete", object{"reason": "max_output_tokens"}
	}
	send(w, event, object{"type": event, "response": response})
}

// signature binds a thinking block to all that came before it.
func signature(request object, before []object) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(asText([]any{request["system"], request["tools"], before}))))
}

func anthropicRefuses(request object) string {
	if request["temperature"] != nil || request["max_tokens"] == nil || request["cache_control"] == nil {
		return "the request's parameters are wrong"
	}
	messages := objects(request["messages"])
	calls := 0
	for i, message := range messages {
		blocks := objects(message["content"])
		if len(blocks) < calls || slices.ContainsFunc(blocks[:calls], func(block object) bool { return block["type"] != "tool_result" }) {
			return "`tool_use` ids were found without `tool_result` blocks immediately after"
		}
		calls = 0
		for _, block := range blocks {
			switch {
			case block["type"] == "thinking" && block["signature"] != signature(request, messages[:i]):
				return "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
			case block["type"] == "text" && block["text"] == "":
				return "text content blocks must be non-empty"
			case block["type"] == "tool_use":
				calls++
			}
		}
	}
	return ""
}

func anthropicWrites(w io.Writer, request object, p play) {
	event := func(kind string, data object) {
		data["type"] = kind
		send(w, kind, data)
	}
	index := 0
	block := func(start object, deltas ...object) {
		event("content_block_start", object{"index": index, "content_block": start})
		for _, delta := range deltas {
			event("content_block_delta", object{"index": index, "delta": delta})
		}
		event("content_block_stop", object{"index": index})
		index++
	}
	event("message_start", object{"message": object{
		"role": "assistant", "content": []object{},
		"usage": object{"input_tokens": 10, "cache_creation_input_tokens": 30, "cache_read_input_tokens": 60, "output_tokens": 1},
	}})
	if p.thought != "" {
		block(object{"type": "thinking", "thinking": ""}, object{"type": "thinking_delta", "thinking": p.thought},
			object{"type": "signature_delta", "signature": signature(request, objects(request["messages"]))})
	}
	if p.text != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": p.text})
	}
	for i, arguments := range p.calls {
		block(object{"type": "tool_use", "id": fmt.Sprint("call0000", i), "name": "look", "input": object{}},
			object{"type": "input_json_delta", "partial_json": arguments})
	}
	switch p.end {
	case "cut":
	case "error":
		event("error", object{"error": object{"type": "overloaded_error", "message": "Overloaded"}})
	default:
		reason := map[string]string{"": "end_turn", "length": "max_tokens"}[p.end]
		event("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": 20}})
		event("message_stop", object{})
	}
}
