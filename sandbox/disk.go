package sandbox

import (
	"fmt"
	"time"
)

const (
	// MaxDisk bounds, in bytes, a browser's folder: its downloads, its cache and what its pages store.
	// Chromium alone would let one site take more than half of the disk.
	MaxDisk      = 2 << 30
	diskInterval = 2 * time.Second
)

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
