package catalogue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"

	"porthole/agent/tools"
	"porthole/sandbox"
	"porthole/sandbox/outline"
	"porthole/sandbox/pdftext"
)

type extractArgs struct {
	Target    string `json:"target,omitzero" alias:"ref,selector"`
	Format    string `json:"format,omitzero" enum:"markdown|md,article,text,html,title,url,value,attribute,box,checked,enabled,focused,visible"`
	Attribute string `json:"attribute,omitzero"`
	Part      int    `json:"part,omitzero" min:"0"`
	SaveAs    string `json:"save_as,omitzero" jsonschema:"name.csv or name.json"`
	Next      string `json:"next,omitzero" jsonschema:"the next-page control, to save all pages"`
	MaxPages  int    `json:"max_pages,omitzero" min:"1" max:"1000" default:"50"`
}

func (a extractArgs) Aim() string { return a.Target }

func extract(ctx context.Context, c *tools.Call, a extractArgs) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	switch {
	case err != nil:
		return tools.Result{}, err
	case a.SaveAs != "":
		return saveRecords(ctx, c, tab, a)
	case a.Next != "":
		return tools.Result{}, tools.BadArguments(`next goes with save_as, such as "rows.csv"`)
	case a.Attribute != "":
		a.Format = cmp.Or(a.Format, "attribute")
	}
	a.Format = cmp.Or(a.Format, "markdown")
	if !slices.Contains([]string{"markdown", "article", "text", "html"}, a.Format) {
		fact, err := extractFact(ctx, c, tab, a)
		return tools.Result{Content: cmp.Or(fact, "(empty)")}, err
	}

	source, read := "The page", func() (string, error) { return readPage(ctx, c, tab.Frame(), a.Format) }
	if file, ok := tab.File(); c.Element != nil {
		source = c.Element.Ref
	} else if ok && file.ContentType == "application/pdf" && a.Format != "html" {
		source = fmt.Sprintf("The PDF %q (for the page behind it, give the target \"body\")", file.Name)
		read = func() (string, error) { return readPDF(ctx, c, file) }
	}
	whole, err := tab.LongText(source+a.Format+string(tab.Frame().ID()), a.Part <= 1, read)
	if err != nil {
		return tools.Result{}, err
	}
	return partOf(source, whole, max(a.Part, 1))
}

func extractFact(ctx context.Context, c *tools.Call, tab *sandbox.Tab, a extractArgs) (string, error) {
	switch a.Format {
	case "url":
		return tab.Frame().URL(), nil
	case "title":
		var title string
		err := tab.Frame().Run(ctx, "title", &title)
		return title, err
	}
	found, err := inspect(ctx, c.Element)
	if err != nil {
		return "", err
	}
	switch a.Format {
	case "box":
		return boxText(ctx, c.Element)
	case "value":
		return found.Value, nil
	case "attribute":
		var names []string
		for _, attribute := range found.Attributes {
			if strings.EqualFold(attribute[0], strings.TrimSpace(a.Attribute)) {
				return attribute[1], nil
			}
			names = append(names, attribute[0])
		}
		return "", fmt.Errorf("%s has no attribute %q; it has %q", c.Element, a.Attribute, names)
	}
	return strconv.FormatBool(map[string]bool{
		"checked": slices.Contains(found.States, "checked"), "enabled": found.Enabled, "focused": found.Focused, "visible": found.Visible,
	}[a.Format]), nil
}

// readPage returns the frame, or the call's element, as redacted text in a format.
func readPage(ctx context.Context, c *tools.Call, frame *sandbox.Frame, format string) (whole string, err error) {
	if format == "html" {
		if c.Element != nil {
			err = c.Element.Run(ctx, "sourceMarkup", &whole)
		} else {
			err = frame.Run(ctx, "sourceMarkup", &whole)
		}
		return c.Secrets.Redact(whole), err
	}
	document, cut, err := frame.Content(ctx, c.Element)
	if err != nil {
		return "", err
	}
	if format == "article" {
		document = articleIn(document, frame.URL())
	}
	if format == "text" {
		var plain strings.Builder
		err = readability.Article{Node: document}.RenderText(&plain)
		whole = plain.String()
	} else {
		whole, err = markdown(document)
	}
	whole = outline.Defuse(whole)
	if cut {
		whole += "\n\n[the rest of this page is too large to read: give a target]"
	}
	return whole, err
}

// articleIn returns a document's main text without what surrounds it, or the document if it has no such thing.
func articleIn(document *html.Node, address string) *html.Node {
	pageURL, _ := url.Parse(address) // nil will do: the links are absolute already
	if article, err := readability.FromDocument(document, pageURL); err == nil && article.Node != nil {
		return article.Node
	}
	return document
}

func markdown(document *html.Node) (string, error) {
	written, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithSpanCellBehavior(table.SpanBehaviorMirror),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithHeaderPromotion(true),
		),
	), converter.WithEscapeMode(converter.EscapeModeDisabled)).ConvertNode(document)
	return string(written), err
}

// pdfLimits are lowered by a test.
var pdfLimits = pdftext.Limits{Text: 8 << 20, Time: time.Minute}

func readPDF(ctx context.Context, c *tools.Call, download sandbox.Download) (string, error) {
	file, err := download.Open()
	if err != nil {
		return "", err
	}
	defer file.Close()
	pages, total, err := pdftext.Read(ctx, file, download.Size, pdfLimits)
	if err != nil {
		return "", err
	}
	if strings.Join(pages, "") == "" {
		return "", errors.New("the PDF holds no text: its pages may be pictures")
	}
	var whole strings.Builder
	for i, page := range pages {
		fmt.Fprintf(&whole, "[page %d of %d]\n%s\n\n", i+1, total, outline.Defuse(c.Secrets.Redact(page)))
	}
	if len(pages) < total {
		whole.WriteString("[the other pages are left out: the PDF is too long]")
	}
	return whole.String(), nil
}
