package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"

	"porthole/stream"
)

// extensions let a double click open the files whose names have none.
var extensions = map[string]string{
	"application/json": ".json", "image/jpeg": ".jpg", "image/png": ".png", "video/mp4": ".mp4",
}

func cacheFolder() string { return filepath.Join(xdg.CacheHome, "porthole", "runs") }

// prepareFolder sees that files can be written where they are to go.
func (o output) prepareFolder() error {
	dir := cmp.Or(o.Out, cacheFolder())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return tryWriting(dir)
}

func tryWriting(dir string) error {
	probe, err := os.MkdirTemp(dir, ".probe")
	if err != nil {
		return err
	}
	return os.Remove(probe)
}

// save fetches a run's files, and goes on past one that fails.
func (f *follower) save(ctx context.Context, done stream.Event) error {
	if err := os.MkdirAll(f.Out, 0o700); err != nil {
		return err
	}
	folder, err := os.OpenRoot(f.Out) // a site chose some of the names
	if err != nil {
		return err
	}
	defer folder.Close()
	for _, artifact := range done.Artifacts {
		file, failed := createNew(folder, fileName(artifact))
		if failed == nil {
			failed = errors.Join(f.service.Download(ctx, done.RunID, artifact.Name, file), file.Close())
		}
		err = errors.Join(err, failed)
	}
	return err
}

// fileName is never hidden, so that no download passes for a folder's settings.
func fileName(artifact stream.Artifact) string {
	name := cmp.Or(strings.TrimLeft(filepath.Base(artifact.Name), "./"), "file")
	if filepath.Ext(name) == "" {
		mediaType, _, _ := strings.Cut(artifact.ContentType, ";")
		name += extensions[mediaType]
	}
	return name
}

// createNew overwrites nothing: a name that is taken gets a number, as in a browser's downloads.
func createNew(folder *os.Root, name string) (*os.File, error) {
	extension := filepath.Ext(name)
	for n, free := 2, name; ; n++ {
		file, err := folder.OpenFile(free, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
		free = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(name, extension), n, extension)
	}
}
