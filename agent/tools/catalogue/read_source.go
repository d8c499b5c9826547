package catalogue

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"porthole/agent/tools"
	"porthole/sandbox"
)

type sourceArgs struct {
	Type  string `json:"type,omitzero" alias:"action,kind,what,format,source,resource" enum:"html|document,styles|stylesheets|css,scripts|js,images" default:"html"`
	URL   string `json:"url,omitzero" alias:"pattern,filter,name" jsonschema:"only those whose address holds this"`
	Frame string `json:"frame,omitzero" alias:"frameRef" jsonschema:"a frame's number, name or part of its URL"`
	Part  int    `json:"part,omitzero" min:"0" jsonschema:"of a long text"`
}

// pageSource is a document, a style sheet, a script or an image. Text is empty for one that has to be read from its URL.
type pageSource struct {
	URL   string          `json:"url"`
	Text  string          `json:"text"`
	Facts json.RawMessage `json:"facts"`
}

func readSource(ctx context.Context, c *tools.Call, a sourceArgs) (tools.Result, error) {
	frame, err := frameNamed(ctx, c, a.Frame)
	if err != nil {
		return tools.Result{}, err
	}
	whole, err := frame.Tab().LongText(fmt.Sprint("source", frame.ID(), a.Type, a.URL), a.Part <= 1, func() (string, error) {
		var sources []pageSource
		if err := runSnippet(ctx, frame, "sources", &sources, a.Type, a.URL); err != nil || len(sources) == 0 {
			return "", err
		}
		if a.Type == "html" {
			return sources[0].Text, nil
		}
		return writeSources(ctx, c, frame, sources), nil
	})
	if err != nil {
		return tools.Result{}, err
	}
	subject := map[string]string{"html": "The document's HTML", "styles": "The list of style sheets", "scripts": "The list of scripts", "images": "The list of images"}
	return inParts(c, subject[a.Type], whole, a.Part)
}

// writeSources lists the sources, and then gives the text of as many as fit.
func writeSources(ctx context.Context, c *tools.Call, frame *sandbox.Frame, sources []pageSource) string {
	const room = 4 << 20
	var list, texts strings.Builder
	for i, source := range sources {
		name := fmt.Sprintf("#%d %s", i+1, c.Line(cmp.Or(source.URL, "inline"), longestListed))
		switch {
		case len(source.Facts) > 0:
			name += " " + mention(frame, source.Facts) + " " + source.Text
		case texts.Len() > room:
			name += " (left out: ask for it with url)"
		default:
			body, err := []byte(source.Text), error(nil)
			if source.Text == "" && source.URL != "" {
				body, err = readResource(ctx, c, frame, source.URL)
			}
			if err != nil {
				name += " (cannot be read: " + c.Line(err.Error(), longestListed) + ")"
				break
			}
			fmt.Fprintf(&texts, "\n--- %s\n%s\n", name, c.Clip(bodyText(body), room))
			name += fmt.Sprintf(", %d bytes", len(body))
		}
		list.WriteString(name + "\n")
	}
	return list.String() + texts.String()
}

type stylesArgs struct {
	subjectArgs
	Properties []string `json:"properties,omitzero" alias:"property,names,name,props,styles,filter" jsonschema:"such as color, fontSize or --brand"`
	All        bool     `json:"all,omitzero"`
	Pseudo     string   `json:"pseudo,omitzero" alias:"pseudoElement" jsonschema:"such as ::before"`
	Part       int      `json:"part,omitzero" min:"0" jsonschema:"of a long list"`
}

func computedStyles(ctx context.Context, c *tools.Call, a stylesArgs) (tools.Result, error) {
	var styles [][2]string
	if err := runSnippetOn(ctx, c.Element, "computed", &styles, append([]string{}, a.Properties...), a.All, a.Pseudo); err != nil {
		return tools.Result{}, err
	}
	lines := []string{c.Element.String()}
	for _, style := range styles {
		lines = append(lines, style[0]+": "+c.Line(cmp.Or(style[1], "(not set)"), longestListed))
	}
	subject := "Its main styles and those that are not the defaults (all gives the rest)"
	if a.All || len(a.Properties) > 0 {
		subject = "Its computed styles"
	}
	return inParts(c, subject, strings.Join(lines, "\n"), a.Part)
}
