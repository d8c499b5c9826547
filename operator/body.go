package operator

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/url"
	"regexp"
	"slices"

	"github.com/labstack/echo/v4"

	"porthole/operator/request"
)

// formStart tells a form from JSON. The content type cannot: curl calls whatever it sends a form.
var formStart = regexp.MustCompile(`^[\w.%\[\]-]+=`)

// parseBody gives parse a call's body as JSON, whether it came as that or as a form.
func (c *call) parseBody(parse func(body []byte) error) error {
	body, err := c.rawBody()
	if err != nil {
		return err
	}
	if c.turn != nil {
		c.intake.parsing.Lock()
		defer c.intake.parsing.Unlock()
	}
	if body, err = asJSON(c.Request().Header.Get(echo.HeaderContentType), body); err != nil {
		return err
	}
	return parse(body)
}

func asJSON(contentType string, body []byte) (_ []byte, err error) {
	var form url.Values
	switch kind, parameters, _ := mime.ParseMediaType(contentType); {
	case kind == echo.MIMEMultipartForm:
		form, err = readMultipart(multipart.NewReader(bytes.NewReader(body), parameters["boundary"]))
	case formStart.Match(body):
		form, err = parseForm(string(bytes.TrimSpace(body)))
	default:
		return body, nil
	}
	if err != nil {
		return nil, request.Invalid("", "the body is not a valid form: %.200v", err)
	}
	return request.FormJSON(form)
}

// readMultipart returns a form's fields, with its uploads as the field "files".
func readMultipart(reader *multipart.Reader) (url.Values, error) {
	form, err := reader.ReadForm(request.MaxBody) // all of it fits in memory
	if err != nil {
		return nil, err
	}
	for _, field := range slices.Sorted(maps.Keys(form.File)) {
		for _, upload := range form.File[field] {
			file, err := upload.Open()
			if err != nil {
				return nil, err
			}
			content, _ := io.ReadAll(file)
			encoded, _ := json.Marshal(request.File{Name: upload.Filename, Content: content})
			form.Value["files"] = append(form.Value["files"], string(encoded))
		}
	}
	return form.Value, nil
}

// decodeBody reads a call's body into a struct with the tags of package loose.
func (c *call) decodeBody(into any) error {
	return c.parseBody(func(body []byte) error { return request.Decode(body, into) })
}
