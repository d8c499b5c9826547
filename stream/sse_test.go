package stream_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"porthole/stream"
)

// awkward draws text made of the pieces that escaping could get wrong.
var awkward = rapid.Custom(func(t *rapid.T) string {
	pieces := []string{"done", "d", "one", "do", "ne", `\`, `\u`, `\u000d`, "\r", "\n", "\x1d", "\u2028", `"`, "é", "😀", "<"}
	return strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
})

func TestOnlyTheLastMessageHoldsDone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := awkward.Draw(t, "words")
		arguments, _ := json.Marshal(map[string]string{words: words})
		line := stream.Marshal(stream.Event{Type: stream.Action, Thoughts: words, Call: &stream.Call{Arguments: arguments}})
		require.NotContains(t, string(line), "done")
		require.False(t, bytes.ContainsAny(line, "\r\n"))

		var read stream.Event
		require.NoError(t, json.Unmarshal(line, &read))
		require.Equal(t, words, read.Thoughts)
		require.JSONEq(t, string(arguments), string(read.Arguments))
	})
}

func TestFrame(t *testing.T) {
	event := stream.Event{Type: stream.Thoughts, RunID: "r1", Seq: 2, Time: time.Unix(0, 0).UTC(), Step: 1, Thoughts: "Well done & more"}
	assert.Equal(t, "id: r1:2\n"+
		`data: {"type":"thoughts","run_id":"r1","seq":2,"time":"1970-01-01T00:00:00Z","step":1,"thoughts":"Well \u0064one & more"}`+"\n\n",
		string(stream.Frame(event)))
	assert.True(t, bytes.HasPrefix(stream.Frame(stream.Event{Type: stream.Delta}), []byte("data: ")), "a delta has no id")
}

func TestEveryMessageButTheLastIsBounded(t *testing.T) {
	long := strings.Repeat("done\x01😀", 50_000)
	arguments, _ := json.Marshal(map[string]string{"value": long})
	form := make([]stream.Field, 5000)
	form[0] = stream.Field{Name: long, Value: long}
	event := stream.Event{
		Type: stream.StatusChanged, URL: long, Thoughts: long, Errors: long, Title: long,
		Call:     &stream.Call{Tool: long, Arguments: arguments, Result: long},
		Question: &stream.Question{Text: long, Action: &stream.Write{Arguments: arguments, Description: long, Form: form}},
	}
	line := stream.Marshal(event)
	assert.Less(t, len(line), stream.MaxSize)
	assert.True(t, json.Valid(line))
	assert.Equal(t, long, event.Question.Action.Form[0].Value, "the event itself is untouched")

	var done stream.Event
	require.NoError(t, json.Unmarshal(stream.Marshal(stream.Event{Type: stream.Done, Outcome: &stream.Outcome{FinalResult: long}}), &done))
	assert.Equal(t, long, done.FinalResult)
}

func FuzzParseID(f *testing.F) {
	for _, seed := range []string{"r1:2", " r1:0\r\n", "r1", ":3", "r1:-1", "r1:2:3", "r1:99999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, id string) {
		runID, seq, err := stream.ParseID(id)
		if err != nil {
			require.ErrorContains(t, err, "RUN_ID:SEQ")
			return
		}
		againID, againSeq, err := stream.ParseID(stream.Event{RunID: runID, Seq: seq}.ID())
		require.NoError(t, err)
		require.Equal(t, []any{runID, seq}, []any{againID, againSeq})
	})
}
