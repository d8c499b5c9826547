package chromium

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/chromedp/chromedp"

	"porthole/internal/scratch"
	"porthole/internal/text"
)

const profileFolder = "profile"

// Process is a running browser with its helper processes and a private folder.
type Process struct {
	// Transport is the DevTools pipe. The browser exits when it closes, so it cannot outlive a service that is killed.
	Transport chromedp.Transport

	folder *scratch.Folder
	cmd    *exec.Cmd
	output head
	exited chan struct{}
	stop   sync.Once
}

// Start starts a browser, without waiting for it to answer.
func Start(options Options) (*Process, error) {
	if options.Headed && runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "" {
		return nil, errors.New("--headed needs a display: set DISPLAY or WAYLAND_DISPLAY, or leave the flag out")
	}
	folder, err := scratch.New()
	if err != nil {
		return nil, fmt.Errorf("making the browser's folder: %w", err)
	}
	p := &Process{folder: folder, exited: make(chan struct{})}
	if err := p.start(options); err != nil {
		folder.Remove()
		return nil, fmt.Errorf("starting %s: %w", options.Path, err)
	}
	return p, nil
}

func (p *Process) start(options Options) error {
	profile := filepath.Join(p.Dir(), profileFolder, "Default")
	if err := os.MkdirAll(profile, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(profile, "Preferences"), []byte(preferences), 0o600); err != nil {
		return err
	}
	tenancy, err := p.folder.Let()
	if err != nil {
		return err
	}
	defer tenancy.Close()
	commandsIn, commandsOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer commandsIn.Close()
	repliesIn, repliesOut, err := os.Pipe()
	if err != nil {
		return errors.Join(err, commandsOut.Close())
	}
	defer repliesOut.Close()
	p.Transport = chromedp.NewPipeConn(repliesIn, commandsOut)

	p.cmd = exec.Command(options.Path, options.arguments(p.Dir())...)
	p.cmd.Dir, p.cmd.Env = p.Dir(), options.environment(p.Dir())
	p.cmd.ExtraFiles = []*os.File{commandsIn, repliesOut, tenancy}
	p.cmd.Stderr = &p.output
	p.cmd.WaitDelay = 100 * time.Millisecond // helpers that outlive the browser hold its stderr open
	// A group of its own lets one signal end every helper, and keeps a terminal's Ctrl-C from cutting runs short.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := p.cmd.Start(); err != nil {
		return errors.Join(err, p.Transport.Close())
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome
		p.kill()
		p.reap()
		close(p.exited)
	}()
	return nil
}

// Dir is the private folder, which goes when the process is stopped.
func (p *Process) Dir() string { return p.folder.Path }

// DiskUse returns the bytes that the files in the private folder take, or have reserved.
func (p *Process) DiskUse() (total int64) {
	const block = 4096 // what even an empty file may cost
	// A file that goes during the walk counts for nothing.
	_ = filepath.Walk(p.Dir(), func(_ string, file fs.FileInfo, err error) error {
		if err == nil {
			total += max(file.Size(), block)
		}
		return nil
	})
	return total
}

// PID identifies the browser's process group, and the process that leads it.
func (p *Process) PID() int { return p.cmd.Process.Pid }

func (p *Process) kill() { _ = syscall.Kill(-p.PID(), syscall.SIGKILL) } // fails only when all are gone

// reap collects the helpers that fall to this process when it is a container's first, with no init to do so.
func (p *Process) reap() {
	for {
		if _, err := syscall.Wait4(-p.PID(), nil, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

// Kill ends the browser and its helpers, without waiting. Nothing in it is worth a graceful exit, which takes time and
// now and then crashes.
func (p *Process) Kill() {
	select {
	case <-p.exited: // its id may be another's by now
	default:
		p.kill()
	}
}

// Stop kills the browser, and removes the folder once it has gone.
func (p *Process) Stop() {
	p.stop.Do(func() {
		p.Kill()
		<-p.exited
		_ = p.Transport.Close()
		p.folder.Remove()
	})
}

// ErrSandbox says that Chromium's own sandbox cannot start on this machine.
var ErrSandbox = errors.New("the browser's own sandbox cannot start")

// WhyNotStarted stops a process that never answered, and says what is wrong and how to mend it.
func (p *Process) WhyNotStarted() error {
	p.Stop()
	printed := p.output.String()
	for _, sign := range []string{"No usable sandbox", "SUID sandbox", "Failed to move to new namespace", "without --no-sandbox", "sandbox/linux"} {
		if strings.Contains(printed, sign) {
			return fmt.Errorf("%w: allow unprivileged user namespaces (in Docker, with Porthole's seccomp profile; on Ubuntu, with "+
				"an AppArmor profile for the browser), install chromium-sandbox, or pass --no-sandbox if every page is trusted", ErrSandbox)
		}
	}
	return fmt.Errorf("%s did not start as a browser (%v): check it with porthole doctor, or name another with --browser. It printed: %q",
		p.cmd.Path, p.cmd.ProcessState, text.Clip(text.Line(printed), 600))
}

// head keeps the beginning of what is written to it. It may be read once the process has exited.
type head struct{ kept strings.Builder }

func (h *head) Write(data []byte) (int, error) {
	const limit = 16 << 10
	h.kept.Write(data[:min(len(data), limit-h.kept.Len())])
	return len(data), nil
}

func (h *head) String() string { return h.kept.String() }
