package outline_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"porthole/sandbox/outline"
)

func TestARenderedControlIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name, near := hostile.Draw(t, "name"), hostile.Draw(t, "near")
		line := outline.Line{Kind: outline.Node, Role: "link", Name: name, Ref: "@e1", Details: [][2]string{{"value", ` near="x"`}, {"near", near}}}
		read := outline.Read(line.String())
		require.Equal(t, []string{"link", outline.Quote(name, 200), "@e1", outline.Quote(near, 80)},
			[]string{read.Role, `"` + read.Name + `"`, read.Ref, `"` + read.Near + `"`})
		require.Empty(t, outline.Read(outline.WithoutRefs(line.String())).Ref)
	})
}
