package catalogue

import (
	"context"
	"errors"
	"io/fs"

	"porthole/agent/tools"
	"porthole/sandbox"
)

// maxAttached bounds the files of one call.
const maxAttached = 100

type attachArgs struct {
	Target string   `json:"target" alias:"ref,selector" jsonschema:"the file input, its button or a drop zone"`
	Files  []string `json:"files" alias:"file,paths,value" jsonschema:"names of given or downloaded files"`
}

func (a attachArgs) Aim() string { return a.Target }

func attach(ctx context.Context, c *tools.Call, a attachArgs) (tools.Result, error) {
	if c.Files == nil {
		return tools.Result{}, errors.New("there are no files to attach")
	}
	if len(a.Files) == 0 || len(a.Files) > maxAttached {
		return tools.Result{}, tools.BadArguments("files takes 1 to %d names", maxAttached)
	}
	var files []sandbox.File
	for _, name := range a.Files {
		body, err := openFile(ctx, c, name)
		if errors.Is(err, fs.ErrNotExist) {
			err = noSuchFile(ctx, c, name)
		}
		if err != nil {
			return tools.Result{}, err
		}
		defer body.Close()
		files = append(files, sandbox.File{Name: name, Body: body})
	}
	account, err := c.Element.Attach(ctx, files...)
	return tools.Accounted(account), err
}
