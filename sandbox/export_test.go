package sandbox

// RecordAfter starts filming in a browser that was opened without, as if so many bytes had been filmed.
func (b *Browser) RecordAfter(bytes int64) { b.record(bytes) }
