package catalogue

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/google/jsonschema-go/jsonschema"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/internal/text"
)

type pdfArgs struct {
	Format     string  `json:"format,omitzero" alias:"paper,paperFormat,paperSize,size" enum:"Letter,Legal,Tabloid,A3,A4,A5,A6" default:"Letter"`
	Width      inches  `json:"width,omitzero" alias:"paperWidth" jsonschema:"in place of the format's: inches, or with a unit such as 80mm"`
	Height     inches  `json:"height,omitzero" alias:"paperHeight"`
	Landscape  bool    `json:"landscape,omitzero"`
	Margin     *margin `json:"margin,omitzero" alias:"margins" jsonschema:"one length, or top, right, bottom and left; 1cm by default"`
	Scale      float64 `json:"scale,omitzero" min:"0.1" max:"2"`
	Background bool    `json:"background,omitzero" alias:"printBackground" default:"true"`
	Pages      string  `json:"pages,omitzero" alias:"pageRanges,range" jsonschema:"such as 1-3,5"`
	Header     string  `json:"header,omitzero" alias:"headerTemplate" jsonschema:"HTML; elements of class title, url, date, pageNumber or totalPages are filled in"`
	Footer     string  `json:"footer,omitzero" alias:"footerTemplate"`
	Furniture  bool    `json:"displayHeaderFooter,omitzero" jsonschema:"print the browser's own where none is given"`
	CSSSize    bool    `json:"preferCSSPageSize,omitzero"`
	SaveAs     string  `json:"save_as,omitzero" alias:"name,filename,file,path" default:"page" jsonschema:"the file's name"`
}

var papers = map[string][2]inches{
	"Letter": {8.5, 11}, "Legal": {8.5, 14}, "Tabloid": {11, 17},
	"A3": {11.69, 16.54}, "A4": {8.27, 11.69}, "A5": {5.83, 8.27}, "A6": {4.13, 5.83},
}

// inches is a length that may be written with a unit.
type inches float64

var lengthPattern = regexp.MustCompile(`^(\d*\.?\d+) *(in|cm|mm|px|pt|)$`)

func (n *inches) UnmarshalJSON(data []byte) error {
	const longest = 200
	match := lengthPattern.FindStringSubmatch(strings.ToLower(strings.Trim(string(data), `" `)))
	if match != nil {
		number, _ := strconv.ParseFloat(match[1], 64) // the pattern admits only numbers
		*n = inches(number / map[string]float64{"": 1, "in": 1, "cm": 2.54, "mm": 25.4, "px": 96, "pt": 72}[match[2]])
	}
	if match == nil || *n > longest {
		return fmt.Errorf(`give up to %d inches, or a length such as "10mm", not %.40s`, longest, data)
	}
	return nil
}

func (inches) JSONSchema() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }

type margin struct {
	Top    inches `json:"top,omitzero"`
	Right  inches `json:"right,omitzero"`
	Bottom inches `json:"bottom,omitzero"`
	Left   inches `json:"left,omitzero"`
}

func (m *margin) UnmarshalJSON(data []byte) error {
	if bytes.Contains(data, []byte("{")) {
		return loose.DecodeStruct(data, m)
	}
	err := json.Unmarshal(data, &m.Top)
	m.Right, m.Bottom, m.Left = m.Top, m.Top, m.Top
	return err
}

var pdfPage = regexp.MustCompile(`/Type /Page\b`)

func printPDF(ctx context.Context, c *tools.Call, a pdfArgs) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	params := page.PrintToPDFParams{
		PaperWidth: float64(cmp.Or(a.Width, papers[a.Format][0])), PaperHeight: float64(cmp.Or(a.Height, papers[a.Format][1])),
		Landscape: &a.Landscape, Scale: a.Scale, PrintBackground: &a.Background, PageRanges: a.Pages, PreferCSSPageSize: &a.CSSSize,
		DisplayHeaderFooter: new(a.Furniture || a.Header+a.Footer != ""), HeaderTemplate: a.furnish(a.Header), FooterTemplate: a.furnish(a.Footer),
		GenerateTaggedPDF: new(false), TransferMode: page.PrintToPDFTransferModeReturnAsStream,
	}
	if m := a.Margin; m != nil {
		params.MarginTop, params.MarginRight = new(float64(m.Top)), new(float64(m.Right))
		params.MarginBottom, params.MarginLeft = new(float64(m.Bottom)), new(float64(m.Left))
	}
	// Laying out a long page can keep it busy for longer than a frozen one is given, so this goes to the bare session.
	if dialog := tab.Dialog(); dialog != nil {
		return tools.Result{}, dialog
	}
	if len(c.Secrets.Names()) > 0 {
		for _, frame := range tab.Frames() {
			defer frame.Run(context.WithoutCancel(ctx), "unmaskAfterPrint", nil) //nolint:errcheck // a document that has gone needs none
			if err := frame.Run(ctx, "maskForPrint", nil); err != nil {
				return tools.Result{}, fmt.Errorf("the page was not printed, since its secrets could not be hidden: %w", err)
			}
		}
	}
	printing, cancel := context.WithTimeoutCause(ctx, 2*resourceTimeout, fmt.Errorf("printing took over %s", 2*resourceTimeout))
	defer cancel()
	printed, err := cdp.Call(printing, tab.Session(), page.PrintToPDF, params)
	if err != nil {
		return tools.Result{}, fmt.Errorf("the page was not printed: %w", err)
	}
	body, err := readStream(printing, tab.Session(), printed.Stream)
	if err != nil {
		return tools.Result{}, err
	}
	name, err := c.KeepFile(ctx, withExtension(a.SaveAs, "pdf"), "application/pdf", body)
	return tools.Say("Printed %s to %q (%d bytes).", text.Count(len(pdfPage.FindAllIndex(body, -1)), "page", "pages"), name, len(body)), err
}

// furnish returns the template of a header or a footer. Chromium's own size for its text is too small to read.
func (a pdfArgs) furnish(html string) string {
	if html == "" && a.Furniture {
		return ""
	}
	return `<div style="font-size: 9px; width: 100%; margin: 0 1cm">` + html + "</div>"
}
