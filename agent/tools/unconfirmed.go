package tools

import (
	"slices"

	"porthole/stream"
)

// doubtfulWrite is a write whose request the site had not answered when its call ended.
type doubtfulWrite struct {
	stream.Write
	unanswered func() bool
}

// noteUnanswered follows a call's write until the site answers it.
func (c *Call) noteUnanswered() {
	browser := c.Current()
	if browser == nil {
		return
	}
	if unanswered := browser.TakeUnanswered(); unanswered != nil && c.wrote {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.doubtful = append(c.doubtful, doubtfulWrite{c.intended, unanswered})
	}
}

// TakeUnconfirmed returns the latest write since the last call whose request the site has never answered, or nil.
func (s *Session) TakeUnconfirmed() *stream.Write {
	s.mu.Lock()
	doubtful := s.doubtful
	s.doubtful = nil
	s.mu.Unlock()
	for _, write := range slices.Backward(doubtful) {
		if write.unanswered() {
			return &write.Write
		}
	}
	return nil
}
