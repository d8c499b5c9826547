package modeltest

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"

	"porthole/agent/model"
	"porthole/stream"
)

const bytesPerToken = 4

type handler Script

func (script handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/chat/completions") {
		http.NotFound(w, r)
		return
	}
	turn, err := readTurn(r)
	if err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	answer := script(turn)
	maps.Copy(w.Header(), answer.Header)
	if answer.Status != 0 {
		writeError(w, answer.Status, answer.Text)
		return
	}
	writeStream(w, turn, answer)
}

func readTurn(r *http.Request) (Turn, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Turn{}, err
	}
	var request struct {
		Model               string
		Messages            []openai.ChatCompletionMessage
		Temperature         float64
		MaxTokens           int `json:"max_tokens"`
		MaxCompletionTokens int `json:"max_completion_tokens"`
		Tools               []struct {
			Function struct {
				Name, Description string
				Parameters        json.RawMessage
			}
		}
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return Turn{}, err
	}
	turn := Turn{Number: 1, Model: request.Model, Body: body, Context: r.Context()}
	turn.Key = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	turn.Temperature, turn.MaxTokens = request.Temperature, max(request.MaxTokens, request.MaxCompletionTokens)
	for _, tool := range request.Tools {
		f := tool.Function
		turn.Tools = append(turn.Tools, model.Tool{Name: f.Name, Description: f.Description, Schema: f.Parameters})
	}
	for _, sent := range request.Messages {
		message, err := readMessage(sent)
		if err != nil {
			return Turn{}, err
		}
		switch sent.Role {
		case openai.ChatMessageRoleSystem:
			turn.System = message.Text
			continue
		case openai.ChatMessageRoleAssistant:
			turn.Number++
		}
		turn.Messages = append(turn.Messages, message)
	}
	return turn, nil
}

func readMessage(sent openai.ChatCompletionMessage) (model.Message, error) {
	message := model.Message{Role: model.Role(sent.Role), Text: sent.Content, CallID: sent.ToolCallID}
	if sent.ReasoningContent != "" {
		message.Reasoning = &model.Reasoning{Text: sent.ReasoningContent}
	}
	for _, call := range sent.ToolCalls {
		message.Calls = append(message.Calls, model.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	for _, part := range sent.MultiContent {
		message.Text += part.Text
		if part.ImageURL == nil {
			continue
		}
		mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(part.ImageURL.URL, "data:"), ";base64,")
		data, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return message, fmt.Errorf("reading a picture: %w", err)
		}
		message.Images = append(message.Images, model.Image{MediaType: mediaType, Data: data})
	}
	return message, nil
}

func writeError(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(openai.ErrorResponse{Error: &openai.APIError{Message: message}})
}

func writeStream(w http.ResponseWriter, turn Turn, answer Answer) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(choice openai.ChatCompletionStreamChoice, usage *openai.Usage) {
		chunk, _ := json.Marshal(openai.ChatCompletionStreamResponse{
			Object: "chat.completion.chunk", Model: turn.Model, Choices: []openai.ChatCompletionStreamChoice{choice}, Usage: usage,
		})
		fmt.Fprintf(w, "data: %s\n\n", chunk)
	}
	for _, delta := range deltas(answer) {
		send(openai.ChatCompletionStreamChoice{Delta: delta}, nil)
	}
	if answer.Stall {
		_ = http.NewResponseController(w).Flush()
		<-turn.Context.Done()
	}
	if answer.Cut || answer.Stall {
		return
	}
	reason := openai.FinishReasonStop
	if len(answer.Calls) > 0 {
		reason = openai.FinishReasonToolCalls
	}
	send(openai.ChatCompletionStreamChoice{FinishReason: cmp.Or(openai.FinishReason(answer.FinishReason), reason)}, usage(turn, answer))
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// deltas splits an answer's words in two, so that a reader has to join them, and gives each call its own chunk.
func deltas(answer Answer) []openai.ChatCompletionStreamChoiceDelta {
	split := strings.IndexByte(answer.Text, ' ') + 1
	deltas := []openai.ChatCompletionStreamChoiceDelta{
		{Role: openai.ChatMessageRoleAssistant, ReasoningContent: answer.Reasoning, Content: answer.Text[:split]},
		{Content: answer.Text[split:]},
	}
	for i, call := range answer.Calls {
		deltas = append(deltas, openai.ChatCompletionStreamChoiceDelta{ToolCalls: []openai.ToolCall{{
			Index: &i, ID: cmp.Or(call.ID, rand.Text()[:9]), Type: openai.ToolTypeFunction,
			Function: openai.FunctionCall{Name: call.Name, Arguments: call.Arguments},
		}}})
	}
	return deltas
}

func usage(turn Turn, answer Answer) *openai.Usage {
	written := len(answer.Text) + len(answer.Reasoning)
	for _, call := range answer.Calls {
		written += len(call.Name) + len(call.Arguments)
	}
	read := len(turn.Body)
	for _, message := range turn.Messages {
		for _, image := range message.Images {
			const pictureTokens = 1000
			read += pictureTokens*bytesPerToken - base64.StdEncoding.EncodedLen(len(image.Data))
		}
	}
	used := cmp.Or(answer.Usage, &stream.Usage{PromptTokens: read / bytesPerToken, CompletionTokens: written/bytesPerToken + 1})
	return &openai.Usage{
		PromptTokens: used.PromptTokens, CompletionTokens: used.CompletionTokens, TotalTokens: used.PromptTokens + used.CompletionTokens,
		PromptTokensDetails: &openai.PromptTokensDetails{CachedTokens: used.CachedPromptTokens},
	}
}
