// Package chromium finds, starts and ends Chromium processes, and leaves none of their files behind.
// It hands over a DevTools transport and does not speak on it. It runs on Linux and macOS.
package chromium

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

var (
	// shells start in less than half the time of a full browser, so they come first.
	shells = []string{
		"chromium-headless-shell", "chrome-headless-shell", "headless-shell", "headless_shell",
		"/usr/lib/chromium/chromium-headless-shell",
		"/usr/lib64/chromium-browser/headless_shell",
		"/headless-shell/headless-shell",
	}
	fullBrowsers = []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
		"/usr/bin/chromium", "/opt/google/chrome/chrome", "/snap/bin/chromium",
	}
	macBundles = []string{
		"Applications/Chromium.app/Contents/MacOS/Chromium",
		"Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	}
)

// IsShell reports whether a program is, by its name, the headless shell and not the full browser.
func IsShell(path string) bool { return strings.Contains(filepath.Base(path), "headless") }

// Find returns the program to run: the named one if there is a name, else the best that is installed.
// A window or an extension needs the full browser.
func Find(name string, full bool) (string, error) {
	if name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("no browser at %q: give --browser the path of Chromium or Chrome, or leave it out", name)
		}
		return filepath.Abs(path)
	}
	candidates := slices.Concat(shells, fullBrowsers)
	if full {
		candidates = slices.Clone(fullBrowsers)
	}
	home, _ := os.UserHomeDir()
	for _, bundle := range macBundles {
		candidates = append(candidates, filepath.Join("/", bundle), filepath.Join(home, bundle))
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	install := "apt install chromium-headless-shell"
	switch {
	case runtime.GOOS == "darwin":
		install = "brew install --cask google-chrome"
	case full:
		install = "apt install chromium"
	}
	return "", errors.New("no browser found: install Chromium or Chrome (" + install + "), or give its path with --browser")
}
