package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"porthole/sandbox"
	"porthole/stream"
)

func init() {
	register(Tool{
		Name:        "browser-file",
		Description: "List the run's files, or clear them so that tools can no longer name them. They stay among the run's artifacts.",
		Traits:      Sensitive,
	}, fileReferences)
	register(Tool{
		Name:        "browser-download",
		Description: "List or clear the files that pages have downloaded, or get one: its facts and, if it is text, its content.",
		Traits:      Sensitive,
	}, downloads)
}

var errNoFiles = errors.New("there is nowhere to keep files here")

// keepFile redacts what a tool has made and stores it. It returns the name that the file got.
func (c *Call) keepFile(ctx context.Context, name, contentType string, body []byte) (string, error) {
	switch {
	case c.Files == nil:
		return "", errNoFiles
	case isText(body) || strings.HasPrefix(contentType, "text/"):
		body = c.Secrets.RedactJSON(body)
	}
	name = c.Secrets.Redact(path.Base(strings.ReplaceAll(strings.TrimSpace(name), `\`, "/")))
	return c.Files.Keep(ctx, sandbox.File{Name: name, Kind: "file", ContentType: contentType, Body: bytes.NewReader(body)})
}

// references are a run's files, less those that browser-file has cleared.
type references struct {
	Files
	cleared *clearedFiles
}

type clearedFiles []string

func (r references) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if slices.Contains(*r.cleared, name) {
		return nil, fs.ErrNotExist
	}
	return r.Files.Open(ctx, name)
}

func (r references) List(ctx context.Context) ([]stream.Artifact, error) {
	all, err := r.Files.List(ctx)
	return slices.DeleteFunc(slices.Clone(all), func(file stream.Artifact) bool { return slices.Contains(*r.cleared, file.Name) }), err
}

type fileArgs struct {
	Action string `json:"action,omitzero" enum:"list,clear" default:"list"`
	Name   string `json:"name,omitzero" alias:"file,fileRef,ref" jsonschema:"one file; else all"`
	Part   int    `json:"part,omitzero" min:"0" jsonschema:"of a long list"`
}

func fileReferences(ctx context.Context, c *Call, a fileArgs) (Result, error) {
	if c.Files == nil {
		return Result{}, errNoFiles
	}
	files, err := c.Files.List(ctx)
	if err != nil {
		return Result{}, err
	}
	files = slices.DeleteFunc(files, func(file stream.Artifact) bool { return a.Name != "" && file.Name != a.Name })
	switch {
	case len(files) == 0 && a.Name != "":
		return Result{}, c.noSuchFile(ctx, a.Name)
	case len(files) == 0:
		return Say("No files."), nil
	}
	var lines []string
	cleared := stateOf[clearedFiles](c.Session, nil)
	for _, file := range files {
		lines = append(lines, fmt.Sprintf("%q %s, %d bytes (%s)", file.Name, file.ContentType, file.Size, file.Kind))
		if a.Action == "clear" {
			*cleared = append(*cleared, file.Name)
		}
	}
	if a.Action == "clear" {
		return Say("Cleared %s.", count(len(files), "file reference", "file references")), nil
	}
	return c.parts(count(len(files), "file", "files"), strings.Join(lines, "\n"), a.Part)
}

type downloadArgs struct {
	Action string `json:"action,omitzero" enum:"list,get,clear" default:"list"`
	Name   string `json:"name,omitzero" alias:"file,filename,id,index,ref" jsonschema:"for get: its name or number; else the newest"`
	Part   int    `json:"part,omitzero" min:"0" jsonschema:"of a long text"`
}

type clearedDownloads []sandbox.Download

func downloads(ctx context.Context, c *Call, a downloadArgs) (Result, error) {
	browser, cleared, err := browserState[clearedDownloads](ctx, c)
	if err != nil {
		return Result{}, err
	}
	all := slices.DeleteFunc(browser.Downloads(), func(d sandbox.Download) bool { return slices.Contains(*cleared, d) })
	var lines []string
	chosen := -1
	for i, d := range all {
		lines = append(lines, fmt.Sprintf("#%d %q %s, %d bytes, from %s", i+1, d.Name, d.ContentType, d.Size, d.URL))
		if a.Name == "" || a.Name == d.Name || refNumber(a.Name) == i+1 {
			chosen = i
		}
	}
	switch {
	case a.Action == "clear":
		*cleared = append(*cleared, all...)
		return Say("Cleared %s from the list. The files stay among the run's.", count(len(all), "download", "downloads")), nil
	case a.Action == "list":
		return Result{Text: count(len(all), "download", "downloads") + ".", Content: strings.Join(lines, "\n")}, nil
	case len(all) == 0:
		return Result{}, errors.New("nothing has been downloaded: click a link to a file or navigate to it, and wait for it to arrive")
	case chosen < 0:
		return Result{}, fmt.Errorf("there is no download %.100q; there are:\n%s", a.Name, strings.Join(lines, "\n"))
	}
	if all[chosen].Size > longestValue {
		return Result{Text: "The download is too large to show:", Content: lines[chosen]}, nil
	}
	file, err := all[chosen].Open()
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	body, err := io.ReadAll(file)
	if err != nil {
		return Result{}, err
	}
	return c.parts("The download", lines[chosen]+"\n\n"+bodyText(body), a.Part)
}
