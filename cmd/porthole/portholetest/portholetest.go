// Package portholetest builds and starts the real program, for tests and benchmarks that need a process of its own.
// A service inside the test's process is cheaper: see operatortest.
package portholetest

import (
	"bufio"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// Build compiles the program into dir, as GOFLAGS says, and returns its path.
func Build(dir string) (string, error) {
	path := filepath.Join(dir, "porthole")
	// Linking takes half as long without the debugger's tables.
	if out, err := exec.Command("go", "build", "-ldflags=-w", "-o", path, "porthole/cmd/porthole").CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return path, nil
}

// Serve starts a `porthole serve` command, and returns its address once it listens. The caller stops it and waits for it.
func Serve(command *exec.Cmd) (url string, err error) {
	stdout, err := command.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := command.Start(); err != nil {
		return "", err
	}
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if url, ok := strings.CutPrefix(lines.Text(), "Porthole is listening on "); ok {
			return url, nil
		}
	}
	return "", errors.Join(errors.New("porthole serve ended before it listened"), command.Wait())
}
