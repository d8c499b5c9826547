// Package artifact says what the files of a run or an MCP client are called, and of what kinds they are.
//
// It stores and serves none of them.
package artifact

import (
	"io"

	"porthole/stream"
)

// The names that the service gives.
const (
	Output           = "OUTPUT"
	Trace            = "TRACE"
	Recording        = "RECORDING"
	ScreenshotPrefix = "SCREENSHOT-"
	QuestionPrefix   = "QUESTION-"
)

// The kinds of file beside the sandbox's.
const (
	KindOutput     = "output"
	KindTrace      = "trace"
	KindScreenshot = "screenshot"
	KindFile       = "file"
	KindUpload     = "upload" // given to the run, and so none of its artifacts
)

// File is an artifact that is open for reading. It needs no closing.
type File struct {
	stream.Artifact
	// Body fetches only the parts that are read, under the context that opened it.
	Body *io.SectionReader
}

// Confidential reports whether an artifact may hold more than someone who watched the run could have seen. The trace
// has the caller's restrictions and all that the model read, and a tool's file may have headers and cookies.
func Confidential(a stream.Artifact) bool { return a.Kind == KindTrace || a.Kind == KindFile }
