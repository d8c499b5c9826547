package apps

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"golang.org/x/crypto/bcrypt"
)

// The one account of a Wiki. Anyone may read; only it may edit and upload.
const (
	WikiUser     = "kim"
	WikiPassword = "correct-horse-42"
)

// wikiCode is where Debian's package puts DokuWiki.
const wikiCode = "/usr/share/dokuwiki"

const wikiSettings = `<?php
$conf['title'] = 'Team wiki';
$conf['savedir'] = __DIR__ . '/../data';
$conf['useacl'] = 1;
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
`

var phpStarted = regexp.MustCompile(`\((http://127\.0\.0\.1:\d+)\) started`)

// Wiki is DokuWiki under PHP's own server, with settings and data in a private folder.
type Wiki struct {
	URL string
	dir string
	php *exec.Cmd
}

// StartWiki starts a new wiki, which the caller must Close.
func StartWiki() (*Wiki, error) {
	if _, err := os.Stat(wikiCode); err != nil {
		return nil, fmt.Errorf("DokuWiki is not installed; `make e2e` installs it: %w", err)
	}
	dir, err := os.MkdirTemp("", "dokuwiki-")
	if err != nil {
		return nil, err
	}
	w := &Wiki{dir: dir}
	if err = w.furnish(); err == nil {
		err = w.serve()
	}
	if err != nil {
		w.Close()
		return nil, fmt.Errorf("start DokuWiki: %w", err)
	}
	return w, nil
}

func (w *Wiki) furnish() error {
	for _, folder := range []string{"pages", "attic", "media", "media_attic", "media_meta", "meta", "cache", "index", "locks", "tmp", "log"} {
		if err := os.MkdirAll(filepath.Join(w.dir, "data", folder), 0o700); err != nil {
			return err
		}
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(WikiPassword), bcrypt.MinCost)
	err = errors.Join(err, os.Mkdir(filepath.Join(w.dir, "conf"), 0o700))
	for name, content := range map[string]string{
		"prepend.php":            "<?php define('DOKU_CONF', __DIR__ . '/conf/');",
		"conf/local.php":         wikiSettings,
		"conf/plugins.local.php": "<?php $plugins['testing'] = 0;",
		"conf/acl.auth.php":      "*\t@ALL\t1\n*\t@user\t8\n",
		"conf/users.auth.php":    fmt.Sprintf("%s:%s:Kim Berg:kim@example.com:user\n", WikiUser, hash),
		"data/pages/start.txt":   "====== Welcome ======\n\nNotes of the team. See the [[minutes]].\n",
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(w.dir, name), []byte(content), 0o600))
	}
	return err
}

// serve starts PHP on a port of its own choice, which it names in its log.
func (w *Wiki) serve() error {
	php := exec.Command("php", "-q", "-S", "127.0.0.1:0", "-t", wikiCode,
		"-d", "auto_prepend_file="+filepath.Join(w.dir, "prepend.php"), "-d", "session.save_path="+filepath.Join(w.dir, "data", "tmp"))
	log, err := php.StderrPipe()
	if err == nil {
		err = php.Start()
	}
	if err != nil {
		return err
	}
	w.php = php
	lines := bufio.NewScanner(log)
	last := ""
	for lines.Scan() {
		last = lines.Text()
		if match := phpStarted.FindStringSubmatch(last); match != nil {
			w.URL = match[1]
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with PHP
			return nil
		}
	}
	return fmt.Errorf("php ended: %s", last)
}

// Page returns the stored source of a page, such as "start".
func (w *Wiki) Page(id string) ([]byte, error) {
	return os.ReadFile(filepath.Join(w.dir, "data", "pages", id+".txt"))
}

// Media returns an uploaded file.
func (w *Wiki) Media(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(w.dir, "data", "media", name))
}

// Close stops the wiki and removes its data.
func (w *Wiki) Close() {
	if w.php != nil {
		_ = w.php.Process.Kill() // it may have ended already
		_ = w.php.Wait()
	}
	_ = os.RemoveAll(w.dir)
}
