package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Blob is the way to some bytes of any length: its chunks, in order. Whoever keeps it owns them.
// Blobs are joined by joining their chunks.
type Blob []Chunk

// Chunk is a part of a blob: an entry of Files, or bytes that are carried along.
type Chunk struct {
	Rev    Rev    `json:"rev,omitzero"`
	Size   int64  `json:"size"`
	Inline []byte `json:"inline,omitzero"`
}

// Inline returns a blob that carries its bytes itself.
func Inline(data []byte) Blob { return Blob{{Size: int64(len(data)), Inline: data}} }

// Size is the blob's length in bytes.
func (b Blob) Size() (size int64) {
	for _, chunk := range b {
		size += chunk.Size
	}
	return size
}

// PutBlob stores all of body under a key of Files. Any number of blobs may share a key, and purging it
// removes them all. When reading or writing fails, it removes what it had stored.
func (s *Store) PutBlob(ctx context.Context, key string, body io.Reader) (Blob, error) {
	var blob Blob
	for {
		data, err := io.ReadAll(io.LimitReader(body, MaxEntry))
		if err == nil && len(data) > 0 {
			var rev Rev
			if rev, err = s.Files.Add(ctx, key, data); err == nil {
				blob = append(blob, Chunk{Rev: rev, Size: int64(len(data))})
			}
		}
		if err != nil {
			_ = s.RemoveBlob(ctx, blob) // what stays goes when its key is purged
			return nil, err
		}
		if len(data) < MaxEntry {
			return blob, nil
		}
	}
}

// RemoveBlob removes one blob's chunks.
func (s *Store) RemoveBlob(ctx context.Context, blob Blob) error {
	for _, chunk := range blob {
		if chunk.Rev == 0 {
			continue
		}
		if err := s.Files.Remove(ctx, chunk.Rev); err != nil {
			return err
		}
	}
	return nil
}

// OpenBlob returns a reader that holds one chunk at a time, fetched under ctx. One goroutine may use it.
func (s *Store) OpenBlob(ctx context.Context, blob Blob) *io.SectionReader {
	r := &blobReader{ctx: ctx, files: s.Files, blob: blob, held: -1}
	var size int64
	for _, chunk := range blob {
		size += chunk.Size
		r.ends = append(r.ends, size)
	}
	return io.NewSectionReader(r, 0, size)
}

// ReadBlob returns all of a blob.
func (s *Store) ReadBlob(ctx context.Context, blob Blob) ([]byte, error) {
	data := make([]byte, blob.Size())
	_, err := io.ReadFull(s.OpenBlob(ctx, blob), data)
	return data, err
}

type blobReader struct {
	ctx   context.Context
	files *Table
	blob  Blob
	ends  []int64 // the offset after each chunk
	held  int     // the chunk that data holds
	data  []byte
}

func (r *blobReader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		i, _ := slices.BinarySearch(r.ends, at+1)
		if i == len(r.ends) {
			return n, io.EOF
		}
		if err := r.hold(i); err != nil {
			return n, err
		}
		n += copy(p[n:], r.data[at-(r.ends[i]-r.blob[i].Size):])
	}
	return n, nil
}

func (r *blobReader) hold(i int) error {
	if r.held == i {
		return nil
	}
	chunk := r.blob[i]
	data := chunk.Inline
	if chunk.Rev != 0 {
		entry, err := r.files.At(r.ctx, chunk.Rev)
		if err != nil {
			return fmt.Errorf("reading a stored file: %w", err)
		}
		data = entry.Data
	}
	if int64(len(data)) != chunk.Size {
		return errors.New("a stored file is damaged")
	}
	r.held, r.data = i, data
	return nil
}
