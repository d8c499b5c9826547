// Package video joins the clips that Chromium records into one video.
//
// It rewrites only the times in their boxes (ISO/IEC 14496-12), and takes only what Chromium writes: fragmented MP4 of one
// track, with 64-bit times and a duration for each sample. It decodes no picture.
package video

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"time"
)

var (
	// ErrOtherSize says that a clip's pictures are not the size of the reel's, so that it needs a reel of its own.
	ErrOtherSize = errors.New("the clip has another size")
	errFormat    = errors.New("the browser wrote a kind of MP4 that is not known here")
)

// Where fields are, counted from the start of a box's body, in version 1 of each box.
const (
	atTimescale     = 20 // mvhd, mdhd
	atDuration      = 24 // mvhd, mdhd
	atTrackDuration = 28 // tkhd
	atTrackSize     = 88 // tkhd
	atSequence      = 4  // mfhd
	atDecodeTime    = 4  // tfdt
)

var big = binary.BigEndian

// Storage holds a reel's fragments. An empty file will do.
type Storage interface {
	io.Writer
	io.ReaderAt
}

// Reel is a video that grows clip by clip.
type Reel struct {
	storage   Storage
	head      head
	size      int64
	fragments uint32
	ticks     uint64 // its length, in the track's timescale
}

// head is a clip's ftyp and moov boxes, with views of those that hold times.
type head struct{ whole, movie, track, media []byte }

// NewReel returns an empty reel.
func NewReel(storage Storage) *Reel { return &Reel{storage: storage} }

// Size is how many bytes of pictures the reel holds.
func (r *Reel) Size() int64 { return r.size }

// Append adds a clip, which it changes. The clip's last picture stays until the reel has the given length, so the reel
// keeps time with the clock across gaps between clips. A clip with no picture adds nothing.
func (r *Reel) Append(clip []byte, length time.Duration) error {
	var moofs [][]byte
	var start, end, at int
	for kind, box := range boxes(clip) {
		if kind == "moof" {
			if moofs = append(moofs, box[headerSize:]); len(moofs) == 1 {
				start = at
			}
		}
		if at += len(box); kind == "mdat" {
			end = at
		}
	}
	if len(moofs) == 0 || end < start || isPlaceholder(clip) {
		return nil
	}
	if err := r.takeHead(clip[:start]); err != nil {
		return err
	}
	ticks := r.ticks
	var last []byte
	for i, moof := range moofs {
		sequence, decodeTime := find(moof, "mfhd"), find(moof, "traf", "tfdt")
		durations := sampleDurations(find(moof, "traf", "trun"))
		if len(sequence) < atSequence+4 || !isVersion1(decodeTime, atDecodeTime+8) || len(durations) == 0 {
			return errFormat
		}
		big.PutUint32(sequence[atSequence:], r.fragments+uint32(i)+1)
		big.PutUint64(decodeTime[atDecodeTime:], ticks)
		for _, last = range durations {
			ticks += uint64(big.Uint32(last))
		}
	}
	ticks -= uint64(big.Uint32(last))
	wanted := uint64(length.Seconds() * float64(big.Uint32(r.head.media[atTimescale:])))
	until := max(wanted, ticks+1)
	big.PutUint32(last, uint32(until-ticks))

	if _, err := r.storage.Write(clip[start:end]); err != nil {
		return err
	}
	r.size, r.fragments, r.ticks = r.size+int64(end-start), r.fragments+uint32(len(moofs)), until
	return nil
}

// isPlaceholder recognises the black 16×16 clip that Chromium gives if it is stopped before its first picture.
func isPlaceholder(clip []byte) bool {
	return bytes.HasSuffix(find(clip, "moov", "trak", "tkhd"), []byte{0, 16, 0, 0, 0, 16, 0, 0})
}

// takeHead keeps the first clip's head, and checks that a later one fits it.
func (r *Reel) takeHead(data []byte) error {
	data = bytes.Clone(data)
	h := head{data, find(data, "moov", "mvhd"), find(data, "moov", "trak", "tkhd"), find(data, "moov", "trak", "mdia", "mdhd")}
	switch {
	case !isVersion1(h.movie, atDuration+8) || !isVersion1(h.track, atTrackSize+8) || !isVersion1(h.media, atDuration+8),
		big.Uint32(h.media[atTimescale:]) == 0:
		return errFormat
	case r.size == 0:
		r.head = h
	case !bytes.Equal(h.track[atTrackSize:], r.head.track[atTrackSize:]):
		return ErrOtherSize
	}
	return nil
}

// Video returns the whole MP4 of a reel that is not empty. It can be read until the next Append.
func (r *Reel) Video() io.Reader {
	h := r.head
	inMovie := r.ticks * uint64(big.Uint32(h.movie[atTimescale:])) / uint64(big.Uint32(h.media[atTimescale:]))
	big.PutUint64(h.movie[atDuration:], inMovie)
	big.PutUint64(h.track[atTrackDuration:], inMovie)
	big.PutUint64(h.media[atDuration:], r.ticks)
	return io.MultiReader(bytes.NewReader(h.whole), io.NewSectionReader(r.storage, 0, r.size))
}
