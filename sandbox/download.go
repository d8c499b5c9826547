package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"

	"porthole/sandbox/devtools"
)

// Limits on one browser's downloads.
const (
	MaxDownloads     = 100
	MaxDownloadBytes = 512 << 20 // in all
)

// Download is a file that a page sent.
type Download struct {
	// Name is the one that Keep gave it, or else the one that Chromium made safe from the site's.
	Name        string
	URL         string
	ContentType string
	Size        int64
	// Err says why the file was not kept.
	Err error

	id      string // empty once the transfer is over
	path    string
	began   time.Time
	ended   bool
	private bool
}

// Open reads the file. That works for as long as its browser is open.
func (d Download) Open() (*os.File, error) { return os.Open(d.path) }

func (d Download) String() string {
	if d.Err != nil {
		return fmt.Sprintf("The download of %q failed: %s.", d.Name, d.Err)
	}
	return fmt.Sprintf("Downloaded %q (%s, %d bytes).", d.Name, d.ContentType, d.Size)
}

// Downloads returns the files that have arrived whole, oldest first, but for those of private tabs.
func (b *Browser) Downloads() []Download {
	b.mu.Lock()
	defer b.mu.Unlock()
	var whole []Download
	for _, download := range b.downloads {
		if download.ended && download.Err == nil && !download.private {
			whole = append(whole, *download)
		}
	}
	return whole
}

// File returns the latest download of the tab's present page, such as a PDF that a link led to, if it has arrived whole.
func (t *Tab) File() (file Download, ok bool) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	if t.file == nil || !t.file.ended || t.file.Err != nil {
		return Download{}, false
	}
	return *t.file, true
}

func (d *Download) beingKept() bool { return d.id == "" && !d.ended }

// keep hands a finished download to the run.
func (b *Browser) keep(pending *Download, download Download) {
	download.Err = func() error {
		file, err := download.Open()
		if err != nil {
			return err
		}
		defer file.Close()
		if download.ContentType, err = contentType(download.Name, file); err != nil || b.options.Keep == nil {
			return err
		}
		name, err := b.options.Keep(b.life, File{Name: download.Name, Kind: KindDownload, ContentType: download.ContentType, Body: file, Private: download.private})
		download.Name = cmp.Or(name, download.Name)
		return err
	}()
	b.mu.Lock()
	defer b.mu.Unlock()
	*pending = download
	b.endDownload(pending, TroubleFile)
}

// contentType goes by a file's name, and by its first bytes if that says nothing.
func contentType(name string, file io.ReaderAt) (string, error) {
	head := make([]byte, 512)
	n, err := file.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	kind, _, err := mime.ParseMediaType(cmp.Or(mime.TypeByExtension(filepath.Ext(name)), http.DetectContentType(head[:n])))
	return kind, err
}

// What follows needs the browser's mu.

// expectDownload makes the watch wait for a download that the tab has asked for, unless it has begun already.
func (t *Tab) expectDownload() {
	if b := t.browser; t.watch != nil && (len(b.downloads) == 0 || b.downloads[len(b.downloads)-1].began.Before(t.watch.began)) {
		t.watch.expect(&b.downloadsBegun)
	}
}

func (b *Browser) onDownload(event devtools.Event) {
	if begun, ok := devtools.As(event, browser.DownloadWillBegin); ok {
		b.beginDownload(begun)
	} else if progress, ok := devtools.As(event, browser.DownloadProgress); ok {
		if i := slices.IndexFunc(b.downloads, func(d *Download) bool { return d.id == progress.GUID }); i >= 0 {
			b.advanceDownload(b.downloads[i], progress)
		}
	}
}

func (b *Browser) beginDownload(begun browser.EventDownloadWillBegin) {
	if b.downloadsBegun++; b.downloadsBegun > MaxDownloads {
		b.cancelDownload(begun.GUID)
		b.trouble(TroubleLimit, "A download was refused: a browser takes at most %d.", MaxDownloads)
		return
	}
	download := &Download{
		Name: b.show(filepath.Base(begun.SuggestedFilename)), URL: b.show(begun.URL),
		id: begun.GUID, path: filepath.Join(b.downloadDir(), begun.GUID), began: time.Now(),
	}
	b.downloads = append(b.downloads, download)
	tab := b.tabWith(begun.FrameID)
	download.private = b.startsPrivate(tab, false)
	if tab != nil && tab.popUp { // it was opened only to fetch the file
		b.discard(tab, errTabClosed)
	}
	if b.active != nil && b.active.Private() == download.private {
		b.active.file = download
		b.active.watch.stir()
	}
}

func (b *Browser) tabWith(frame cdp.FrameID) *Tab {
	for _, tab := range b.tabs {
		if tab.frames[frame] != nil {
			return tab
		}
	}
	return nil
}

func (b *Browser) advanceDownload(download *Download, progress browser.EventDownloadProgress) {
	download.Size = int64(max(progress.ReceivedBytes, progress.TotalBytes))
	var total int64
	for _, other := range b.downloads {
		if other.Err == nil {
			total += other.Size
		}
	}
	switch {
	case total > MaxDownloadBytes:
		b.cancelDownload(download.id)
		download.Err = fmt.Errorf("a browser's downloads may hold at most %d MiB", MaxDownloadBytes>>20)
		b.endDownload(download, TroubleLimit)
	case progress.State == browser.DownloadProgressStateCanceled:
		download.Err = b.networkError(download.URL, "the transfer was refused or broke off")
		b.endDownload(download, TroubleFile)
	case progress.State == browser.DownloadProgressStateCompleted:
		download.id = ""
		arrived := *download
		b.spawnLocked(func() { b.keep(download, arrived) })
	}
}

func (b *Browser) cancelDownload(id string) {
	devtools.Send(b.session, browser.CancelDownload, browser.CancelDownloadParams{GUID: id})
}

// endDownload reports a download, and its failure under the given code.
func (b *Browser) endDownload(download *Download, code string) {
	download.id, download.ended = "", true
	if !download.private {
		b.news.Downloads = append(b.news.Downloads, *download)
	}
	if download.Err != nil {
		b.report(code, download.String())
	}
	b.wake()
}
