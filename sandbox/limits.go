package sandbox

import (
	"fmt"
	"os"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/prometheus/procfs"
)

const (
	// maxHeapMiB bounds a page's script objects. V8 enforces it by crashing the page.
	maxHeapMiB = 1024
	// MaxPageMemory bounds, in bytes, all the memory of a browser's processes together. It is enforced on Linux.
	MaxPageMemory  = 4 << 30
	memoryInterval = 500 * time.Millisecond

	// MaxDisk bounds, in bytes, a browser's folder: its downloads and, in the full browser, what its pages store.
	// Chromium alone would let one site take more than half of the disk.
	MaxDisk      = 2 << 30
	diskInterval = 2 * time.Second
)

// limitMemory ends the largest process whenever the browser holds too much. That shows as a page's crash or, if pages
// have made the browser's own process the largest, as with blobs, as the browser's.
func (b *Browser) limitMemory() {
	ticker := time.NewTicker(memoryInterval)
	defer ticker.Stop()
	for {
		select {
		case <-b.Done():
			return
		case <-ticker.C:
		}
		if largest, total := b.pageMemory(); total > MaxPageMemory {
			b.mu.Lock()
			b.trouble(TroubleLimit, "A page was stopped: a browser's pages may hold at most %d MiB of memory.", MaxPageMemory>>20)
			b.mu.Unlock()
			if process, err := os.FindProcess(largest); err == nil {
				_ = process.Kill() // fails only if it has gone already
			}
		}
	}
}

// pageMemory returns the largest of the browser's processes, and the bytes that all of them have to themselves.
func (b *Browser) pageMemory() (largest int, total uint64) {
	processes, _ := cdp.Call(b.life, b, systeminfo.GetProcessInfo, cdp.Empty{})
	var most uint64
	for _, info := range processes.ProcessInfo {
		process, err := procfs.NewProc(int(info.ID))
		if err != nil {
			continue
		}
		// A browser in a namespace of its own gives ids that here belong to others.
		if stat, err := process.Stat(); err != nil || stat.PGRP != b.PID() {
			continue
		}
		status, _ := process.NewStatus()
		size := status.RssAnon + status.RssShmem + status.VmSwap
		if total += size; size > most {
			largest, most = process.PID, size
		}
	}
	return largest, total
}

// limitDisk ends a browser whose folder has grown too large. Nothing less is sure to free the space.
func (b *Browser) limitDisk() {
	for b.process.DiskUse() <= MaxDisk {
		select {
		case <-b.Done():
			return
		case <-time.After(diskInterval):
		}
	}
	b.end(fmt.Errorf("the browser was stopped: it and its pages may use at most %d MiB of disk", MaxDisk>>20))
}
