// Package imports holds the test that keeps the module's layers apart. It has no code of its own.
package imports

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mayImport lists, for each top-level folder of the product, the others that it may use.
var mayImport = map[string][]string{
	"cmd":      {"operator", "agent", "sandbox", "stream", "web", "internal"},
	"operator": {"agent", "sandbox", "stream", "web", "internal"},
	"agent":    {"sandbox", "stream", "internal"},
	"sandbox":  {"stream", "internal"},
	"stream":   {"internal"},
	"web":      {},
	"internal": {},
}

// outsiders use the product from outside, and may import any of it.
var outsiders = []string{"bench", "e2e", "examples", "testdata"}

func TestImportsGoOneWay(t *testing.T) {
	for _, line := range goList(t, nil, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "porthole/...") {
		paths := strings.Fields(line)
		from, _ := folder(paths[0])
		if slices.Contains(outsiders, from) {
			continue
		}
		require.Contains(t, mayImport, from, "a new top-level folder needs its place among the layers")
		for _, path := range paths[1:] {
			if to, ours := folder(path); ours && to != from {
				assert.Contains(t, mayImport[from], to, "%s must not import %s", paths[0], path)
			}
		}
	}
}

func TestTheBinaryHasNoCgoAndNoTestCode(t *testing.T) {
	// With cgo off, a file that needs it would be left out and not noticed.
	lines := goList(t, []string{"CGO_ENABLED=1"}, "-deps", "-f", "{{.ImportPath}} {{if and .CgoFiles (not .Standard)}}cgo{{end}}", "porthole/cmd/...")
	for _, line := range lines {
		path, mark, _ := strings.Cut(line, " ")
		assert.Empty(t, mark, "%s uses cgo", path)
		assert.NotContains(t, path, "testify")
	}
}

// folder returns the top-level folder of an import path, and whether the path is in this module.
func folder(path string) (string, bool) {
	inside, ours := strings.CutPrefix(path, "porthole/")
	top, _, _ := strings.Cut(inside, "/")
	return top, ours
}

func goList(t *testing.T, env []string, args ...string) []string {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	list.Env = append(os.Environ(), env...)
	list.Stderr = t.Output()
	out, err := list.Output()
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}
