package video

import (
	"iter"
	"math/bits"
)

// headerSize is that of a box's length and kind.
const headerSize = 8

// boxes yields each box of data, header and all, up to the first that is not whole.
func boxes(data []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for len(data) >= headerSize {
			size := int(big.Uint32(data))
			if size < headerSize || size > len(data) || !yield(string(data[4:headerSize]), data[:size]) {
				return
			}
			data = data[size:]
		}
	}
}

// find returns the body of the first box at a path, or nil.
func find(data []byte, path ...string) []byte {
	if len(path) == 0 {
		return data
	}
	for kind, box := range boxes(data) {
		if kind == path[0] {
			return find(box[headerSize:], path[1:]...)
		}
	}
	return nil
}

func isVersion1(body []byte, leastSize int) bool { return len(body) >= leastSize && body[0] == 1 }

// sampleDurations returns a view of each sample's duration in the body of a trun box, or nil if they have none.
func sampleDurations(trun []byte) (durations [][]byte) {
	// Each of these flags adds four bytes: once ahead of the samples, or to each sample, of which the duration comes first.
	const leadingFields, sampleFields, hasDuration = 0x005, 0xf00, 0x100
	if len(trun) < 8 || big.Uint32(trun)&hasDuration == 0 {
		return nil
	}
	flags, count := big.Uint32(trun), int(big.Uint32(trun[4:]))
	first, stride := 8+4*bits.OnesCount32(flags&leadingFields), 4*bits.OnesCount32(flags&sampleFields)
	if first+count*stride > len(trun) {
		return nil
	}
	for i := range count {
		durations = append(durations, trun[first+i*stride:][:4])
	}
	return durations
}
