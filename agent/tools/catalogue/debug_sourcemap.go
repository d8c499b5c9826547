package catalogue

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sourcemap/sourcemap"

	"porthole/agent/tools"
	"porthole/sandbox"
)

// codePlace is a place in a source file or, if URL is set, in a script as it was served. It counts from 1.
type codePlace struct {
	File   string `json:"file"`
	URL    string `json:"url"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	code   string // the line itself, if it is known
}

func (p codePlace) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// A sourceFinder traces places in a frame's scripts back to the files that people edit.
type sourceFinder struct {
	call    *tools.Call
	frame   *sandbox.Frame
	modules map[string]*module // by address
	scripts []pageSource
}

// A module is a script and its source map, or the reason why they cannot be had.
type module struct {
	code     []byte
	mappings *sourcemap.Consumer
	err      error
}

var (
	mapComment = regexp.MustCompile(`^//# sourceMappingURL=(\S+)`)
	// compiledFrom matches the whole path that a compiler of JSX writes into a development build.
	compiledFrom = regexp.MustCompile(`(?:fileName: |_jsxFileName\w* = )("(?:[^"\\]|\\.)+")`)
)

func (f *sourceFinder) original(ctx context.Context, place codePlace) (codePlace, error) {
	switch {
	case place.URL != "":
		return f.module(ctx, place.URL).trace(place.Line, place.Column-1)
	case place.File == "":
		return place, errors.New("the build does not record where its JSX is written")
	}
	// React 18 has the place from the compiler, which counts the lines that a plugin before it has put on top of the file.
	// The source map knows better, given the spot where that note stands in the script.
	note := regexp.MustCompile(fmt.Sprintf(`lineNumber: %d,\s*columnNumber: %d\b`, place.Line, place.Column))
	if m := f.moduleOf(ctx, place.File); m != nil {
		if at := note.FindIndex(m.code); at != nil {
			before := m.code[:at[0]]
			if traced, err := m.trace(bytes.Count(before, []byte("\n"))+1, at[0]-bytes.LastIndexByte(before, '\n')-1); err == nil {
				traced.File = place.File
				return traced, nil
			}
		}
	}
	return place, nil
}

// moduleOf returns the script that was made from one file, or nil.
func (f *sourceFinder) moduleOf(ctx context.Context, file string) *module {
	if f.scripts == nil {
		_ = runSnippet(ctx, f.frame, "sources", &f.scripts, "scripts") // without them, the compiler's word stands
	}
	for _, script := range slices.Backward(f.scripts) { // a hot update comes after what it replaces
		address, err := url.Parse(script.URL)
		if err == nil && path.Ext(address.Path) != "" && strings.HasSuffix(file, strings.TrimPrefix(address.Path, "/@fs")) {
			return f.module(ctx, script.URL)
		}
	}
	return nil
}

func (f *sourceFinder) module(ctx context.Context, address string) *module {
	if f.modules[address] == nil {
		m := &module{}
		if m.code, m.err = readResource(ctx, f.call, f.frame, address); m.err == nil {
			m.mappings, m.err = f.mappings(ctx, address, m.code)
		}
		f.modules[address] = m
	}
	return f.modules[address]
}

func (f *sourceFinder) mappings(ctx context.Context, address string, code []byte) (*sourcemap.Consumer, error) {
	named := mapComment.FindSubmatch(code[max(bytes.LastIndex(code, []byte("//# sourceMappingURL=")), 0):])
	base, err := url.Parse(address)
	if named == nil || err != nil {
		return nil, fmt.Errorf("%s has no source map", address)
	}
	location, err := base.Parse(string(named[1]))
	if err != nil {
		return nil, err
	}
	written, err := readResource(ctx, f.call, f.frame, location.String())
	if err != nil {
		return nil, fmt.Errorf("its source map cannot be read: %w", err)
	}
	base.RawQuery = ""
	return parseSourceMap(base.String(), written)
}

// parseSourceMap guards against the reader, which trusts the numbers in a map.
func parseSourceMap(address string, written []byte) (_ *sourcemap.Consumer, err error) {
	defer brokenMap(&err)
	return sourcemap.Parse(address, written)
}

func brokenMap(err *error) {
	if recover() != nil {
		*err = errors.New("its source map is broken")
	}
}

// trace takes a line from 1 and a column from 0, as source maps count.
func (m *module) trace(line, column int) (place codePlace, err error) {
	if m.err != nil {
		return place, m.err
	}
	defer brokenMap(&err)
	source, _, line, column, ok := m.mappings.Source(line, column)
	if !ok {
		return place, errors.New("its source map has nothing for that place")
	}
	place = codePlace{File: m.pathOf(source), Line: line, Column: column + 1}
	if lines := strings.Split(m.mappings.SourceContent(source), "\n"); line >= 1 && line <= len(lines) {
		place.code = lines[line-1]
	}
	return place, nil
}

// pathOf returns the whole path of a source of the map if the script tells it, and otherwise one from the server's root.
func (m *module) pathOf(source string) string {
	address, err := url.Parse(source)
	if err != nil || address.Scheme == "" {
		return source
	}
	if whole, ok := strings.CutPrefix(address.Path, "/@fs/"); ok || address.Scheme == "file" {
		return path.Join("/", whole)
	}
	for _, match := range compiledFrom.FindAllSubmatch(m.code, -1) {
		if file, err := strconv.Unquote(string(match[1])); err == nil && path.Base(file) == path.Base(address.Path) {
			return file
		}
	}
	return strings.TrimPrefix(address.Path, "/")
}
