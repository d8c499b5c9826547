package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/procfs"
	"github.com/tiktoken-go/tokenizer"

	"porthole/sandbox/chromium"
)

// rig is what all measurements share.
type rig struct {
	options
	site    *site
	results results
	entered []*contestant
	// drivers are those that have been started and not yet closed.
	drivers []driver

	scratch string
}

func newRig(ctx context.Context, o options) (*rig, error) {
	system, err := procfs.NewDefaultFS()
	if err != nil {
		return nil, fmt.Errorf("the benchmarks need Linux: %w", err)
	}
	cpus, err := system.CPUInfo()
	if err != nil {
		return nil, err
	}
	if o.Browser, err = chromium.Find(o.Browser, false); err != nil {
		return nil, err
	}
	version, err := exec.CommandContext(ctx, o.Browser, "--version").Output()
	if err != nil {
		return nil, fmt.Errorf("%s --version: %w", o.Browser, err)
	}

	r := &rig{options: o}
	r.results.Setting = fmt.Sprintf("%d cores of %s; %s (%s)%s", runtime.NumCPU(), cpus[0].ModelName,
		filepath.Base(o.Browser), strings.TrimSpace(string(version)), peerVersions(o.Peers))
	for name, who := range contestants {
		if chosen(o.Contestants, name) {
			r.entered = append(r.entered, who)
		}
	}
	slices.SortFunc(r.entered, func(a, b *contestant) int { return cmp.Or(cmp.Compare(a.side, b.side), cmp.Compare(a.title, b.title)) })
	if r.scratch, err = os.MkdirTemp("", "bench"); err != nil {
		return nil, err
	}
	r.site = newSite()
	return r, nil
}

func (r *rig) close() {
	r.site.Close()
	_ = os.RemoveAll(r.scratch)
}

func peerVersions(installed string) (versions string) {
	var peers struct{ Dependencies map[string]string }
	listed, _ := os.ReadFile(filepath.Join(installed, "..", "package.json"))
	_ = json.Unmarshal(listed, &peers) // without it the versions go unnamed
	for _, name := range slices.Sorted(maps.Keys(peers.Dependencies)) {
		versions += "; " + name + " " + peers.Dependencies[name]
	}
	return versions
}

// start returns a contestant's driver, in a folder of its own.
func (r *rig) start(ctx context.Context, who *contestant) (driver, error) {
	dir, err := r.folder()
	if err != nil {
		return nil, err
	}
	d, err := who.start(ctx, r, dir)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", who.title, err)
	}
	r.drivers = append(r.drivers, d)
	return closedOnce{d, sync.OnceFunc(func() {
		r.drivers = slices.DeleteFunc(r.drivers, func(other driver) bool { return other == d })
		d.close()
	})}, nil
}

type closedOnce struct {
	driver
	once func()
}

func (c closedOnce) close() { c.once() }

// folder makes a folder that goes when the rig does.
func (r *rig) folder() (string, error) { return os.MkdirTemp(r.scratch, "") }

// command prepares a contestant's program, which gets none of the user's settings or keys.
func (r *rig) command(dir, program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir = dir
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir, "XDG_CACHE_HOME=" + filepath.Join(r.scratch, "cache"), "DO_NOT_TRACK=1"}
	return command
}

var o200k = sync.OnceValue(func() tokenizer.Codec {
	codec, _ := tokenizer.Get(tokenizer.O200kBase) // it is built in
	return codec
})

// tokens counts by o200k_base.
func tokens(text string) float64 {
	count, _ := o200k().Count(strings.ToValidUTF8(text, "?")) // only broken UTF-8 fails
	return float64(count)
}
