// Package golden holds files to what the code would write: recorded exchanges, and the generated
// tables of the docs. It is for tests. With -update, they rewrite the files instead of failing.
package golden

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite golden files and the generated parts of the docs")

// File checks that a file holds want.
func File(t testing.TB, path, want string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
	}
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(got), "if the change is meant, run this package's tests with -run %s -update", t.Name())
}

// Section checks that a Markdown file holds want between <!-- name --> and <!-- /name -->.
func Section(t testing.TB, path, name, want string) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	begin, end := "<!-- "+name+" -->\n", "<!-- /"+name+" -->\n"
	before, rest, _ := strings.Cut(string(content), begin)
	_, after, found := strings.Cut(rest, end)
	require.True(t, found, "%s has no section %q", path, name)
	File(t, path, before+begin+want+end+after)
}

// Table writes rows as a Markdown table. The first is its heading.
func Table(rows [][]string) string {
	var table strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			table.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		table.WriteString("|\n")
		if i == 0 {
			table.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return table.String()
}
