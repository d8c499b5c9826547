package sandbox

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// markup is the visible part of one document, as the page script writes it.
type markup struct {
	Document string `json:"document"`
	HTML     string `json:"html"`
	Cut      bool   `json:"cut"`
}

// Content returns what a person can see in the frame, or in one element of it, as a plain HTML document: with shadow
// roots and frames in place, links absolute and secrets redacted. It reports whether a part was left out for its size.
func (f *Frame) Content(ctx context.Context, within *Element) (document *html.Node, cut bool, err error) {
	reader := contentReader{}
	if within != nil {
		document, err = reader.read(ctx, within.Frame, 0, "withElement", within.call("visibleMarkup")...)
	} else {
		document, err = reader.read(ctx, f, 0, "visibleMarkup")
	}
	return document, reader.cut, err
}

type contentReader struct {
	frames int
	cut    bool
}

func (r *contentReader) read(ctx context.Context, f *Frame, depth int, name string, args ...any) (*html.Node, error) {
	page, err := runSeeingAll[markup](ctx, f, name, args...)
	if err != nil {
		return nil, err
	}
	r.cut = r.cut || page.Cut
	document, err := html.Parse(strings.NewReader(page.HTML))
	if err != nil {
		return nil, err
	}
	for _, node := range slices.Collect(document.Descendants()) {
		if node.Type == html.TextNode {
			node.Data = f.redact(node.Data)
		}
		if node.DataAtom == atom.Iframe && len(node.Attr) == 1 {
			id, _ := strconv.Atoi(node.Attr[0].Val) // 0 is no element's number
			r.splice(ctx, node, address{f, page.Document, id}, depth+1)
		}
		for i := range node.Attr {
			node.Attr[i].Val = f.redact(node.Attr[i].Val)
		}
	}
	return document, nil
}

// splice turns an iframe into a block that holds its frame's content.
func (r *contentReader) splice(ctx context.Context, node *html.Node, iframe address, depth int) {
	node.DataAtom, node.Data, node.Attr = atom.Div, atom.Div.String(), nil
	if r.frames++; depth > maxFrameDepth || r.frames > maxFrames {
		r.cut = true
		return
	}
	frame, err := iframe.innerFrame(ctx)
	if err != nil || frame == nil {
		return
	}
	inner, err := r.read(ctx, frame, depth, "visibleMarkup")
	if err != nil {
		r.cut = true
		return
	}
	body := inner.LastChild.LastChild
	for _, child := range slices.Collect(body.ChildNodes()) {
		body.RemoveChild(child)
		node.AppendChild(child)
	}
}
