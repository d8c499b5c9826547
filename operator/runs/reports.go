package runs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"

	"porthole/agent"
	"porthole/internal/text"
	"porthole/operator/artifact"
	"porthole/operator/store"
	"porthole/stream"
)

// output is the artifact OUTPUT.
type output struct {
	Answer         string       `json:"answer"`
	Prompt         string       `json:"prompt"`
	Model          string       `json:"model"`
	Route          stream.Route `json:"route"`
	Steps          int          `json:"steps"`
	ToolCalls      int          `json:"toolCalls"`
	StoppedBecause stream.Stop  `json:"stoppedBecause"`
	Error          *string      `json:"error"`
	Usage          outputUsage  `json:"usage"`
	Screenshots    []string     `json:"screenshots"`
}

type outputUsage struct {
	PromptTokens       int `json:"promptTokens"`
	CompletionTokens   int `json:"completionTokens"`
	CachedPromptTokens int `json:"cachedPromptTokens"`
}

func newOutput(h *header, files []file, result agent.Result) output {
	out := output{
		Answer: result.Answer, Prompt: h.Task, Model: result.Model.Name, Route: stream.Route{Provider: result.Model.Provider},
		Steps: result.Steps, ToolCalls: result.ToolCalls, StoppedBecause: result.Stopped,
		Usage: outputUsage(result.Usage), Screenshots: []string{},
	}
	if result.Error != "" {
		out.Error = &result.Error
	}
	for _, f := range files {
		if artifact.ScreenshotNumber(f.Name) > 0 {
			out.Screenshots = append(out.Screenshots, f.Name)
		}
	}
	return out
}

// trace returns the artifact TRACE as far as a story goes: {"run_id", "task", "model", "steps": [agent.Step, …]}.
// It is the stored steps with JSON's punctuation between them, and so takes no room of its own.
func (s *Service) trace(ctx context.Context, r ref, st story) (file, error) {
	opening, err := text.JSON(struct {
		RunID string     `json:"run_id"`
		Task  string     `json:"task"`
		Model string     `json:"model"`
		Steps []struct{} `json:"steps"`
	}{r.ID, st.header.beginning(), st.header.Model, []struct{}{}})
	if err != nil {
		return file{}, err
	}
	const closing = "]}"
	blob := store.Inline(opening[:len(opening)-len(closing)])
	for i, step := range st.steps {
		if i > 0 {
			blob = append(blob, store.Inline([]byte(",\n"))...)
		}
		blob = append(blob, step...)
	}
	return s.report(ctx, artifact.Trace, artifact.KindTrace, append(blob, store.Inline([]byte(closing+"\n"))...))
}

// report describes a blob of JSON.
func (s *Service) report(ctx context.Context, name, kind string, blob store.Blob) (file, error) {
	digest := sha256.New()
	size, err := io.Copy(digest, s.store.OpenBlob(ctx, blob))
	return file{Blob: blob, Artifact: stream.Artifact{
		Name: name, Kind: kind, URL: name, ContentType: "application/json", Size: size, SHA256: hex.EncodeToString(digest.Sum(nil)),
	}}, err
}

// compareFiles puts screenshots last and in their order, which is not always the one in which they were stored.
func compareFiles(a, b file) int {
	return cmp.Compare(artifact.ScreenshotNumber(a.Name), artifact.ScreenshotNumber(b.Name))
}
