package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"porthole/operator/request"
)

// requestGroup heads the request's flags in the help.
const requestGroup = "Request"

var (
	// notFlags are the request's fields that porthole run gets some other way.
	notFlags = []string{"task", "model", "base_url", "api_key", "copilotModel"}
	// confidential fields are variables too, since other users of a machine can read a command line.
	confidential = []string{"secrets", "webhook_secret", "browser.proxy", "browser.http_auth"}
)

// newRequestFlags returns a pointer to a struct that has a kong flag for each field of a request.
// The flags hold text, so that the request's own parser stays the one judge of every value.
func newRequestFlags() any {
	var fields []reflect.StructField
	add := func(path string, schema *jsonschema.Schema) {
		kind, tag := flagFor(path, schema)
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", len(fields)), Type: kind, Tag: tag})
	}
	whole := request.Schema()
	for _, name := range whole.PropertyOrder {
		switch schema := whole.Properties[name]; {
		case name == "browser": // --browser itself names the program
			for _, member := range schema.PropertyOrder {
				add(name+"."+member, schema.Properties[member])
			}
		case !slices.Contains(notFlags, name):
			add(name, schema)
		}
	}
	return reflect.New(reflect.StructOf(fields)).Interface()
}

func flagFor(path string, schema *jsonschema.Schema) (reflect.Type, reflect.StructTag) {
	kind, placeholder, more := reflect.TypeFor[string](), "TEXT", ""
	help := strings.TrimSuffix(schema.Description, ".") + "."
	switch {
	case path == "files":
		kind, placeholder, more = reflect.TypeFor[[]string](), "PATH", `sep:"none"`
	case path == "browser.viewport":
		placeholder = "WIDTHxHEIGHT"
	case strings.HasSuffix(path, "_url"), path == "browser.proxy":
		placeholder = "URL"
	case strings.HasSuffix(path, "timeout"), path == "keep_open":
		placeholder = "SECONDS"
	case len(schema.Enum) > 0:
		placeholder = strings.ReplaceAll(strings.Trim(fmt.Sprint(schema.Enum), "[]"), " ", "|")
	case schema.Type == "array":
		kind = reflect.TypeFor[[]string]()
	case schema.Type == "boolean":
		kind, placeholder = reflect.TypeFor[*bool](), ""
		if string(schema.Default) == "true" {
			more = `negatable:""`
		}
	case schema.Type == "object":
		placeholder = "JSON|@FILE"
	case schema.Type == "integer", schema.Type == "number":
		placeholder = "N"
	}
	if len(schema.Default) > 0 {
		help += fmt.Sprintf(" Default: %s.", strings.Trim(string(schema.Default), `"`))
	}
	if !slices.Contains(confidential, path) {
		more += ` env:"-"`
	}
	return kind, reflect.StructTag(fmt.Sprintf(`field:%q name:%q group:%q placeholder:%q help:%q %s`,
		path, strings.NewReplacer("_", "-", ".", "-").Replace(path), requestGroup, placeholder, strings.ReplaceAll(help, "$", "$$"), more))
}

// requestForm returns the fields that were given, as a form would send them.
func requestForm(flags any) (url.Values, error) {
	form := url.Values{}
	for field, value := range reflect.ValueOf(flags).Elem().Fields() {
		if value.IsZero() {
			continue
		}
		name := field.Tag.Get("field")
		given := fmt.Sprint(reflect.Indirect(value))
		list, isList := reflect.TypeAssert[[]string](value)
		path, isPath := strings.CutPrefix(given, "@")
		var err error
		switch {
		case name == "files":
			given, err = filesJSON(list)
		case isList:
			given = strings.Join(list, "\n")
		case isPath && strings.HasSuffix(field.Tag.Get("placeholder"), "@FILE"):
			given, err = readText(path)
		}
		if err != nil {
			return nil, wrongCallf("--%s: %w", field.Tag.Get("name"), err)
		}
		form.Set(name, given)
	}
	return form, nil
}

func filesJSON(paths []string) (string, error) {
	var files []map[string]string
	for _, path := range paths {
		content, err := readFile(path)
		if err != nil {
			return "", err
		}
		files = append(files, map[string]string{"name": filepath.Base(path), "content_base64": base64.StdEncoding.EncodeToString(content)})
	}
	listed, err := json.Marshal(files)
	return string(listed), err
}

// readFile reads a file, or standard input for "-", unless it is more than a request can hold.
func readFile(path string) ([]byte, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	content, err := io.ReadAll(io.LimitReader(file, request.MaxBody+1))
	if len(content) > request.MaxBody {
		return nil, fmt.Errorf("%s is more than the %d MiB that a request can hold", file.Name(), request.MaxBody>>20)
	}
	return content, err
}

func readText(path string) (string, error) {
	content, err := readFile(path)
	if err != nil {
		return "", err
	}
	if content, err = request.Text(content); err != nil {
		return "", fmt.Errorf("%s is not UTF-8 text", path)
	}
	return string(content), nil
}
