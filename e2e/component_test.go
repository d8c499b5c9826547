//go:build e2e

package e2e

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools/toolstest"
)

// startVite serves a copy of testdata/react with the packages of a folder. It returns the address and the copy's path.
func startVite(t *testing.T, packages string) (url, root string) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(root, os.DirFS("testdata/react")))
	modules, err := filepath.Abs(filepath.Join(packages, "node_modules"))
	require.NoError(t, err)
	require.DirExists(t, modules, "make e2e installs it")
	require.NoError(t, os.Symlink(modules, filepath.Join(root, "node_modules")))

	vite := exec.CommandContext(t.Context(), "node", "serve.mjs")
	vite.Dir, vite.Stderr = root, os.Stderr
	output, err := vite.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, vite.Start())
	t.Cleanup(func() { _ = vite.Wait() }) // it is killed
	line, _, err := bufio.NewReader(output).ReadLine()
	require.NoError(t, err)
	go io.Copy(io.Discard, output) //nolint:errcheck // nothing more is needed from it
	return string(line), root
}

func TestComponentInViteDevelopmentBuilds(t *testing.T) {
	for packages, version := range map[string]string{"react18": "React 18", "react19": "React 19"} {
		t.Run(packages, func(t *testing.T) {
			t.Parallel()
			url, root := startVite(t, packages)
			s := toolstest.New(t)
			s.Open(url)
			s.Do("browser-wait", toolstest.Args{"text": version, "timeout": 60})
			button := s.Ref(`button "Add Kettle`)

			said := s.Do("browser-component", toolstest.Args{"target": button})
			assert.Contains(t, said, "component: AddButton\n"+`props: {"item":{"name":"Kettle","price":25},"count":0,"onAdd":"function onAdd"}`)
			assert.Contains(t, said, "source: "+root+"/src/AddButton.tsx:11:")
			assert.Contains(t, said, "code: <button onClick={onAdd}>")
			assert.Contains(t, said, "open: vscode://file"+root+"/src/AddButton.tsx:11:")
			assert.Contains(t, said, "AddButton "+root+"/src/Shop.jsx:9:")
			assert.Contains(t, said, "Shop "+root+"/src/main.jsx:4:")

			for _, count := range []string{"1", "2"} { // React renders into its two trees in turn
				s.Do("browser-interact", toolstest.Args{"action": "click", "target": button})
				assert.Contains(t, s.Do("browser-component", toolstest.Args{"target": button}), `"count":`+count)
			}
		})
	}
}
