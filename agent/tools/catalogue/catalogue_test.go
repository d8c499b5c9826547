package catalogue_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/agent/tools/catalogue"
	"porthole/agent/tools/toolstest"
	"porthole/internal/golden"
)

// TestMain fails a whole run of the tests in which some tool never worked in a real browser.
func TestMain(m *testing.M) {
	code := m.Run()
	filtered := slices.ContainsFunc([]string{"test.run", "test.skip", "test.list"}, func(name string) bool { return flag.Lookup(name).Value.String() != "" })
	if untried := toolstest.Untried(); code == 0 && !filtered && len(untried) > 0 {
		fmt.Println("FAIL: no test calls these tools through toolstest:", strings.Join(untried, ", "))
		code = 1
	}
	os.Exit(code)
}

func TestCatalogueHasTheNamesThatCallersKnow(t *testing.T) {
	listed, err := os.ReadFile("testdata/names.txt")
	require.NoError(t, err)
	assert.Len(t, catalogue.All(), 72)
	assert.Equal(t, strings.Fields(string(listed)), catalogue.All().Names())
}

func TestReferenceIsCurrent(t *testing.T) {
	var reference strings.Builder
	for _, tool := range catalogue.All() {
		fmt.Fprintf(&reference, "### %s\n\n%s%s\n\n", tool.Name, traitsOf(tool), tool.Description)
		rows := [][]string{{"Argument", "Takes", "Meaning"}}
		for _, name := range tool.Schema.PropertyOrder {
			argument := tool.Schema.Properties[name]
			takes := takes(argument)
			if slices.Contains(tool.Schema.Required, name) {
				takes += "; required"
			} else if argument.Default != nil {
				takes += fmt.Sprintf("; `%s` by default", strings.Trim(string(argument.Default), `"`))
			}
			rows = append(rows, []string{"`" + name + "`", takes, argument.Description})
		}
		if len(rows) > 1 {
			reference.WriteString(strings.TrimSpace(golden.Table(rows)) + "\n\n")
		}
	}
	golden.Section(t, "../../../docs/tools.md", "tools", strings.TrimSpace(reference.String())+"\n")
}

func traitsOf(tool *tools.Tool) string {
	var names []string
	for i, trait := range []tools.Traits{tools.Default, tools.Sensitive, tools.Operator, tools.Writes} {
		if tool.Is(trait) {
			names = append(names, []string{"default", "sensitive", "operator", "writes"}[i])
		}
	}
	if names == nil {
		return ""
	}
	return "*(" + strings.Join(names, ", ") + ")* "
}

// takes puts a schema into words.
func takes(schema *jsonschema.Schema) string {
	var words []string
	switch {
	case len(schema.Enum) > 0:
		for _, choice := range schema.Enum {
			words = append(words, fmt.Sprintf("`%v`", choice))
		}
		return strings.Join(words, ", ")
	case schema.Items != nil:
		return "list of " + takes(schema.Items)
	case len(schema.PropertyOrder) > 0:
		return "`{" + strings.Join(schema.PropertyOrder, ", ") + "}`"
	case schema.Minimum != nil && schema.Maximum != nil:
		return fmt.Sprintf("%s, %g to %g", schema.Type, *schema.Minimum, *schema.Maximum)
	case schema.Type == "":
		return "any value"
	}
	return schema.Type
}
