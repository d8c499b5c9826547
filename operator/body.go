package operator

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/labstack/echo/v4"

	"porthole/internal/loose"
	"porthole/operator/request"
)

// formStart tells a form from JSON. The content type cannot: curl calls whatever it sends a form.
var formStart = regexp.MustCompile(`^[\w.%\[\]-]+=`)

// jsonBody returns a call's body as JSON, whether it came as that or as a form.
func (c *call) jsonBody() ([]byte, error) {
	body, err := c.rawBody()
	if err != nil {
		return nil, err
	}
	var form url.Values
	switch kind, parameters, _ := mime.ParseMediaType(c.Request().Header.Get(echo.HeaderContentType)); {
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

// discardBody lets a caller finish sending what has been refused. Many clients read no reply until they have, and
// would report a broken connection in its place.
func discardBody(c echo.Context) {
	const mostBytes, longest = 8 * request.MaxBody, 10 * time.Second
	control := http.NewResponseController(c.Response().Writer)
	if control.Flush() == nil && control.SetReadDeadline(time.Now().Add(longest)) == nil {
		_, _ = io.CopyN(io.Discard, c.Request().Body, mostBytes)
	}
}

// parseForm is url.ParseQuery, with a semicolon as plain text, which is how browsers and curl leave it.
func parseForm(encoded string) (url.Values, error) {
	return url.ParseQuery(strings.ReplaceAll(encoded, ";", "%3B"))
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
	body, err := c.jsonBody()
	if err != nil {
		return err
	}
	return request.Decode(body, into)
}

// query returns a call's query, less what is not addressed to its route.
func (c *call) query() (url.Values, error) {
	query, err := parseForm(c.QueryString())
	if err != nil {
		return nil, request.Invalid("", "the query is not valid: %.200v; write a percent sign as %%25", err)
	}
	query.Del(linkParameter)
	query.Del("stream") // r3labs/sse adds the name that it subscribes under
	return query, nil
}

// decodeQuery reads a call's whole query into a struct with the tags of package loose.
func (c *call) decodeQuery(into any) error {
	query, err := c.query()
	if err != nil {
		return err
	}
	return decodeForm(query, into)
}

func decodeForm(form url.Values, into any) error {
	encoded, err := request.FormJSON(form)
	if err != nil {
		return err
	}
	return request.Decode(encoded, into)
}

// splitQuery reads the part of a call's query that a schema names into its struct, and returns the rest.
func (c *call) splitQuery(schema *jsonschema.Schema, into any) (rest url.Values, err error) {
	if rest, err = c.query(); err != nil {
		return nil, err
	}
	named := url.Values{}
	for name, values := range rest {
		if slices.ContainsFunc(schema.PropertyOrder, func(known string) bool { return loose.Fold(known) == loose.Fold(name) }) {
			named[name] = values
			delete(rest, name)
		}
	}
	return rest, decodeForm(named, into)
}

// param returns a part of the path. The router leaves it escaped if the path has more than one escaped form.
func (c *call) param(name string) string {
	value := c.Param(name)
	if c.Request().URL.RawPath != "" {
		value, _ = url.PathUnescape(value) // net/http has refused a path that is badly escaped
	}
	return value
}

// sendJSON answers with a value. Links and messages in it stay as people would copy them, with no escapes for HTML.
func sendJSON(c echo.Context, status int, value any) error {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(body.Len()))
	return c.JSONBlob(status, body.Bytes())
}
