package operator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"

	"porthole/internal/golden"
	"porthole/operator"
	"porthole/operator/request"
)

// TestTheManualIsCurrent makes the manual's tables from the declarations.
func TestTheManualIsCurrent(t *testing.T) {
	for name, rows := range map[string][][]string{
		"fields": append([][]string{{"Field", "Takes", "Default", "Meaning"}}, fieldRows("", request.Schema())...),
		"flags":  flagRows(t),
		"routes": append([][]string{{"Call", "Does"}}, operator.Summaries()...),
	} {
		golden.Section(t, "../docs/api.md", name, golden.Table(rows))
	}
}

func fieldRows(prefix string, object *jsonschema.Schema) (rows [][]string) {
	for _, name := range object.PropertyOrder {
		field := object.Properties[name]
		rows = append(rows, []string{"`" + prefix + name + "`", takes(field), strings.Trim(string(field.Default), `"`), field.Description})
		if name == "browser" {
			rows = append(rows, fieldRows(name+".", field)...)
		}
	}
	return rows
}

func takes(field *jsonschema.Schema) string {
	switch {
	case field.Enum != nil:
		return "`" + strings.ReplaceAll(strings.Trim(fmt.Sprint(field.Enum), "[]"), " ", "`, `") + "`"
	case field.Items != nil:
		return "list of " + takes(field.Items)
	case field.PropertyOrder != nil && len(field.PropertyOrder) < 5:
		return "`{" + strings.Join(field.PropertyOrder, ", ") + "}`"
	case field.AdditionalProperties != nil:
		return "object of " + takes(field.AdditionalProperties)
	case field.Minimum != nil && field.Maximum != nil:
		return fmt.Sprint(*field.Minimum, " to ", *field.Maximum)
	case field.Type == "string":
		return "text"
	}
	return field.Type
}

func flagRows(t *testing.T) [][]string {
	parser, err := kong.New(&operator.Config{}, kong.NoDefaultHelp())
	require.NoError(t, err)
	rows := [][]string{{"Flag", "Default", "Meaning"}}
	for _, flag := range parser.Model.Flags {
		rows = append(rows, []string{"`" + strings.TrimSpace("--"+flag.Name+" "+flag.PlaceHolder) + "`", flag.Default, flag.Help})
	}
	return rows
}
