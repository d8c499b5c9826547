package toolstest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"porthole/sandbox"
	"porthole/stream"
)

// Files keeps a Session's files in memory. The zero value is empty.
type Files struct {
	mu     sync.Mutex
	list   []stream.Artifact
	bodies map[string][]byte
}

// Put adds a file, as a request would bring it.
func (f *Files) Put(name string, body []byte) {
	_, _ = f.Keep(context.Background(), sandbox.File{Name: name, Body: bytes.NewReader(body)}) // reading bytes cannot fail
}

// Get returns a file's bytes, or nil if there is none of that name.
func (f *Files) Get(name string) []byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.bodies[name]
}

// Keep stores a file under its name, with a number after it if that is taken.
func (f *Files) Keep(_ context.Context, file sandbox.File) (string, error) {
	body, err := io.ReadAll(file.Body)
	if err != nil {
		return "", err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	name := file.Name
	for n := 2; f.bodies[name] != nil; n++ {
		name = fmt.Sprintf("%s-%d", file.Name, n)
	}
	if f.bodies == nil {
		f.bodies = map[string][]byte{}
	}
	f.bodies[name] = body
	f.list = append(f.list, stream.Artifact{Name: name, Kind: file.Kind, ContentType: file.ContentType, Size: int64(len(body))})
	return name, nil
}

// Open reads a file.
func (f *Files) Open(_ context.Context, name string) (io.ReadCloser, error) {
	body := f.Get(name)
	if body == nil {
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return io.NopCloser(bytes.NewReader(body)), nil
}

// List returns the files in the order in which they were kept.
func (f *Files) List(context.Context) ([]stream.Artifact, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.list), nil
}
