package agent

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"porthole/sandbox"
	"porthole/sandbox/outline"
)

func TestWaitingIsNotWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c clock
		began := time.Now()
		ctx, stop := c.after(t.Context(), time.Minute, errTime)
		defer stop()

		<-time.After(40 * time.Second)
		resume := Waiting(ctx)
		<-time.After(time.Hour)
		require.NoError(t, ctx.Err())
		resume()
		resume()

		<-ctx.Done()
		assert.Equal(t, time.Hour+time.Minute, time.Since(began))
		assert.Equal(t, errTime, context.Cause(ctx))
	})
}

func TestARecapKeepsWhatTwoPagesBothSay(t *testing.T) {
	c := recap{parts: []string{"A step."}}
	for _, page := range []string{"Shop;All goods", "Shop;Kettle;In stock", "Shop;Lamp;In stock"} {
		view := sandbox.View{URL: page}
		for words := range strings.SplitSeq(page, ";") {
			view.Lines = append(view.Lines, outline.Line{Kind: outline.Text, Text: words})
		}
		c.addPage(&view)
	}
	assert.Contains(t, c.parts[3], "Lamp\nIn stock")
	assert.NotContains(t, c.parts[3], "Shop")
}

func TestAShrunkHistoryFitsItsRoom(t *testing.T) {
	lines := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(rapid.StringN(1, 20, -1).Draw(t, "words"), rapid.IntRange(1, 100).Draw(t, "times"))
	}), 0, 30)
	rapid.Check(t, func(t *rapid.T) {
		h := History{
			briefs: []string{"The task."},
			notes:  lines.Draw(t, "notes"), writes: lines.Draw(t, "writes"), calls: lines.Draw(t, "calls"), results: lines.Draw(t, "results"),
		}
		room := rapid.IntRange(1000, 20_000).Draw(t, "room")
		h.shrink(room, &sandbox.View{Whole: true, Text: strings.Join(lines.Draw(t, "page"), "\n")}, nil)

		require.Len(t, h.messages, 1)
		require.True(t, strings.HasPrefix(h.messages[0].Text, "The task."))
		require.True(t, strings.HasSuffix(h.messages[0].Text, "</page>"))
		require.LessOrEqual(t, h.tokens, room)
	})
}

func TestASchemaOfAnyDraftCanBeMet(t *testing.T) {
	for _, draft := range []string{
		"http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-07/schema", "http://json-schema.org/schema#",
		"https://json-schema.org/draft/2019-09/schema", "https://json-schema.org/draft/2020-12/schema#",
	} {
		schema, err := NewOutputSchema(fmt.Appendf(nil, `{"$schema": %q, "properties": {"n": {"$ref": "#/definitions/n"}}, "definitions": {"n": {"type": "integer"}}}`, draft))
		require.NoError(t, err, draft)
		assert.NoError(t, schema.validate([]byte(`{"n": 1}`)), draft)
		assert.Error(t, schema.validate([]byte(`{"n": "one"}`)), draft)
	}
	_, err := NewOutputSchema([]byte(`"name and price"`))
	assert.EqualError(t, err, "not a JSON Schema: a schema cannot be a JSON string")
}
