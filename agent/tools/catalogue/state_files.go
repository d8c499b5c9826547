package catalogue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
	"porthole/stream"
)

// clearedFiles names those of a run's files that tools can no longer name.
type clearedFiles []string

// openFile reads a file that has not been cleared. Its error wraps fs.ErrNotExist if there is none of that name.
func openFile(ctx context.Context, c *tools.Call, name string) (io.ReadCloser, error) {
	if c.Files == nil || slices.Contains(*tools.State[clearedFiles](c.Session, nil), name) {
		return nil, fs.ErrNotExist
	}
	return c.Files.Open(ctx, name)
}

// listFiles returns the files that have not been cleared.
func listFiles(ctx context.Context, c *tools.Call) ([]stream.Artifact, error) {
	all, err := c.Files.List(ctx)
	cleared := *tools.State[clearedFiles](c.Session, nil)
	return slices.DeleteFunc(slices.Clone(all), func(file stream.Artifact) bool { return slices.Contains(cleared, file.Name) }), err
}

func noSuchFile(ctx context.Context, c *tools.Call, name string) error {
	const listed = 10
	kept, err := listFiles(ctx, c)
	if err != nil {
		return err
	}
	names := make([]string, len(kept))
	for i, file := range kept {
		names[i] = file.Name
	}
	return fmt.Errorf("there is no file named %.100q; there are %q", name, text.Nearest(name, names, listed))
}

type fileArgs struct {
	Action string `json:"action,omitzero" enum:"list,clear" default:"list"`
	Name   string `json:"name,omitzero" alias:"file,fileRef,ref" jsonschema:"one file; else all"`
	Part   int    `json:"part,omitzero" min:"0" jsonschema:"of a long list"`
}

func fileReferences(ctx context.Context, c *tools.Call, a fileArgs) (tools.Result, error) {
	if c.Files == nil {
		return tools.Result{}, tools.ErrNoFiles
	}
	files, err := listFiles(ctx, c)
	if err != nil {
		return tools.Result{}, err
	}
	files = slices.DeleteFunc(files, func(file stream.Artifact) bool { return a.Name != "" && file.Name != a.Name })
	switch {
	case len(files) == 0 && a.Name != "":
		return tools.Result{}, noSuchFile(ctx, c, a.Name)
	case len(files) == 0:
		return tools.Say("No files."), nil
	}
	var lines []string
	cleared := tools.State[clearedFiles](c.Session, nil)
	for _, file := range files {
		lines = append(lines, fmt.Sprintf("%q %s, %d bytes (%s)", file.Name, file.ContentType, file.Size, file.Kind))
		if a.Action == "clear" {
			*cleared = append(*cleared, file.Name)
		}
	}
	if a.Action == "clear" {
		return tools.Say("Cleared %s.", text.Count(len(files), "file reference", "file references")), nil
	}
	return inParts(c, text.Count(len(files), "file", "files"), strings.Join(lines, "\n"), a.Part)
}

type downloadArgs struct {
	Action string `json:"action,omitzero" enum:"list,get,clear" default:"list"`
	Name   string `json:"name,omitzero" alias:"file,filename,id,index,ref" jsonschema:"for get: its name or number; else the newest"`
	Part   int    `json:"part,omitzero" min:"0" jsonschema:"of a long text"`
}

type clearedDownloads []sandbox.Download

func downloads(ctx context.Context, c *tools.Call, a downloadArgs) (tools.Result, error) {
	browser, cleared, err := tools.BrowserState[clearedDownloads](ctx, c)
	if err != nil {
		return tools.Result{}, err
	}
	all := slices.DeleteFunc(browser.Downloads(), func(d sandbox.Download) bool { return slices.Contains(*cleared, d) })
	var lines []string
	chosen := -1
	for i, d := range all {
		lines = append(lines, fmt.Sprintf("#%d %q %s, %d bytes, from %s", i+1, d.Name, d.ContentType, d.Size, d.URL))
		if a.Name == "" || a.Name == d.Name || tools.RefNumber(a.Name) == i+1 {
			chosen = i
		}
	}
	switch {
	case a.Action == "clear":
		*cleared = append(*cleared, all...)
		return tools.Say("Cleared %s from the list. The files stay among the run's.", text.Count(len(all), "download", "downloads")), nil
	case a.Action == "list":
		return tools.Result{Text: text.Count(len(all), "download", "downloads") + ".", Content: strings.Join(lines, "\n")}, nil
	case len(all) == 0:
		return tools.Result{}, errors.New("nothing has been downloaded: click a link to a file or navigate to it, and wait for it to arrive")
	case chosen < 0:
		return tools.Result{}, fmt.Errorf("there is no download %.100q; there are:\n%s", a.Name, strings.Join(lines, "\n"))
	}
	if all[chosen].Size > longestValue {
		return tools.Result{Text: "The download is too large to show:", Content: lines[chosen]}, nil
	}
	file, err := all[chosen].Open()
	if err != nil {
		return tools.Result{}, err
	}
	defer file.Close()
	body, err := io.ReadAll(file)
	if err != nil {
		return tools.Result{}, err
	}
	return inParts(c, "The download", lines[chosen]+"\n\n"+bodyText(body), a.Part)
}
