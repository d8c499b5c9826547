package model

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/sashabaranov/go-openai"
)

// object is JSON that go-openai's types cannot hold.
type object = map[string]any

// chat makes one attempt by chat completions. go-openai sends and frames it. The members that its types
// would drop, or that it would judge by the model's name, are set by the exchange.
func (c *Client) chat(ctx context.Context, request Request, habits habits) (Reply, error) {
	members := object{"model": c.model, "messages": c.chatMessages(request, habits), "tools": chatTools(request.Tools)}
	if len(request.Tools) == 0 {
		delete(members, "tools")
	}
	if habits.sendsTemperature() {
		members["temperature"] = request.Temperature
	}
	if request.MaxTokens > 0 && c.newCap != habits[otherCapName] {
		members["max_completion_tokens"] = request.MaxTokens
	} else if request.MaxTokens > 0 {
		members["max_tokens"] = request.MaxTokens
	}
	if c.cacheMark && strings.HasPrefix(c.model, "anthropic/") && !habits[noCacheMark] {
		members["cache_control"] = object{"type": "ephemeral"}
	}
	var rest openai.ChatCompletionRequest
	if !habits[noStreamOptions] {
		rest.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	}

	assembly := chatAssembly{onText: request.OnText}
	chunks, err := c.openAI(request, members).CreateChatCompletionStream(ctx, rest)
	if err != nil {
		return assembly.reply(takeWhole(err, "choices", assembly.add))
	}
	defer chunks.Close()
	return assembly.reply(each(chunks, assembly.add))
}

func (c *Client) openAI(request Request, members object) *openai.Client {
	config := openai.DefaultConfig(c.key)
	config.BaseURL, config.HTTPClient = c.URL, exchange{Client: c, patience: request.Patience, members: members}
	return openai.NewClientWithConfig(config)
}

// each passes a stream's data to take, until either fails or the stream ends.
func each(stream interface{ RecvRaw() ([]byte, error) }, take func([]byte) error) error {
	for {
		data, err := stream.RecvRaw()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = take(data)
		}
		if err != nil {
			return err
		}
	}
}

func chatTools(tools []Tool) []object {
	converted := make([]object, len(tools))
	for i, tool := range tools {
		function := object{"name": tool.Name, "description": tool.Description}
		if tool.Schema != nil {
			function["parameters"] = tool.Schema
		}
		converted[i] = object{"type": "function", "function": function}
	}
	return converted
}

func objectSchema(schema json.RawMessage) json.RawMessage {
	if len(schema) == 0 {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return schema
}

// chatMessage is a struct and not an object because every turn sends the whole history, and maps are slow to write.
type chatMessage struct {
	Role    string         `json:"role"`
	Content any            `json:"content"`
	CallID  string         `json:"tool_call_id,omitzero"`
	Calls   []chatSentCall `json:"tool_calls,omitzero"`

	Reasoning        string          `json:"reasoning,omitzero"`
	ReasoningContent string          `json:"reasoning_content,omitzero"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitzero"`
}

type chatSentCall struct {
	openai.ToolCall
	Extra json.RawMessage `json:"extra_content,omitzero"`
}

func (c *Client) chatMessages(request Request, habits habits) []chatMessage {
	messages := append(make([]chatMessage, 0, 1+len(request.Messages)), chatMessage{Role: "system", Content: request.System})
	for _, message := range picturesAfterResults(request.Messages) {
		switch message.Role {
		case Assistant:
			messages = append(messages, c.chatAssistant(message, habits))
		case ToolResult:
			messages = append(messages, chatMessage{Role: "tool", CallID: message.CallID, Content: message.Text})
		case User:
			if (c.bridge || habits[bridgeTools]) && messages[len(messages)-1].Role == "tool" {
				messages = append(messages, chatMessage{Role: "assistant", Content: "Noted."})
			}
			messages = append(messages, chatMessage{Role: "user", Content: chatContent(message)})
		}
	}
	return messages
}

// picturesAfterResults moves the pictures of a turn's results to a user message after them,
// which is the only place where every endpoint takes them.
func picturesAfterResults(messages []Message) []Message {
	moved := make([]Message, 0, len(messages))
	var pictures []Image
	for i, message := range messages {
		if message.Role == ToolResult {
			pictures, message.Images = append(pictures, message.Images...), nil
		}
		moved = append(moved, message)
		if len(pictures) > 0 && (i+1 == len(messages) || messages[i+1].Role != ToolResult) {
			moved, pictures = append(moved, Message{Role: User, Text: "The page as a picture:", Images: pictures}), nil
		}
	}
	return moved
}

func chatContent(message Message) any {
	if len(message.Images) == 0 {
		return message.Text
	}
	parts := []openai.ChatMessagePart{{Type: openai.ChatMessagePartTypeText, Text: message.Text}}
	for _, image := range message.Images {
		parts = append(parts, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: image.dataURL()}})
	}
	return parts
}

func (i Image) base64() string  { return base64.StdEncoding.EncodeToString(i.Data) }
func (i Image) dataURL() string { return "data:" + i.MediaType + ";base64," + i.base64() }

// chatReasoning is the opaque form of reasoning in this wire format: each part in the field that it came in.
type chatReasoning struct {
	// Members are those of a chatMessage.
	Members any `json:"members"`
	// Extras holds each call's extra_content, by its position.
	Extras map[int]json.RawMessage `json:"extras,omitempty"`
}

// unsignedCall tells Gemini that a call came from another model.
var unsignedCall = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)

func (c *Client) chatAssistant(message Message, habits habits) chatMessage {
	converted := chatMessage{Role: "assistant", Content: message.Text}
	if (c.reasoning || habits[fillReasoning]) && !habits[noReasoning] {
		converted.ReasoningContent = " "
	}
	reasoning := chatReasoning{Members: &converted}
	if message.Reasoning != nil {
		_ = json.Unmarshal(message.Reasoning.Opaque, &reasoning) // written by chatAssembly
	}
	for i, call := range message.Calls {
		extra := reasoning.Extras[i]
		if extra == nil && c.signs && i == 0 {
			extra = unsignedCall
		}
		function := openai.FunctionCall{Name: call.Name, Arguments: string(call.object())}
		converted.Calls = append(converted.Calls, chatSentCall{openai.ToolCall{ID: call.ID, Type: openai.ToolTypeFunction, Function: function}, extra})
	}
	return converted
}

// object returns the call's arguments if they are a JSON object, and otherwise an empty one: endpoints parse them.
func (c Call) object() json.RawMessage {
	if arguments := strings.TrimSpace(c.Arguments); strings.HasPrefix(arguments, "{") && json.Valid([]byte(arguments)) {
		return json.RawMessage(c.Arguments)
	}
	return json.RawMessage("{}")
}
