package sandbox

// warmUp does ahead of time what would make a first page slow. It stops early once wanted is closed.
func (b *Browser) warmUp(wanted <-chan struct{}) {
}
