package catalogue

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"porthole/agent/tools"
)

type componentArgs struct {
	subjectArgs
	Editor string `json:"editor,omitzero" enum:"vscode,cursor,windsurf,zed" default:"vscode" jsonschema:"that the link opens"`
}

// rendered is an element or a component, and the place of the JSX that made it.
type rendered struct {
	Name  string `json:"name"`
	Props string `json:"props"`
	codePlace
}

func component(ctx context.Context, c *tools.Call, a componentArgs) (tools.Result, error) {
	const longestProps = 4000
	object, err := inPageWorld(ctx, c.Element)
	if err != nil {
		return tools.Result{}, err
	}
	var found struct {
		Chain       []rendered `json:"chain"`
		Development bool       `json:"development"`
	}
	if err := runSnippetWith(ctx, c.Element.Frame, object, "component", &found); err != nil {
		return tools.Result{}, fmt.Errorf("%s has no component: %w", c.Element, err)
	}
	if len(found.Chain) < 2 {
		return tools.Result{}, fmt.Errorf("%s has no component: it was given straight to React's root", c.Element)
	}
	sources := sourceFinder{call: c, frame: c.Element.Frame, modules: map[string]*module{}}
	var users []string
	for i, user := range found.Chain[1:] {
		line := user.Name
		if place, err := sources.original(ctx, user.codePlace); err == nil {
			found.Chain[1+i].Name = writtenName(user.Name, place.code)
			line = found.Chain[1+i].Name + " " + place.String()
		}
		users = append(users, "  "+c.Line(line, longestListed))
	}
	element, owner := found.Chain[0], found.Chain[1]
	lines := []string{c.Element.String(), "component: " + c.Line(owner.Name, longestListed), "props: " + c.Line(owner.Props, longestProps)}
	result := tools.Result{}
	switch place, err := sources.original(ctx, element.codePlace); {
	case !found.Development:
		result.Text = "This is a production build of React, which keeps no source places and may shorten names: open the development server for them."
	case err != nil:
		lines = append(lines, "source: unknown, since "+c.Line(err.Error(), longestListed))
	default:
		lines = append(lines, "source: "+c.Line(place.String(), longestListed))
		if place.code != "" {
			lines = append(lines, "code: "+c.Line(place.code, longestListed))
		}
		if link := place.link(a.Editor); link != "" {
			lines = append(lines, "open: "+c.Line(link, 2*longestListed))
		}
	}
	lines = append(lines, "components, innermost first, and where each is used:")
	result.Content = strings.Join(append(lines, users...), "\n")
	return result, nil
}

// writtenName drops the number that a compiler gives the inner name of `const Row = memo(function Row…)`, if the line
// that uses the component has it without.
func writtenName(name, use string) string {
	bare := strings.TrimRight(name, "0123456789")
	if regexp.MustCompile("<" + regexp.QuoteMeta(bare) + `\b`).MatchString(use) {
		return bare
	}
	return name
}

// link returns the address that opens the place in an editor, if its file has a whole path.
func (p codePlace) link(editor string) string {
	file := strings.ReplaceAll(p.File, `\`, "/")
	if len(file) > 2 && file[1:3] == ":/" { // a drive's letter
		file = "/" + file
	}
	if !path.IsAbs(file) {
		return ""
	}
	return (&url.URL{Scheme: editor, Host: "file", Path: fmt.Sprintf("%s:%d:%d", path.Clean(file), p.Line, p.Column)}).String()
}
