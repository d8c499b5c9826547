package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```sh$.*?^```$|^    [^\n]*")
	// manualCommand matches a line of such a block that calls a program which is here.
	manualCommand = regexp.MustCompile(`(?m)^(?:    )?((?:\w+=\S+ )*(?:porthole|make|curl|python3) (?:.*\\\n)*.*)$`)
	ownAddress    = regexp.MustCompile(`(https?://)?(127\.0\.0\.1:7380|localhost:7380|porthole\.example)`)
	otherAddress  = regexp.MustCompile(`https?://[\w.:-]+`)
)

// standIns is what comes before each command. Those that would not end, or would build or install, are only checked.
const standIns = `set -e -o pipefail
porthole() { case $1 in serve | mcp | demo) "$BINARY" "$@" --help ;; *) "$BINARY" "$@" ;; esac; }
make() { command make --dry-run -C "$ROOT" "$@"; }
curl() { command curl --fail --header "Authorization: Bearer $SECRET" "$@"; }
python3() { (cd "$ROOT" && PORTHOLE_SERVER=$SERVICE PORTHOLE_TOKEN=$SECRET command python3 "$@"); }
jq() { cat; }
`

// manual returns the text of each page by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"../../*.md", "../../docs/*.md"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			pages[path] = string(text)
		}
	}
	return pages
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	pages, anchors := manual(t), map[string][]string{}
	for path, text := range pages {
		for _, found := range heading.FindAllStringSubmatch(strings.ToLower(text), -1) {
			anchors[path] = append(anchors[path], strings.ReplaceAll(punctuation.ReplaceAllString(found[1], ""), " ", "-"))
		}
	}
	for path, text := range pages {
		for _, found := range link.FindAllStringSubmatch(text, -1) {
			target := filepath.Join(filepath.Dir(path), cmp.Or(found[1], filepath.Base(path)))
			if _, err := os.Stat(target); assert.NoError(t, err, "a link in %s", path) && found[2] != "" {
				assert.Contains(t, anchors[target], found[2], "%s links to a heading of %s", path, target)
			}
		}
		if name := strings.TrimPrefix(path, "../../"); strings.HasPrefix(name, "docs/") {
			assert.True(t, strings.Contains(pages["../../README.md"], "]("+name+")"), "the README does not list %s", name)
		}
	}
}

// TestTheManualsCommandsWork runs them against a service, a page and a model of its own.
func TestTheManualsCommandsWork(t *testing.T) {
	const secret = "the-manuals-secret"
	u := newUser(t)
	page := u.withModel("<h1>Example</h1>", func(modeltest.Turn) modeltest.Answer {
		return modeltest.Call("finish", modeltest.Args{"answer": "Example", "output": modeltest.Args{"price": 3}})
	})
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	for name, content := range map[string]string{"price.json": `{"type": "object"}`, "task.txt": "Find the price.", "cv.pdf": "%PDF"} {
		require.NoError(t, os.WriteFile(filepath.Join(u.home, name), []byte(content), 0o600))
	}
	id := regexp.MustCompile(`· run (\S+)`).FindStringSubmatch(u.run("run", "Look", "--data-dir", "runs").stderr)[1]
	require.NoError(t, os.CopyFS(filepath.Join(u.home, "served"), os.DirFS(filepath.Join(u.home, "runs"))))
	service, _ := u.serve("--data-dir", "served", "--token", secret, "--allow-network", "127.0.0.1")
	u.env = append(u.env, "BINARY="+binary, "ROOT="+root, "SECRET="+secret, "SERVICE="+service)

	var ran int
	for path, text := range manual(t) {
		code := strings.Join(codeBlock.FindAllString(text, -1), "\n")
		for _, found := range manualCommand.FindAllStringSubmatch(code, -1) {
			line := otherAddress.ReplaceAllString(ownAddress.ReplaceAllString(found[1], "SERVICE_URL"), page)
			line = strings.NewReplacer("SERVICE_URL", service, "RUN_ID", id).Replace(line)
			command := u.command("-c", standIns+line)
			command.Path, err = exec.LookPath("bash")
			require.NoError(t, err)
			printed, err := command.CombinedOutput()
			assert.NoError(t, err, "%s: %s\n%s", filepath.Base(path), found[1], printed)
			ran++
		}
	}
	assert.Greater(t, ran, 10, "the commands were not found")
}
