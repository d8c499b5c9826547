package tools_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
)

var teal = color.RGBA{0, 128, 128, 255}

// solidPNG returns a teal picture.
func solidPNG(width, height int) []byte {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Rect, image.NewUniform(teal), image.Point{}, draw.Src)
	var encoded bytes.Buffer
	png.Encode(&encoded, picture)
	return encoded.Bytes()
}
