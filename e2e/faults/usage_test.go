//go:build soak

package faults

import (
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
)

// usage is what a node holds at one moment.
type usage struct {
	processes, goroutines, descriptors int
	// temporary counts files and folders down to each browser's own, whose contents are Chromium's affair.
	temporary int
	// memory is the resident bytes that are not the program's own file, and heap is the collector's goal.
	memory, heap, data float64
}

func (u usage) memoryMB() float64 { return u.memory / 1e6 }
func (u usage) heapMB() float64   { return u.heap / 1e6 }
func (u usage) dataMB() float64   { return u.data / 1e6 }

func (u usage) String() string {
	return fmt.Sprintf("%d processes, %d goroutines, %d descriptors, %d temporary files, memory %.0f MB, heap %.0f MB, data %.1f MB",
		u.processes, u.goroutines, u.descriptors, u.temporary, u.memoryMB(), u.heapMB(), u.dataMB())
}

// lastBlocks is the room that JetStream may not give back: the file that it is writing to, for logs and for files.
const lastBlocks = 16e6

// within says whether a node that has no runs left is back at what it held before its first.
func (u usage) within(before usage) error {
	if u.processes > before.processes || u.goroutines > before.goroutines || u.descriptors > before.descriptors ||
		u.temporary > before.temporary || u.data > before.data+lastBlocks {
		return fmt.Errorf("it holds %v", u)
	}
	return nil
}

// meter keeps its connection, since one that is still being closed would count as the node's.
var meter = &http.Client{Transport: &http.Transport{}}

func (n *node) usage() (u usage) {
	http.DefaultClient.CloseIdleConnections()
	response, err := meter.Get(n.URL + "/metrics")
	require.NoError(n.t, err)
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	metrics, err := parser.TextToMetricFamilies(response.Body)
	require.NoError(n.t, err)
	gauge := func(name string) float64 { return metrics[name].GetMetric()[0].GetGauge().GetValue() }
	u.goroutines, u.descriptors, u.heap = int(gauge("go_goroutines")), int(gauge("process_open_fds")), gauge("go_memstats_next_gc_bytes")
	u.memory, u.processes = float64(n.status().RssAnon), len(n.browserProcesses())

	_ = filepath.Walk(n.home, func(path string, info fs.FileInfo, err error) error {
		switch name := strings.TrimPrefix(path, n.home); {
		case err != nil: // it has just gone
		case strings.HasPrefix(name, "/data"):
			u.data += float64(info.Size())
		case strings.Count(name, "/") <= 2:
			u.temporary++
		}
		return nil
	})
	return u
}

// atRest returns a new node's usage once its spare browser has started, and nothing has changed for a while.
func (n *node) atRest() (u usage) {
	changed := time.Now()
	eventually(n.t, "a node at rest", func() error {
		last := u
		u = n.usage()
		fewest := min(u.goroutines, last.goroutines) // some come and go with the measuring itself
		if last.goroutines = u.goroutines; u.processes == 0 || u.within(last) != nil || last.within(u) != nil {
			changed = time.Now()
		} else {
			u.goroutines = fewest
		}
		if time.Since(changed) < 2*time.Second {
			return fmt.Errorf("it is still changing, and holds %v", u)
		}
		return nil
	})
	return u
}

func (n *node) status() procfs.ProcStatus {
	process, err := procfs.NewProc(n.command.Process.Pid)
	require.NoError(n.t, err)
	status, err := process.NewStatus()
	require.NoError(n.t, err)
	return status
}

// browserProcesses returns the processes in the groups of the node's children, and any other that works in its folder.
func (n *node) browserProcesses() (found []procfs.ProcStat) {
	all, _ := procfs.AllProcs()
	var stats []procfs.ProcStat
	var browsers []int
	for _, p := range all {
		stat, err := p.Stat()
		if err != nil { // it has just ended
			continue
		}
		if cwd, _ := p.Cwd(); stat.PPID == n.command.Process.Pid || strings.HasPrefix(cwd, n.home+"/") {
			browsers = append(browsers, stat.PGRP)
		}
		stats = append(stats, stat)
	}
	return slices.DeleteFunc(stats, func(stat procfs.ProcStat) bool {
		return !slices.Contains(browsers, stat.PGRP) || stat.PGRP == syscall.Getpgrp()
	})
}
