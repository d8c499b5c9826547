package model

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sashabaranov/go-openai"

	"porthole/stream"
)

// responses makes one attempt by OpenAI's Responses API, with nothing stored on their side.
func (c *Client) responses(ctx context.Context, request Request, habits habits) (Reply, error) {
	const lowestCap = 16 // that the API takes
	params := openai.CreateResponseRequest{
		Model: c.model, Instructions: request.System, Input: responsesInput(request.Messages),
		Store: new(false), Include: []openai.ResponseInclude{"reasoning.encrypted_content"},
	}
	if request.MaxTokens > 0 {
		params.MaxOutputTokens = max(request.MaxTokens, lowestCap)
	}
	if habits.sendsTemperature() {
		params.Temperature = new(float32(request.Temperature))
	}
	for _, tool := range request.Tools {
		function := openai.NewResponseFunctionTool(openai.FunctionDefinition{
			Name: tool.Name, Description: tool.Description, Parameters: objectSchema(tool.Schema),
		})
		function.Parameters["strict"] = false // or optional arguments may be made required
		params.Tools = append(params.Tools, function)
	}

	assembly := responsesAssembly{onText: request.OnText}
	events, err := c.openAI(request, nil).CreateResponseStream(ctx, params)
	if err == nil {
		defer events.Close()
		err = each(events, assembly.add)
	}
	err = takeWhole(err, "output", func(response []byte) error {
		return assembly.add(fmt.Appendf(nil, `{"type": "response.completed", "response": %s}`, response))
	})
	assembly.reply.Message.Text = cmp.Or(assembly.reply.Message.Text, assembly.text.String())
	return assembly.reply, cmp.Or(err, finishError(assembly.finish))
}

func responsesInput(messages []Message) (items []any) {
	for _, message := range picturesAfterResults(messages) {
		switch {
		case message.Role == ToolResult:
			items = append(items, object{"type": "function_call_output", "call_id": message.CallID, "output": message.Text})
		case message.Role == User:
			content := []object{{"type": "input_text", "text": message.Text}}
			for _, image := range message.Images {
				content = append(content, object{"type": "input_image", "image_url": image.dataURL()})
			}
			items = append(items, object{"role": "user", "content": content})
		case message.Reasoning != nil:
			// A reasoning item is valid only beside the items that it led to, so the whole output goes back.
			var output []json.RawMessage
			_ = json.Unmarshal(message.Reasoning.Opaque, &output) // written by responsesAssembly
			for _, item := range output {
				items = append(items, item)
			}
		default:
			if message.Text != "" {
				items = append(items, object{"role": "assistant", "content": message.Text})
			}
			for _, call := range message.Calls {
				items = append(items, object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": string(call.object())})
			}
		}
	}
	return items
}

// responsesAssembly follows a response's events. The last of them holds all of it.
type responsesAssembly struct {
	onText func(string)
	text   strings.Builder
	reply  Reply
	finish string
}

type responsesEvent struct {
	Type     string
	Delta    json.RawMessage
	Error    json.RawMessage
	Response struct {
		Output     json.RawMessage
		Error      json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input   int `json:"input_tokens"`
			Output  int `json:"output_tokens"`
			Details struct {
				Cached int `json:"cached_tokens"`
			} `json:"input_tokens_details"`
		}
	}
}

func (a *responsesAssembly) add(data []byte) error {
	var event responsesEvent
	if err := json.Unmarshal(data, &event); err != nil {
		return fmt.Errorf("the reply is not a response event: %w", err)
	}
	usage := event.Response.Usage
	a.reply.Usage.Add(stream.Usage{PromptTokens: usage.Input, CompletionTokens: usage.Output, CachedPromptTokens: usage.Details.Cached})
	switch event.Type {
	case "response.output_text.delta":
		var words string
		_ = json.Unmarshal(event.Delta, &words) // the last event has the words again
		a.text.WriteString(words)
		a.onText(words)
	case "response.completed", "response.incomplete":
		a.finish = cmp.Or(event.Response.Incomplete.Reason, "stop")
		return a.read(event.Response.Output)
	case "response.failed":
		return streamFailure(event.Response.Error)
	case "error", "":
		return streamFailure(data)
	}
	return nil
}

func (a *responsesAssembly) read(output json.RawMessage) error {
	var items []struct {
		Type, Name, Arguments string
		CallID                string `json:"call_id"`
		Content, Summary      []struct{ Text, Refusal string }
	}
	if err := json.Unmarshal(output, &items); err != nil {
		return fmt.Errorf("the response has no output: %w", err)
	}
	message := &a.reply.Message
	for _, item := range items {
		switch item.Type {
		case "function_call":
			message.Calls = append(message.Calls, Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
		case "message":
			for _, part := range item.Content {
				if message.Text += part.Text + part.Refusal; part.Refusal != "" {
					a.finish = "refusal"
				}
			}
		case "reasoning":
			message.Reasoning = cmp.Or(message.Reasoning, &Reasoning{Opaque: output})
			for _, part := range item.Summary {
				message.Reasoning.Text += part.Text + "\n"
			}
		}
	}
	return nil
}
