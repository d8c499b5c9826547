package catalogue

import "testing"

// LowerMaxRecordBytes is for a test that is not parallel.
func LowerMaxRecordBytes(t *testing.T, limit int) {
	usual := maxRecordBytes
	maxRecordBytes = limit
	t.Cleanup(func() { maxRecordBytes = usual })
}
