//go:build e2e

package examples

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
)

func TestEachExampleGetsTheAnswerOrFails(t *testing.T) {
	const token = "a-token-for-the-examples"
	service, task := serve(t, func(modeltest.Turn) {}, token)
	built := filepath.Join(t.TempDir(), "example")
	out, err := exec.Command("go", "build", "-o", built, "./go").CombinedOutput()
	require.NoError(t, err, string(out))

	for name, example := range map[string]struct {
		command []string
		prints  string
	}{
		"curl":       {[]string{"curl/stream.sh"}, `"final_result":"` + strings.ReplaceAll(answer, `"`, `\"`)},
		"javascript": {[]string{"node", "javascript/stream.js"}, answer},
		"python":     {[]string{"python3", "python/wait.py"}, answer},
		"go":         {[]string{built}, answer},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := func(token string) (string, error) {
				var stdout bytes.Buffer
				command := exec.CommandContext(t.Context(), example.command[0], append(example.command[1:], task)...)
				command.Env = append(os.Environ(), "PORTHOLE_SERVER="+service.URL, "PORTHOLE_TOKEN="+token, "no_proxy=*")
				command.Stdout, command.Stderr = &stdout, t.Output()
				err := command.Run()
				return stdout.String(), err
			}
			printed, err := run(token)
			require.NoError(t, err)
			assert.Contains(t, printed, example.prints)

			_, err = run("another-token")
			assert.Error(t, err)
		})
	}
}
