package catalogue

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"porthole/agent/tools"
	"porthole/internal/text"
	"porthole/sandbox"
)

type framesArgs struct {
	Action string `json:"action,omitzero" enum:"list,switch,main" default:"list"`
	Frame  string `json:"frame,omitzero" alias:"index,name,url,id,frameRef,frameId,value,target,selector,ref" jsonschema:"its number, its name, part of its URL, or its iframe element"`
}

func frames(ctx context.Context, c *tools.Call, a framesArgs) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	if a.Action == "list" && a.Frame == "" {
		return tools.Result{Text: text.Count(len(tab.Frames()), "frame", "frames") + ".", Content: listFrames(c, tab)}, nil
	}
	frame := tab.Main()
	if a.Action != "main" && a.Frame != "" {
		if frame, err = frameNamed(ctx, c, a.Frame); err != nil {
			return tools.Result{}, err
		}
	}
	frame.Choose()
	return tools.Result{Text: fmt.Sprintf("Frame %d is now current.", slices.Index(tab.Frames(), frame)), Content: c.Line(frame.URL(), longestListed)}, nil
}

// frameNamed finds a frame of the active tab. No name means the current one.
func frameNamed(ctx context.Context, c *tools.Call, name string) (*sandbox.Frame, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return nil, err
	}
	if name = strings.TrimSpace(name); name == "" {
		return tab.Frame(), nil
	}
	all := tab.Frames()
	number, notNumber := strconv.Atoi(name)
	if i := slices.IndexFunc(all, func(f *sandbox.Frame) bool { return f.Name() == name }); i >= 0 && notNumber != nil {
		return all[i], nil
	}
	switch {
	case name == "main" || name == "top":
		return tab.Main(), nil
	case notNumber == nil && number >= 0 && number < len(all):
		return all[number], nil
	case notNumber != nil:
		if element, err := tab.Resolve(ctx, name); err == nil {
			if inner, _ := element.Inner(ctx); inner != nil {
				return inner, nil
			}
		}
		for _, frame := range append(all[1:len(all):len(all)], all[0]) { // the top's address often holds those of its frames
			if strings.Contains(frame.URL(), name) {
				return frame, nil
			}
		}
	}
	return nil, fmt.Errorf("there is no frame %.100q in this tab; there are:\n%s", name, listFrames(c, tab))
}

func listFrames(c *tools.Call, tab *sandbox.Tab) string {
	var lines []string
	for i, frame := range tab.Frames() {
		line := fmt.Sprintf("frame %d %s", i, c.Line(frame.URL(), longestListed))
		for parent := frame.Parent(); parent != nil; parent = parent.Parent() {
			line = "  " + line
		}
		if name := frame.Name(); name != "" {
			line += fmt.Sprintf(" name=%q", c.Line(name, longestListed))
		}
		if frame == tab.Frame() {
			line += " (current)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
