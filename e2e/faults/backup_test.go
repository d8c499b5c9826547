//go:build e2e

package faults

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestABackupIsRestoredAndBuysNothingAgain runs the manual's own commands.
func TestABackupIsRestoredAndBuysNothingAgain(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/deployment.md")
	require.NoError(t, err)
	commands := regexp.MustCompile(`(?m)^    (.*porthole\.tar\.gz.*)$`).FindAllStringSubmatch(string(manual), -1)
	require.Len(t, commands, 2)

	s := newSite(t)
	n := newNode(t, s, "--data-dir", "porthole")
	whileStopped := func(command string) {
		require.NoError(t, n.wait())
		shell := exec.Command("sh", "-ec", strings.ReplaceAll(command, "/var/lib", n.home))
		shell.Dir = n.home
		printed, err := shell.CombinedOutput()
		require.NoError(t, err, string(printed))
		n.start()
	}
	n.start()
	asked, release := s.hold("before")
	before := s.buy("before", n.Client, n.Client, nil)
	await(t, "the model's turn", asked)
	_, err = n.Start(t.Context(), s.request("waiting"))
	require.NoError(t, err)
	n.signal(syscall.SIGTERM)
	n.awaitUnready("stopping")
	release()
	whileStopped(commands[0][1])
	require.Equal(t, bought, s.buy("waiting", n.Client, n.Client, nil).audit(n.Client))

	n.signal(syscall.SIGTERM)
	whileStopped(commands[1][1])
	before.audit(n.Client)
	assert.Contains(t, s.buy("waiting", n.Client, n.Client, nil).done().Errors, "restored from a copy")
	assert.Equal(t, bought, s.buy("afterwards", n.Client, n.Client, nil).audit(n.Client))
	assert.Len(t, s.orders("waiting"), 1)
}
