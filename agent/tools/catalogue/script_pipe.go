package catalogue

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"porthole/agent/tools"
	"porthole/internal/loose"
)

type pipeArgs struct {
	scriptArgs
	Name   string `json:"name,omitzero" alias:"file,filename,path,saveAs,output" max:"200" jsonschema:"of the file"`
	Format string `json:"format,omitzero" alias:"as,encoding" enum:"json,yaml,csv,text,base64,binary" jsonschema:"by the name, else json. base64 encodes the value; binary decodes a data URL or base64 into its bytes"`
}

var pipeFormats = map[string]struct {
	extension, contentType string
	encode                 func(json.RawMessage) ([]byte, error)
}{
	"json": {".json", "application/json", func(value json.RawMessage) ([]byte, error) { return []byte(indented(value)), nil }},
	"yaml": {".yaml", "application/yaml", asYAML},
	"csv":  {".csv", "text/csv; charset=utf-8", asCSV},
	"text": {".txt", "text/plain", func(value json.RawMessage) ([]byte, error) { return []byte(valueText(value)), nil }},
	"base64": {".b64", "text/plain", func(value json.RawMessage) ([]byte, error) {
		return base64.StdEncoding.AppendEncode(nil, []byte(valueText(value))), nil
	}},
	"binary": {".bin", "application/octet-stream", func(value json.RawMessage) ([]byte, error) {
		written := valueText(value)
		body, err := base64.StdEncoding.DecodeString(written[strings.LastIndex(written, ",")+1:])
		if err != nil {
			return nil, errors.New("for binary, the value must be base64 or a data URL that holds it")
		}
		return body, nil
	}},
}

var formatsByExtension = map[string]string{"": "json", ".json": "json", ".yaml": "yaml", ".yml": "yaml", ".csv": "csv", ".b64": "base64"}

func pipe(ctx context.Context, c *tools.Call, a pipeArgs) (tools.Result, error) {
	if c.Files == nil {
		return tools.Result{}, tools.ErrNoFiles
	}
	value, effects, err := a.run(ctx, c)
	if err != nil {
		return tools.Result{}, err
	}
	if len(value) == 0 {
		return tools.Result{}, errors.New("the script ran, but its value is undefined, so no file was written")
	}
	kind := cmp.Or(a.Format, formatsByExtension[strings.ToLower(path.Ext(a.Name))], "text")
	format := pipeFormats[kind]
	body, err := format.encode(c.Secrets.RedactData(value)) // before an encoding disguises a secret
	if err != nil {
		return tools.Result{}, err
	}
	contentType := format.contentType
	if kind == "binary" {
		contentType = http.DetectContentType(body)
	}
	name, err := c.KeepFile(ctx, cmp.Or(strings.TrimSpace(a.Name), "value"+format.extension), contentType, body)
	return tools.Tell(fmt.Sprintf("Wrote %q (%s, %d bytes).", name, kind, len(body)), effects), err
}

// asYAML keeps the order of an object's members.
func asYAML(value json.RawMessage) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(value, &document); err != nil {
		return nil, fmt.Errorf("the value cannot be written as YAML, but can as json: %w", err)
	}
	var loosen func(*yaml.Node)
	loosen = func(node *yaml.Node) {
		node.Style = 0
		for _, child := range node.Content {
			loosen(child)
		}
	}
	loosen(&document)
	return yaml.Marshal(&document)
}

// asCSV takes CSV text, a list of rows, or a list of objects whose members are the columns. No cell stays a formula.
func asCSV(value json.RawMessage) ([]byte, error) {
	var lists [][]loose.Text
	var objects []json.RawMessage
	switch {
	case value[0] == '"':
		written := valueText(value)
		reader := csv.NewReader(strings.NewReader(written))
		reader.FieldsPerRecord, reader.LazyQuotes = -1, true
		rows, err := reader.ReadAll()
		if !slices.ContainsFunc(slices.Concat(rows...), func(cell string) bool { return asText(cell) != cell }) {
			return []byte(written), err
		}
		return writeCSV(rows), err
	case json.Unmarshal(value, &lists) == nil:
		rows := make([][]string, len(lists))
		for i, list := range lists {
			for _, cell := range list {
				rows[i] = append(rows[i], string(cell))
			}
		}
		return writeCSV(rows), nil
	case json.Unmarshal(value, &objects) == nil:
		var all sheet
		for _, object := range objects {
			names, cells := membersOf(object)
			all.add(names, [][]string{cells}, strings.Clone)
		}
		return all.csv(), nil
	}
	return nil, errors.New("for csv, the value must be a text, a list of rows or a list of objects")
}

// membersOf returns an object's names and values in their order. Any other value is one member.
func membersOf(value json.RawMessage) (names, values []string) {
	var member loose.Text
	if value[0] != '{' {
		_ = member.UnmarshalJSON(value) // it takes any value
		return []string{"value"}, []string{string(member)}
	}
	members := json.NewDecoder(bytes.NewReader(value))
	for _, _ = members.Token(); members.More(); { // the object is valid
		name, _ := members.Token()
		_ = members.Decode(&member)
		names, values = append(names, fmt.Sprint(name)), append(values, string(member))
	}
	return names, values
}
