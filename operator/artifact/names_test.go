package artifact

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"porthole/sandbox"
)

func TestNames(t *testing.T) {
	taken := Names{}
	for _, c := range [][3]string{
		{"Größe 1.pdf", KindFile, "Größe 1.pdf"},
		{"größe 1.pdf", KindFile, "größe 1-2.pdf"},
		{`../../etc\passwd`, sandbox.KindDownload, "passwd"},
		{"..", KindFile, "file"},
		{"TRACE", sandbox.KindDownload, "file-TRACE"},
		{"SCREENSHOT", KindFile, "SCREENSHOT"},
		{"SCREENSHOT", KindFile, "file-SCREENSHOT-2"},
		{"RECORDING-3", sandbox.KindRecording, "RECORDING"},
		{"RECORDING-4", sandbox.KindRecording, "RECORDING-2"},
	} {
		assert.Equal(t, c[2], taken.Choose(c[0], c[1]))
	}
}

func TestNamesAreSafeAndUnique(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		taken, seen := Names{}, map[string]bool{}
		wanted := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"SCREENSHOT", "output", "a.txt", "a-2.txt", strings.Repeat("ü", 300)}))
		for _, name := range rapid.SliceOfN(wanted, 1, 10).Draw(t, "names") {
			got := taken.Choose(name, KindFile)
			assert.True(t, filepath.IsLocal(got) && filepath.Base(got) == got && utf8.ValidString(got) && len(got) < 200, got)
			assert.False(t, seen[got] || reservedName.MatchString(got), got)
			seen[got] = true
		}
	})
}
