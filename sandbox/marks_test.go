package sandbox

import (
	"image"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALabelNeverLiesOnAnotherControl(t *testing.T) {
	var grid []image.Rectangle
	for i := range 9 {
		grid = append(grid, image.Rect(0, 0, 100, 30).Add(image.Pt(i%3*100, i/3*30)))
	}
	picture := image.Rect(0, 0, 800, 600)
	for _, box := range grid {
		place := placeLabel("@e12", box, grid, picture)
		assert.True(t, place.In(picture))
		for _, other := range grid {
			assert.False(t, other != box && place.Overlaps(other), "the label of %v lies on %v", box, other)
		}
	}
}
