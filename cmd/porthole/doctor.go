package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"porthole/agent/model"
	"porthole/operator"
	"porthole/sandbox"
	"porthole/sandbox/guard"
)

type doctorCommand struct{ serviceFlags }

// Help follows the summary in --help.
func (*doctorCommand) Help() string {
	return "Takes the flags and variables of porthole serve. It calls no model, and exits with 1 if a task could not run."
}

func (*doctorCommand) arrange(command *kong.Node) {
	showOnly(command, "browser", "headed", "no-sandbox", "data-dir", "model", "base-url")
}

// A finding is the result of one check.
type finding struct {
	health  health
	subject string
	words   string // with how to mend it, unless it is well
}

type health int

const (
	well   health = iota
	ailing        // tasks run, with something missing
	broken
)

func (c *doctorCommand) Run(ctx context.Context) (err error) {
	asked, _, release := interrupts(ctx)
	defer release()
	findings := append(checkBrowser(asked, c.Config), checkFonts(asked), checkDataFolder(c.Config), checkKeys(c.Config), checkSettings(c.Config))
	for _, f := range findings {
		const indent = 15
		mark := [...]string{well: green.on(os.Stdout, "✓"), ailing: yellow.on(os.Stdout, "!"), broken: red.on(os.Stdout, "✗")}[f.health]
		fmt.Printf("%s %-*s%s\n", mark, indent-2, f.subject, wrap(os.Stdout, printable(f.words), indent))
		if f.health == broken {
			err = errReported
		}
	}
	return err
}

// tryBrowser starts the browser that a service would, and ends it again.
func tryBrowser(ctx context.Context, config operator.Config) (sandbox.Info, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	closed, err := guard.New(nil, "--allow-network")
	if err != nil {
		return sandbox.Info{}, err
	}
	pool := sandbox.NewPool(sandbox.Config{Path: config.Browser, Headed: config.Headed, NoSandbox: config.NoSandbox, Guard: closed})
	defer pool.Close()
	return pool.Ready(ctx)
}

const tooOldToRecord = "This browser is too old to record video, so runs keep only their screenshots. Update Chromium."

func checkBrowser(ctx context.Context, config operator.Config) []finding {
	isolation := finding{well, "sandbox", "Chromium's own sandbox is on."}
	info, err := tryBrowser(ctx, config)
	switch {
	case errors.Is(err, sandbox.ErrSandbox):
		isolation = finding{broken, "sandbox", err.Error()}
		config.NoSandbox = true
		info, err = tryBrowser(ctx, config)
	case os.Geteuid() == 0:
		isolation = finding{ailing, "sandbox", "Off, since Chromium cannot start it as root. Run Porthole as an ordinary user."}
	case !info.Sandboxed:
		isolation = finding{ailing, "sandbox", "Off. Leave out --no-sandbox unless every page is trusted."}
	}
	if err != nil {
		return []finding{{broken, "browser", err.Error()}}
	}
	recording := finding{well, "recording", "The browser records video."}
	if !info.CanRecord {
		recording = finding{ailing, "recording", tooOldToRecord}
	}
	return []finding{{well, "browser", info.Version + " at " + info.Path}, isolation, recording}
}

func checkFonts(ctx context.Context) finding {
	if runtime.GOOS == "darwin" {
		return finding{well, "fonts", "macOS brings its own."}
	}
	var missing, packages []string
	for _, font := range []struct{ script, pattern, debian string }{
		{"Latin", ":lang=en", "fonts-liberation"},
		{"Chinese, Japanese and Korean", ":lang=zh|ja|ko", "fonts-noto-cjk"},
		{"emoji", ":charset=1f600", "fonts-noto-color-emoji"},
	} {
		found, err := exec.CommandContext(ctx, "fc-list", font.pattern, "family").Output()
		if err != nil {
			return finding{ailing, "fonts", "They cannot be listed without fc-list. Install it (apt install fontconfig)."}
		}
		if len(found) == 0 {
			missing, packages = append(missing, font.script), append(packages, font.debian)
		}
	}
	if len(missing) > 0 {
		return finding{ailing, "fonts", fmt.Sprintf("None for %s, so pictures show boxes there. Install them (apt install %s).",
			strings.Join(missing, "; "), strings.Join(packages, " "))}
	}
	return finding{well, "fonts", "Latin, Chinese, Japanese, Korean and emoji."}
}

// tryModel says why a request that names no model would be refused.
func tryModel(config operator.Config) error {
	models, err := model.NewCatalog(model.Config{Default: config.Model, BaseURL: config.BaseURL, Addresses: config.Provider, Getenv: os.Getenv})
	if err == nil {
		_, err = models.Open(model.Choice{})
	}
	return err
}

func checkKeys(config operator.Config) finding {
	if err := tryModel(config); err != nil {
		return finding{broken, "keys", err.Error()}
	}
	return finding{well, "keys", config.Model + " has what it needs. Its provider checks the key as a run starts."}
}

func checkSettings(config operator.Config) finding {
	if err := operator.Check(config); err != nil {
		return finding{broken, "settings", err.Error()}
	}
	return finding{well, "settings", "porthole serve accepts these flags and variables."}
}

// checkDataFolder leaves the folder as it is, for a service may be using it.
func checkDataFolder(config operator.Config) finding {
	if config.NATSURL != "" {
		return finding{well, "data folder", "Not used beside --nats-url. The service's /readyz says whether it reaches NATS."}
	}
	dir := cmp.Or(config.DataDir, operator.DefaultDataDir())
	nearest, words := dir, dir+" can be written to."
	for {
		if _, err := os.Stat(nearest); !errors.Is(err, fs.ErrNotExist) || nearest == filepath.Dir(nearest) {
			break
		}
		nearest, words = filepath.Dir(nearest), dir+" will be made by porthole serve."
	}
	if err := tryWriting(nearest); err != nil {
		return finding{broken, "data folder", fmt.Sprintf("%s cannot be written to (%v). Mend that, or name another with --data-dir.", dir, errors.Unwrap(err))}
	}
	return finding{well, "data folder", words}
}
