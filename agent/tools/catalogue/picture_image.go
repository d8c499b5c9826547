package catalogue

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/gif" // a format of pages' images
	"image/jpeg"
	"image/png"
	"path"
	"strings"

	xdraw "golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // a format of pages' images

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/sandbox"
)

const (
	// mostPixels bounds a picture that is decoded.
	mostPixels = 32 << 20
	// longestShownSide bounds a picture in a result, in pixels. Its file is whole.
	longestShownSide = 2000
)

// encodingArgs holds the arguments that say how a picture is handed over.
type encodingArgs struct {
	Format  string `json:"format,omitzero" alias:"type" enum:"png,jpeg|jpg" default:"png"`
	Quality int    `json:"quality,omitzero" min:"1" max:"100" default:"80" jsonschema:"of a JPEG"`
	SaveAs  string `json:"save_as,omitzero" alias:"name,filename,file,path" jsonschema:"the file's name"`
}

type imageArgs struct {
	subjectArgs
	encodingArgs
}

func elementImage(ctx context.Context, c *tools.Call, a imageArgs) (tools.Result, error) {
	picture, err := pixelsOf(ctx, c, c.Element)
	if err != nil {
		return tools.Result{}, err
	}
	return showPicture(ctx, c, tools.Say("%s, %s.", c.Element, sizeOf(picture)), "image", picture, a.encodingArgs)
}

// pixelsOf returns the pixels of an image, a canvas or a video's present frame. Where the page may not read them,
// and for any other element, it returns what is drawn in the element's place.
func pixelsOf(ctx context.Context, c *tools.Call, element *sandbox.Element) (*image.NRGBA, error) {
	return readPixels(ctx, c, element, "")
}

// readPixels is pixelsOf for a caller that may know a canvas's kind of context.
func readPixels(ctx context.Context, c *tools.Call, element *sandbox.Element, kind string) (*image.NRGBA, error) {
	var read struct {
		PNG string `json:"png"`
		// Foreign is the address of an image that its page may show but not read.
		Foreign string `json:"foreign"`
		// Plain says that a canvas reads as one colour, as WebGL's does once it has been shown.
		Plain bool `json:"plain"`
	}
	if err := runSnippetOn(ctx, element, "pixels", &read, mostPixels); err != nil {
		return nil, err
	}
	if read.Plain && kind == "" {
		kind, _ = contextKind(ctx, element) // unknown, it is taken at its word
	}
	if read.Plain && strings.HasPrefix(kind, "web") {
		read.PNG = ""
	}
	if address := cmp.Or(read.PNG, read.Foreign); address != "" {
		if encoded, err := readResource(ctx, c, element.Frame, address); err == nil {
			if picture, err := decodePicture(encoded); err == nil {
				return picture, nil
			}
		}
	}
	area, err := element.Expose(ctx)
	if err != nil {
		return nil, err
	}
	return screenPixels(ctx, element.Frame.Tab(), &area)
}

// screenPixels returns a part of the page, or with nil the viewport.
func screenPixels(ctx context.Context, tab *sandbox.Tab, area *sandbox.Box) (*image.NRGBA, error) {
	encoded, err := tab.Screenshot(ctx, sandbox.ScreenshotOptions{PNG: true, Area: area})
	if err != nil {
		return nil, err
	}
	return decodePicture(encoded)
}

func decodePicture(encoded []byte) (*image.NRGBA, error) {
	size, _, err := image.DecodeConfig(bytes.NewReader(encoded))
	if err != nil {
		return nil, errors.New("it is not a PNG, JPEG, GIF or WebP picture")
	}
	if size.Width*size.Height > mostPixels {
		return nil, fmt.Errorf("at %dx%d it has over %d million pixels", size.Width, size.Height, mostPixels>>20)
	}
	decoded, _, err := image.Decode(bytes.NewReader(encoded))
	if picture, ok := decoded.(*image.NRGBA); ok || err != nil {
		return picture, err
	}
	if opaque, ok := decoded.(*image.RGBA); ok && opaque.Opaque() {
		return (*image.NRGBA)(opaque), nil
	}
	picture := image.NewNRGBA(image.Rect(0, 0, size.Width, size.Height))
	draw.Draw(picture, picture.Rect, decoded, image.Point{}, draw.Src)
	return picture, nil
}

func sizeOf(picture image.Image) string {
	return fmt.Sprintf("%dx%d pixels", picture.Bounds().Dx(), picture.Bounds().Dy())
}

// shrink returns a picture that fits within a size, in the same shape.
func shrink(picture image.Image, width, height int) image.Image {
	size := picture.Bounds().Size()
	scale := min(float64(width)/float64(size.X), float64(height)/float64(size.Y))
	if scale >= 1 {
		return picture
	}
	small := image.NewRGBA(image.Rect(0, 0, max(int(float64(size.X)*scale+0.5), 1), max(int(float64(size.Y)*scale+0.5), 1)))
	xdraw.ApproxBiLinear.Scale(small, small.Rect, picture, picture.Bounds(), draw.Src, nil)
	return small
}

func (e encodingArgs) encode(picture image.Image) (model.Image, error) {
	var encoded bytes.Buffer
	if e.Format != "jpeg" {
		err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, picture)
		return model.Image{MediaType: "image/png", Data: encoded.Bytes()}, err
	}
	onWhite := image.NewRGBA(picture.Bounds()) // JPEG has no transparency
	draw.Draw(onWhite, onWhite.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(onWhite, onWhite.Rect, picture, picture.Bounds().Min, draw.Over)
	err := jpeg.Encode(&encoded, onWhite, &jpeg.Options{Quality: e.Quality})
	return model.Image{MediaType: "image/jpeg", Data: encoded.Bytes()}, err
}

// showPicture adds a picture to a result, and keeps it under a name unless the arguments have one.
func showPicture(ctx context.Context, c *tools.Call, result tools.Result, name string, picture image.Image, e encodingArgs) (tools.Result, error) {
	whole, err := e.encode(picture)
	if err != nil {
		return tools.Result{}, err
	}
	result = withPicture(ctx, c, result, cmp.Or(e.SaveAs, name), whole)
	if small := shrink(picture, longestShownSide, longestShownSide); small != picture {
		result.Images[0], err = e.encode(small)
	}
	return result, err
}

// withPicture is showPicture for one that is encoded already. The result has it even if it cannot be kept.
func withPicture(ctx context.Context, c *tools.Call, result tools.Result, name string, picture model.Image) tools.Result {
	result.Images = []model.Image{picture}
	if c.Files == nil {
		return result
	}
	if kept, err := c.KeepFile(ctx, withExtension(name, path.Base(picture.MediaType)), picture.MediaType, picture.Data); err != nil {
		result.Text += " The picture could not be kept: " + err.Error()
	} else {
		result.Text += fmt.Sprintf(" The picture is kept as %q.", kept)
	}
	return result
}

// withExtension gives a name that has no extension one.
func withExtension(name, extension string) string {
	if path.Ext(name) != "" {
		return name
	}
	return name + "." + extension
}
