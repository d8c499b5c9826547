package video

import (
	"bytes"
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type memory struct{ bytes.Buffer }

func (m *memory) ReadAt(p []byte, at int64) (int, error) {
	return bytes.NewReader(m.Bytes()).ReadAt(p, at)
}

// chromiumClip is 1.7 seconds of a still page, as Chromium recorded it.
func chromiumClip(t require.TestingT) []byte {
	clip, err := os.ReadFile("testdata/clip.mp4")
	require.NoError(t, err)
	return clip
}

func TestClipsFollowOneAnotherWithNoGap(t *testing.T) {
	reel := NewReel(&memory{})
	require.NoError(t, reel.Append(chromiumClip(t), 3*time.Second))
	require.NoError(t, reel.Append(chromiumClip(t)[:36], 4*time.Second), "a tab that closed leaves only a beginning")
	require.NoError(t, reel.Append(chromiumClip(t), 10*time.Second))
	other := chromiumClip(t)
	find(other, "moov", "trak", "tkhd")[atTrackSize]++
	require.ErrorIs(t, reel.Append(other, 12*time.Second), ErrOtherSize)
	copy(find(other, "moov", "trak", "tkhd")[atTrackSize:], []byte{0, 16, 0, 0, 0, 16, 0, 0})
	require.NoError(t, reel.Append(other, 12*time.Second), "a placeholder is left out")

	joined, err := io.ReadAll(reel.Video())
	require.NoError(t, err)
	var starts []uint64
	for kind, box := range boxes(joined) {
		if kind == "moof" {
			starts = append(starts, big.Uint64(find(box, "moof", "traf", "tfdt")[atDecodeTime:]))
		}
	}
	assert.Equal(t, []uint64{0, 3 * 5000}, starts)
	assert.EqualValues(t, 10_000, big.Uint64(find(joined, "moov", "mvhd")[atDuration:]))
}

func TestADamagedClipNeverSpoilsTheReel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clip := chromiumClip(t)
		for at, value := range rapid.MapOf(rapid.IntRange(0, 900), rapid.Byte()).Draw(t, "damage") {
			clip[at] = value
		}
		reel := NewReel(&memory{})
		if err := reel.Append(clip[:rapid.IntRange(0, len(clip)).Draw(t, "length")], time.Second); err != nil || reel.Size() == 0 {
			require.NoError(t, reel.Append(chromiumClip(t), time.Second))
		}
		_, err := io.Copy(io.Discard, reel.Video())
		require.NoError(t, err)
	})
}
