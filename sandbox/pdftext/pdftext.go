// Package pdftext reads the text of a PDF. It does not draw one, and reads no text out of pictures.
//
// The work is done by PDFium as WebAssembly, which is compiled when first needed and is given no files, no network
// and a bounded memory, so that a hostile PDF can do no more than fail.
package pdftext

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// Limits bound the reading of one PDF.
type Limits struct {
	Text int           // bytes, after which the later pages are left out
	Time time.Duration // after which the reading fails
}

const (
	memoryPages = 512 << 20 / (64 << 10)
	readers     = 2 // at once
)

var (
	errBroken   = errors.New("the PDF is damaged, so its text cannot be read")
	errPassword = errors.New("the PDF is locked with a password, so its text cannot be read")
)

var pool = sync.OnceValues(func() (pdfium.Pool, error) {
	defer debug.FreeOSMemory() // compiling leaves some 300 MB of garbage, which an idle service would hold for minutes
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal: readers,
		FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(memoryPages).WithCloseOnContextDone(true),
	})
})

// Read returns the text of each page, and how many pages there are, which is more if the text is over its limit.
// It returns as soon as ctx ends.
func Read(ctx context.Context, file io.ReadSeeker, size int64, limits Limits) (pages []string, count int, err error) {
	type result struct {
		pages []string
		count int
		err   error
	}
	done := make(chan result, 1)
	go func() {
		pages, count, err := read(ctx, file, size, limits)
		done <- result{pages, count, err}
	}()
	select {
	case r := <-done:
		return r.pages, r.count, r.err
	case <-ctx.Done():
		return nil, 0, context.Cause(ctx)
	}
}

func read(ctx context.Context, file io.ReadSeeker, size int64, limits Limits) ([]string, int, error) {
	instances, err := pool()
	if err != nil {
		return nil, 0, fmt.Errorf("starting the PDF reader: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limits.Time, fmt.Errorf("the PDF could not be read within %s", limits.Time))
	defer cancel()
	instance, err := instances.GetInstanceWithContext(ctx)
	if err != nil {
		return nil, 0, errors.Join(context.Cause(ctx), err)
	}
	spare := context.AfterFunc(ctx, func() { _ = instance.Kill() })
	pages, count, err := pagesOf(instance, file, size, limits.Text)
	if !spare() {
		return nil, 0, context.Cause(ctx)
	}
	_ = instance.Close() // it is not used again, however that goes
	switch {
	case errors.Is(err, pdfiumerrors.ErrPassword):
		return nil, 0, errPassword
	case err != nil:
		return nil, 0, errBroken
	}
	return pages, count, nil
}

// lineEnds also mends the mark that PDFium leaves for a hyphen at the end of a line.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\x02", "", "\ufffe", "")

func pagesOf(instance pdfium.Pdfium, file io.ReadSeeker, size int64, maxText int) (pages []string, count int, err error) {
	opened, err := instance.OpenDocument(&requests.OpenDocument{FileReader: file, FileReaderSize: size})
	if err != nil {
		return nil, 0, err
	}
	counted, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return nil, 0, err
	}
	for i, total := 0, 0; i < counted.PageCount && total < maxText; i++ {
		page, err := instance.GetPageText(&requests.GetPageText{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}}})
		if err != nil {
			return nil, 0, err
		}
		pages = append(pages, strings.TrimSpace(lineEnds.Replace(page.Text)))
		total += len(page.Text)
	}
	return pages, counted.PageCount, nil
}
