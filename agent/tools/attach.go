package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"porthole/internal/text"
	"porthole/sandbox"
)

// maxAttached bounds the files of one call.
const maxAttached = 100

type attachArgs struct {
	Target string   `json:"target" jsonschema:"the file input, its button or a drop zone"`
	Files  []string `json:"files" alias:"file" jsonschema:"names of given or downloaded files"`
}

func (a attachArgs) target() string { return a.Target }

func init() {
	register(Tool{Name: "browser-attach", Description: "Upload files. Do not click the chooser first.", Traits: Sensitive | Writes | Acts}, attach)
}

func attach(ctx context.Context, c *Call, a attachArgs) (Result, error) {
	if c.Files == nil {
		return Result{}, errors.New("there are no files to attach")
	}
	if len(a.Files) == 0 || len(a.Files) > maxAttached {
		return Result{}, &Error{Code: CodeArguments, Message: fmt.Sprintf("files takes 1 to %d names", maxAttached)}
	}
	var files []sandbox.File
	for _, name := range a.Files {
		body, err := c.Files.Open(ctx, name)
		if errors.Is(err, fs.ErrNotExist) {
			err = c.noSuchFile(ctx, name)
		}
		if err != nil {
			return Result{}, err
		}
		defer body.Close()
		files = append(files, sandbox.File{Name: name, Body: body})
	}
	account, err := c.Element.Attach(ctx, files...)
	return accounted(account), err
}

func (c *Call) noSuchFile(ctx context.Context, name string) error {
	const listed = 10
	kept, err := c.Files.List(ctx)
	if err != nil {
		return err
	}
	names := make([]string, len(kept))
	for i, file := range kept {
		names[i] = file.Name
	}
	return fmt.Errorf("there is no file named %.100q; there are %q", name, text.Nearest(name, names, listed))
}
