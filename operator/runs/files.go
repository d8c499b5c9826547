package runs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"path"
	"slices"
	"strings"
	"sync"

	"porthole/operator/artifact"
	"porthole/operator/request"
	"porthole/operator/store"
	"porthole/sandbox"
	"porthole/stream"
)

var errNoRoom = errors.New("there is no room for it among the run's files")

// files keeps the files of a run that this node is working on. It is that run's tools.Files.
type files struct {
	e *execution

	mu       sync.Mutex
	kept     []file
	names    artifact.Names
	bytes    int64
	pictures map[string]int // how many have each prefix
	gaveWay  bool           // pictures and video have, and that has been said
	closed   bool
	storing  sync.WaitGroup
}

func newFiles(e *execution) *files {
	f := &files{e: e, names: artifact.Names{}, pictures: map[string]int{}}
	if e.kept != nil {
		for _, inherited := range e.kept.files {
			f.kept = append(f.kept, inherited)
			f.names.Claim(inherited.Name)
		}
	}
	return f
}

// upload keeps the files that a request brought, and returns the names that they got.
func (f *files) upload(ctx context.Context, uploads []request.File) (kept []string, err error) {
	for _, upload := range uploads {
		name, err := f.Keep(ctx, sandbox.File{Name: upload.Name, Kind: artifact.KindUpload, Body: bytes.NewReader(upload.Content)})
		if err != nil {
			return nil, fmt.Errorf("the file %q could not be stored: %w", upload.Name, err)
		}
		kept = append(kept, name)
	}
	return kept, nil
}

// Keep implements tools.Files.
func (f *files) Keep(ctx context.Context, given sandbox.File) (string, error) {
	if given.Kind == sandbox.KindRecording && !*f.e.plan.Request.EnableRecording { // from a kept browser
		return "", nil
	}
	given.Kind = cmp.Or(given.Kind, artifact.KindFile)
	given.ContentType = cmp.Or(given.ContentType, mime.TypeByExtension(path.Ext(given.Name)), "application/octet-stream")
	if !f.begin(func() { given.Name = f.names.Choose(f.e.plan.vault.Redact(given.Name), given.Kind) }) {
		return "", errEnded
	}
	defer f.storing.Done()
	if err := f.store(ctx, given); err != nil {
		return "", err
	}
	return given.Name, nil
}

// screenshot promises the run's next picture with a prefix, or returns "" if there is no room.
func (f *files) screenshot(prefix string, wait func() ([]byte, error)) (name string) {
	const roomyPicture = 256 << 10
	if f.room(artifact.KindScreenshot) < min(roomyPicture, f.e.s.config.Limits.Files/8) {
		f.giveWay()
		return ""
	}
	if !f.begin(func() { f.pictures[prefix]++; name = fmt.Sprint(prefix, f.pictures[prefix]) }) {
		return ""
	}
	go func() {
		defer f.storing.Done()
		jpeg, err := wait()
		if err == nil && int64(len(jpeg)) > f.room(artifact.KindScreenshot) {
			f.giveWay()
			return
		}
		if err == nil {
			err = f.put(f.e.s.life, sandbox.File{Name: name, Kind: artifact.KindScreenshot, ContentType: "image/jpeg", Body: bytes.NewReader(jpeg)})
		}
		if err != nil {
			f.e.s.logFor(f.e.ref).Debug().Str("error", f.e.plan.vault.Redact(err.Error())).Msg("a screenshot was not kept")
		}
	}()
	return name
}

// begin counts a file as being stored and names it, unless the run has ended.
func (f *files) begin(name func()) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		f.storing.Add(1)
		name()
	}
	return !f.closed
}

// store is put for a file that is redacted if it is text, and must fit.
func (f *files) store(ctx context.Context, given sandbox.File) error {
	given.Body = &meter{body: given.Body, files: f, kind: given.Kind}
	if given.Kind != artifact.KindUpload && isText(given.ContentType) {
		given.Body = &redactor{body: given.Body, stream: f.e.plan.vault.Stream()}
	}
	err := f.put(ctx, given)
	if errors.Is(err, errNoRoom) && givesWay(given.Kind) {
		f.giveWay()
	}
	return err
}

func (f *files) put(ctx context.Context, given sandbox.File) error {
	digest := sha256.New()
	blob, err := f.e.s.store.PutBlob(ctx, f.e.ref.key(), io.TeeReader(given.Body, digest))
	if err != nil {
		return err
	}
	kept := file{Blob: blob, Artifact: stream.Artifact{
		Name: given.Name, Kind: given.Kind, URL: given.Name, ContentType: given.ContentType,
		Size: blob.Size(), SHA256: hex.EncodeToString(digest.Sum(nil)),
	}}
	f.mu.Lock()
	f.kept, f.bytes = append(f.kept, kept), f.bytes+kept.Size
	f.mu.Unlock()
	return f.e.journal.note(draft{entry: entry{Files: []file{kept}}})
}

// room is how many more bytes of a kind the run may keep.
func (f *files) room(kind string) int64 {
	limit, disk := f.e.s.config.Limits.Files, f.e.s.store.Room()
	if disk == store.Full || disk == store.Low && givesWay(kind) {
		return 0
	}
	if givesWay(kind) {
		limit /= 2
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return limit - f.bytes
}

func givesWay(kind string) bool {
	return kind == artifact.KindScreenshot || kind == sandbox.KindRecording
}

func (f *files) giveWay() {
	f.mu.Lock()
	said := f.gaveWay
	f.gaveWay = true
	f.mu.Unlock()
	if said {
		return
	}
	why := fmt.Sprintf("a run's files are limited to %d MiB, and these to half of that", f.e.s.config.Limits.Files>>20)
	if f.e.s.store.Room() != store.Plenty {
		why = "the server's disk is nearly full"
	}
	f.e.report(stream.Failure("files_limit", "some screenshots or video are not kept: "+why, false))
}

// Open implements tools.Files.
func (f *files) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	found, ok := findFile(f.all(), name)
	if !ok {
		return nil, fmt.Errorf("the run has no file %.200q: %w", name, fs.ErrNotExist)
	}
	return io.NopCloser(f.e.s.store.OpenBlob(ctx, found.Blob)), nil
}

// List implements tools.Files.
func (f *files) List(context.Context) (list []stream.Artifact, err error) {
	for _, kept := range f.all() {
		list = append(list, kept.Artifact)
	}
	return list, nil
}

func (f *files) all() []file {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.kept)
}

// close waits for the files that are being stored, and takes no more.
func (f *files) close() {
	f.mu.Lock()
	f.closed = true
	f.mu.Unlock()
	f.storing.Wait()
}

// putAtLast stores bytes that a run cannot do without, waiting for a store that is down.
func (s *Service) putAtLast(ctx context.Context, r ref, data []byte) (blob store.Blob, err error) {
	err = s.insist(ctx, r, func() (err error) {
		blob, err = s.store.PutBlob(ctx, r.key(), bytes.NewReader(data))
		return err
	})
	return blob, err
}

func isText(contentType string) bool {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	return strings.HasPrefix(mediaType, "text/") || slices.ContainsFunc([]string{"json", "/xml", "+xml", "yaml", "javascript"}, func(ending string) bool {
		return strings.HasSuffix(mediaType, ending)
	})
}
