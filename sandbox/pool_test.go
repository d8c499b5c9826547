package sandbox_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"porthole/sandbox"
	"porthole/sandbox/guard"
	"porthole/sandbox/sandboxtest"
)

// ownTemp gives the test a temporary folder that is short enough for the browser's socket.
func ownTemp(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "t")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	t.Setenv("TMPDIR", dir)
	return dir
}

// groupLives reports whether a process group has a member that is more than a zombie.
func groupLives(group int) bool {
	processes, err := procfs.AllProcs()
	if err != nil { // macOS, whose init leaves no zombies
		return syscall.Kill(-group, 0) == nil
	}
	return slices.ContainsFunc(processes, func(process procfs.Proc) bool {
		stat, err := process.Stat()
		return err == nil && stat.PGRP == group && stat.State != "Z"
	})
}

func TestNothingIsLeftOfAPoolHoweverItsBrowsersEnd(t *testing.T) {
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": "page"})
	config := sandboxtest.Config(t)
	config.Spares = 1
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	temp := ownTemp(t)
	orphan := filepath.Join(temp, "porthole-t1")
	require.NoError(t, os.Mkdir(orphan, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(orphan, "owner.lock"), nil, 0o600))

	pool := sandbox.NewPool(config)
	info, err := pool.Ready(t.Context())
	require.NoError(t, err)
	assert.Contains(t, info.Version, "Chrome/")
	assert.True(t, info.CanRecord)
	var run listener
	take := func() *sandbox.Browser {
		browser, err := pool.Take(t.Context(), run.options(sandbox.Options{Record: true}))
		require.NoError(t, err)
		tab := sandboxtest.Load(t, browser, site.URL)
		assert.Empty(t, sandboxtest.Eval[string](t, tab, `document.cookie + (localStorage.kept ?? "")`), "runs share nothing")
		sandboxtest.Eval[any](t, tab, `document.cookie = localStorage.kept = "a=1"`)
		return browser
	}
	closed, killed, forgotten := take(), take(), take()

	require.NoError(t, closed.Close(t.Context()))
	require.ErrorIs(t, closed.Err(), sandbox.ErrClosed)
	tab := activeTab(t, killed)
	require.NoError(t, syscall.Kill(killed.PID(), syscall.SIGKILL))
	<-killed.Done()
	_, err = tab.Navigate(t.Context(), site.URL)
	require.ErrorIs(t, err, sandbox.ErrDied)
	assert.Equal(t, "page", bodyText(t, activeTab(t, forgotten)), "other runs go on")
	hurried, cancel := context.WithCancel(t.Context())
	cancel()
	if browser, err := pool.Take(hurried, sandbox.Options{}); err == nil {
		require.NoError(t, browser.Close(t.Context()))
	}
	pool.Close()

	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
	for _, browser := range []*sandbox.Browser{closed, killed, forgotten} {
		assert.Eventually(t, func() bool { return !groupLives(browser.PID()) }, eventually, 10*time.Millisecond)
	}
	_, err = pool.Take(t.Context(), sandbox.Options{})
	require.Error(t, err)
}

func TestABrowserThatCannotStartSaysHowToMendIt(t *testing.T) {
	t.Setenv("CANARY_API_KEY", "canary")
	dir := t.TempDir()
	for script, want := range map[string]string{
		"":                               "--browser",
		`echo "oops$CANARY_API_KEY" >&2`: `It printed: "oops"`, // and so it has none of our variables
		`echo "No usable sandbox!" >&2`:  "--no-sandbox",
	} {
		config := sandboxtest.Config(t)
		config.Path = filepath.Join(dir, "missing")
		if script != "" {
			config.Path = filepath.Join(dir, "browser")
			require.NoError(t, os.WriteFile(config.Path, []byte("#!/bin/sh\n"+script), 0o700))
		}
		pool := sandbox.NewPool(config)
		_, err := pool.Ready(t.Context())
		require.ErrorContains(t, err, want)
		_, err = pool.Take(t.Context(), sandbox.Options{})
		require.ErrorContains(t, err, want)
		pool.Close()
	}
}

func TestARefusedAddressIsNamedWithItsFlag(t *testing.T) {
	t.Parallel()
	var reached atomic.Int32
	private := sandboxtest.Serve(t, sandboxtest.Pages{"/": func(http.ResponseWriter, *http.Request) { reached.Add(1) }})
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<img src="` + private.URL + `"><img src="` + private.URL + `/?2">`})
	config := sandboxtest.Config(t)
	var err error
	config.Guard, err = guard.New([]string{strings.TrimPrefix(site.URL, "http://")}, "--allow-network")
	require.NoError(t, err)
	pool := sandbox.NewPool(config)
	defer pool.Close()
	var run listener
	browser, err := pool.Take(t.Context(), run.options(patient))
	require.NoError(t, err)

	tab := sandboxtest.Load(t, browser, site.URL)
	_, err = tab.Navigate(t.Context(), private.URL)

	require.ErrorAs(t, err, new(*guard.Refusal))
	require.ErrorContains(t, err, "--allow-network")
	assert.Zero(t, reached.Load())
	_, troubles, _ := run.heard()
	require.Len(t, troubles, 1, "one refusal is told once for each page")
	assert.Contains(t, troubles[0], sandbox.TroubleNetwork)
}
