package runs

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"porthole/operator/store"
	"porthole/stream"
)

// told is what readers and a node that ends the run make of some entries.
type told struct {
	story
	events []*stream.Event
}

func (all *told) hear(d draft) {
	if d.step != nil {
		d.Step = store.Inline(d.step)
	}
	if all.add(d.entry); d.Event != nil {
		all.events = append(all.events, d.Event)
	}
}

func TestDraftsThatShareAnEntryTellTheSameStory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h head
		var drafts []draft
		for i, kind := range rapid.SliceOfN(rapid.SampledFrom([]string{"thoughts", "action", "intent", "trace", "file"}), 1, 12).Draw(t, "kinds") {
			name, d := fmt.Sprint(i), draft{entry: entry{Head: h}}
			switch kind {
			case "intent":
				d.Intent = &stream.Write{Description: name}
			case "trace":
				d.step = []byte(name)
			case "file":
				d.Files = []file{{Artifact: stream.Artifact{Name: name}}}
			default:
				d.entry = h.next(ref{}, stream.Event{Type: stream.Type(kind)})
			}
			drafts = append(drafts, d)
		}

		var apart, shared told
		for len(drafts) > 0 {
			merged, count := merge(drafts)
			for _, d := range drafts[:count] {
				apart.hear(d)
			}
			shared.hear(merged)
			assert.Equal(t, apart, shared, "a crash may come after any entry")
			drafts = drafts[count:]
		}
	})
}

func TestAnIntentSharesTheEntryOfTheEventBefore(t *testing.T) {
	_, count := merge([]draft{{entry: entry{Event: &stream.Event{Type: stream.Action}}}, {entry: entry{Intent: &stream.Write{}}}})
	assert.Equal(t, 2, count)
}
