package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"porthole/operator/artifact"
	"porthole/operator/request"
	"porthole/sandbox"
	"porthole/stream"
)

// What one client's files may come to. Older ones give way.
const (
	maxFiles     = 200
	maxFileBytes = sandbox.MaxDownloadBytes
	// maxResource is the largest that is sent within a message. Any can be fetched by its link.
	maxResource = 16 << 20
)

const resourcePrefix = "porthole://files/"

// files are those that a client's tools and pages have made.
type files struct {
	mu     sync.Mutex
	all    []file
	taken  artifact.Names // names are not used again, so that a link never opens another file
	untold []stream.Artifact
}

// A file's bytes are in a temporary file that has no name, so that not even a killed process leaves it behind.
type file struct {
	stream.Artifact
	body *os.File
}

func (f *files) Keep(_ context.Context, given sandbox.File) (string, error) {
	if given.Private {
		return "", errors.New("a tab that is switched off keeps no downloads in an MCP client's browser")
	}
	body, err := os.CreateTemp("", "porthole-file")
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	size, err := io.Copy(io.MultiWriter(body, digest), io.LimitReader(given.Body, maxFileBytes+1))
	if size > maxFileBytes {
		err = fmt.Errorf("a file may hold at most %d MiB", maxFileBytes>>20)
	}
	if err = errors.Join(err, os.Remove(body.Name())); err != nil {
		return "", errors.Join(err, body.Close())
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	if f.taken == nil {
		f.taken = artifact.Names{}
	}
	kept := stream.Artifact{
		Name: f.taken.Choose(given.Name, given.Kind), Kind: given.Kind, ContentType: given.ContentType, Size: size, SHA256: hex.EncodeToString(digest.Sum(nil)),
	}
	f.all, f.untold = append(f.all, file{kept, body}), append(f.untold, kept)
	var total int64
	for i, older := range slices.Backward(f.all) {
		if total += older.Size; total > maxFileBytes || len(f.all)-i > maxFiles {
			f.drop(i + 1)
			break
		}
	}
	return kept.Name, nil
}

// drop removes the oldest files. It needs mu.
func (f *files) drop(count int) {
	for _, old := range f.all[:count] {
		old.body.Close()
	}
	f.all = slices.Delete(f.all, 0, count)
	f.untold = f.untold[max(0, len(f.untold)-len(f.all)):]
}

func (f *files) clear() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.drop(len(f.all))
}

func (f *files) find(name string) (artifact.File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, kept := range f.all {
		if kept.Name == name {
			return artifact.File{Artifact: kept.Artifact, Body: io.NewSectionReader(kept.body, 0, kept.Size)}, nil
		}
	}
	return artifact.File{}, fs.ErrNotExist
}

func (f *files) Open(_ context.Context, name string) (io.ReadCloser, error) {
	found, err := f.find(name)
	return io.NopCloser(found.Body), err
}

func (f *files) List(context.Context) (list []stream.Artifact, _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, kept := range f.all {
		list = append(list, kept.Artifact)
	}
	return list, nil
}

// File opens one of a client's files.
func (s *Service) File(tenant, clientID, name string) (artifact.File, error) {
	if c := s.find(tenant, func(c *client) bool { return c.id == clientID }); c != nil {
		if found, err := c.files.find(name); err == nil {
			return found, nil
		}
	}
	return artifact.File{}, request.NotFound("there is no such file; an MCP client's files go when it leaves")
}

// announceFiles tells of the files that are new since the last reply, and returns them as links to resources.
func (c *client) announceFiles(r *reply) (links []sdk.Content) {
	const firstWithLinks = "2025-06-18" // an older client refuses a reply that holds one
	c.files.mu.Lock()
	untold := c.files.untold
	c.files.untold = nil
	c.files.mu.Unlock()
	for _, file := range untold {
		r.say(fileSentence(file, c.service.config.FileLink(c.Caller, c.id, file.Name)))
		if len(r.images) == 0 && c.peer.InitializeParams().ProtocolVersion >= firstWithLinks {
			links = append(links, &sdk.ResourceLink{URI: resourceOf(file), Name: file.Name, MIMEType: file.ContentType, Size: &file.Size})
		}
	}
	return links
}

func fileSentence(file stream.Artifact, link string) string {
	return fmt.Sprintf("The file %q (%d bytes) can be fetched from %s", file.Name, file.Size, link)
}

func resourceOf(file stream.Artifact) string { return resourcePrefix + url.PathEscape(file.Name) }

func (c *client) listFiles(ctx context.Context) (sdk.Result, error) {
	ctx, done, err := c.admit(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	list, err := c.files.List(ctx)
	result := &sdk.ListResourcesResult{Cacheable: uncached, Resources: []*sdk.Resource{}}
	for _, file := range list {
		result.Resources = append(result.Resources, &sdk.Resource{URI: resourceOf(file), Name: file.Name, MIMEType: file.ContentType, Size: file.Size})
	}
	return result, err
}

func (c *client) readFile(ctx context.Context, uri string) (sdk.Result, error) {
	_, done, err := c.admit(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	name, _ := url.PathUnescape(strings.TrimPrefix(uri, resourcePrefix))
	found, err := c.files.find(name)
	switch {
	case err != nil:
		return nil, sdk.ResourceNotFoundError(uri)
	case found.Size > maxResource:
		return nil, fmt.Errorf("a file of over %d MiB is not sent in a message: fetch it from %s", maxResource>>20, c.service.config.FileLink(c.Caller, c.id, name))
	}
	contents := &sdk.ResourceContents{URI: uri, MIMEType: found.ContentType}
	if contents.Blob, err = io.ReadAll(found.Body); err != nil {
		return nil, err
	}
	if len(contents.Blob) > 0 && utf8.Valid(contents.Blob) {
		contents.Text, contents.Blob = string(contents.Blob), nil
	}
	return &sdk.ReadResourceResult{Cacheable: uncached, Contents: []*sdk.ResourceContents{contents}}, nil
}
