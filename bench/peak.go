package main

import (
	"time"

	"github.com/prometheus/procfs"
)

// watch returns how long do takes, and the most memory that a process has had resident by then, in MB.
func watch(pid int, do func() error) (took time.Duration, peak float64, err error) {
	looks := time.NewTicker(20 * time.Millisecond) // a command's figure goes when it ends
	defer looks.Stop()
	began, ended := time.Now(), make(chan error, 1)
	go func() { ended <- do() }()
	for {
		select {
		case <-looks.C:
			peak = max(peak, peakMegabytes(pid))
		case err := <-ended:
			return time.Since(began), max(peak, peakMegabytes(pid)), err
		}
	}
}

func peakMegabytes(pid int) float64 {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	status, _ := p.NewStatus() // zero if it has ended
	return float64(status.VmHWM) / 1e6
}
