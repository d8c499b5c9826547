package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"porthole/stream"
)

// messages makes one attempt by Anthropic's Messages API, which takes no temperature.
func (c *Client) messages(ctx context.Context, request Request, habits habits) (Reply, error) {
	params := anthropic.MessageNewParams{
		Model:     c.model,
		MaxTokens: int64(cmp.Or(request.MaxTokens, c.Info().LongestReply())), // the API requires a cap
		System:    []anthropic.TextBlockParam{{Text: request.System}},
		Messages:  anthropicMessages(request.Messages),
	}
	if !habits[noCacheMark] {
		// One mark ends what every run shares, and the other follows the conversation's last block.
		params.System[0].CacheControl = anthropic.NewCacheControlEphemeralParam()
		params.CacheControl = anthropic.NewCacheControlEphemeralParam()
	}
	for _, tool := range request.Tools {
		var schema anthropic.ToolInputSchemaParam
		if err := json.Unmarshal(objectSchema(tool.Schema), &schema); err != nil {
			return Reply{}, &Error{Rejected, "the schema of " + tool.Name + " is not valid: " + err.Error()}
		}
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{
			OfTool: &anthropic.ToolParam{Name: tool.Name, Description: anthropic.String(tool.Description), InputSchema: schema},
		})
	}

	events := c.anthropic(request.Patience).Messages.NewStreaming(ctx, params)
	defer events.Close()
	var message anthropic.Message
	for events.Next() {
		event := events.Current()
		if err := message.Accumulate(event); err != nil {
			return fromAnthropic(message), err
		}
		if event.Delta.Text != "" {
			request.OnText(event.Delta.Text)
		}
	}
	err := takeWhole(events.Err(), "content", message.UnmarshalJSON)
	if inStream, ok := errors.AsType[*anthropic.Error](err); ok {
		err = streamFailure([]byte(inStream.RawJSON()))
	}
	return fromAnthropic(message), cmp.Or(err, finishError(string(message.StopReason)))
}

// anthropic returns a client that heeds none of the SDK's own variables, which could send the key elsewhere.
func (c *Client) anthropic(patience time.Duration) *anthropic.Client {
	return new(anthropic.NewClient(
		option.WithoutEnvironmentDefaults(), option.WithoutOpenTelemetry(), option.WithMaxRetries(0),
		option.WithAPIKey(c.key), option.WithBaseURL(c.URL), option.WithHTTPClient(exchange{Client: c, patience: patience}),
	))
}

func (c *Client) anthropicModels(ctx context.Context) (ids []string, err error) {
	page, err := c.anthropic(lookupTime).Models.List(ctx, anthropic.ModelListParams{Limit: anthropic.Int(1000)})
	if err != nil {
		return nil, err
	}
	for _, model := range page.Data {
		ids = append(ids, model.ID)
	}
	return ids, nil
}

// anthropicMessages puts all that lies between two replies into one user message, as the API wants results.
func anthropicMessages(messages []Message) (converted []anthropic.MessageParam) {
	var blocks []anthropic.ContentBlockParamUnion
	for i, message := range messages {
		switch message.Role {
		case Assistant:
			converted = append(converted, anthropicAssistant(message))
			continue
		case ToolResult:
			result := anthropic.NewToolResultBlock(message.CallID, cmp.Or(message.Text, "(nothing)"), message.Failed)
			blocks = append(blocks, result)
		case User:
			blocks = append(blocks, anthropic.NewTextBlock(message.Text))
		}
		for _, image := range message.Images {
			block := anthropic.NewImageBlockBase64(image.MediaType, image.base64())
			if result := blocks[len(blocks)-1].OfToolResult; result != nil {
				result.Content = append(result.Content, anthropic.ToolResultBlockParamContentUnion{OfImage: block.OfImage})
			} else {
				blocks = append(blocks, block)
			}
		}
		if i+1 == len(messages) || messages[i+1].Role == Assistant {
			converted, blocks = append(converted, anthropic.NewUserMessage(blocks...)), nil
		}
	}
	return converted
}

func anthropicAssistant(message Message) anthropic.MessageParam {
	var signed anthropic.MessageParam
	if message.Reasoning != nil && json.Unmarshal(message.Reasoning.Opaque, &signed) == nil {
		return signed
	}
	var blocks []anthropic.ContentBlockParamUnion
	if message.Text != "" {
		blocks = append(blocks, anthropic.NewTextBlock(message.Text))
	}
	for _, call := range message.Calls {
		blocks = append(blocks, anthropic.NewToolUseBlock(call.ID, call.object(), call.Name))
	}
	return anthropic.NewAssistantMessage(blocks...)
}

// fromAnthropic converts a reply. One with thinking blocks is kept whole, since they are signed in their places.
func fromAnthropic(message anthropic.Message) Reply {
	var words, thoughts []string
	var calls []Call
	for _, block := range message.Content {
		switch block.Type {
		case "text":
			words = append(words, block.Text)
		case "thinking", "redacted_thinking":
			thoughts = append(thoughts, block.Thinking)
		case "tool_use":
			calls = append(calls, Call{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		}
	}
	usage := message.Usage
	reply := Reply{
		Message: Message{Text: strings.Join(words, "\n"), Calls: calls},
		Usage: stream.Usage{
			PromptTokens:       int(usage.InputTokens + usage.CacheCreationInputTokens + usage.CacheReadInputTokens),
			CompletionTokens:   int(usage.OutputTokens),
			CachedPromptTokens: int(usage.CacheReadInputTokens),
		},
	}
	if opaque, err := json.Marshal(message.ToParam()); thoughts != nil && err == nil {
		reply.Message.Reasoning = &Reasoning{Text: strings.Join(thoughts, "\n"), Opaque: opaque}
	}
	return reply
}
