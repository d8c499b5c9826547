package catalogue

import (
	"testing"

	"porthole/sandbox/pdftext"
)

// LowerMaxRecordBytes is for a test that is not parallel.
func LowerMaxRecordBytes(t *testing.T, limit int) {
	usual := maxRecordBytes
	maxRecordBytes = limit
	t.Cleanup(func() { maxRecordBytes = usual })
}

// LowerPDFLimits is for the one test that extracts a PDF.
func LowerPDFLimits(t *testing.T, limits pdftext.Limits) {
	usual := pdfLimits
	pdfLimits = limits
	t.Cleanup(func() { pdfLimits = usual })
}
