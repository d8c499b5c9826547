package catalogue_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools/toolstest"
	"porthole/sandbox/pdftext"
	"porthole/sandbox/sandboxtest"
)

var teal = color.RGBA{0, 128, 128, 255}

// solidPNG returns a teal picture.
func solidPNG(width, height int) []byte {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Rect, image.NewUniform(teal), image.Point{}, draw.Src)
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, picture) // writing to memory cannot fail
	return encoded.Bytes()
}

// pictureOf makes a call, and returns what it said and its first picture.
func pictureOf(t *testing.T, s *toolstest.Session, tool string, args toolstest.Args) (string, image.Image) {
	t.Helper()
	result, err := s.Try(tool, args)
	require.NoError(t, err)
	require.NotEmpty(t, result.Images, result.String())
	return result.String(), decoded(t, result.Images[0].Data)
}

func decoded(t *testing.T, encoded []byte) image.Image {
	t.Helper()
	picture, _, err := image.Decode(bytes.NewReader(encoded))
	require.NoError(t, err)
	return picture
}

func colourAt(picture image.Image, x, y int) color.RGBA {
	return color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA)
}

func TestImageAndPDF(t *testing.T) {
	s, _ := openSite(t, sandboxtest.Pages{
		"/": `<img id="near" src="/dot.png" width="10"><img id="far" src="{{other}}/dot.png" width="10"><img id="gone" src="/gone.png" alt="Gone">
			<div style="width:30px;height:20px;background:teal"></div><p style="break-before:page">Second sheet</p>`,
		"/dot.png": serveText("image/png", string(solidPNG(80, 60))),
	})
	for target, size := range map[string]image.Point{"#near": {80, 60}, "#far": {80, 60}, "div": {30, 20}} {
		_, picture := pictureOf(t, s, "browser-image", toolstest.Args{"target": target})
		assert.Equal(t, size, picture.Bounds().Size(), target)
		assert.Equal(t, teal, colourAt(picture, 5, 5), target)
	}
	assert.Contains(t, s.Do("browser-image", toolstest.Args{"ref": "#near", "format": "jpg", "name": "dot"}), `"dot.jpeg"`)
	assert.Equal(t, "image/jpeg", http.DetectContentType(s.Files.Get("dot.jpeg")))
	assert.Contains(t, s.Fail("browser-image", toolstest.Args{"target": "#gone"}), "did not load")

	assert.Contains(t, s.Do("browser-pdf", toolstest.Args{"format": "a4", "landscape": true, "margin": "20mm", "footer": "Draft"}), `2 pages to "page.pdf"`)
	assert.Regexp(t, `/MediaBox \[0 0 84\d\.?\d* 59\d`, string(s.Files.Get("page.pdf")))
	assert.Contains(t, s.Do("browser-pdf", toolstest.Args{"pageRanges": "2", "margin": toolstest.Args{"top": 1}}), "1 page ")
	assert.Contains(t, s.Fail("browser-pdf", toolstest.Args{"width": "wide"}), `such as "10mm"`)
}

func TestOverlaysAndVision(t *testing.T) {
	s, _ := openSite(t, sandboxtest.Pages{"/": `<body style="margin:0"><button onclick="document.title = 'Pressed'" style="all:unset; display:block;
		width:100px; height:50px; margin:40px; padding:10px; border:5px solid red; border-radius:8px">Go</button>`})
	outline, white := s.Page(), color.RGBA{255, 255, 255, 255}

	said, picture := pictureOf(t, s, "browser-layout", toolstest.Args{"target": "button", "guides": true})
	assert.Contains(t, said, "content box: x=55 y=55 width=100 height=50")
	assert.Contains(t, said, "margin: top=40 right=40 bottom=40 left=40; box x=0 y=0 width=210 height=160")
	assert.NotEqual(t, white, colourAt(picture, 20, 20), "the margin is tinted")

	said, picture = pictureOf(t, s, "browser-highlight", toolstest.Args{"target": "button", "color": "teal"})
	assert.Contains(t, said, "size: 130x80\nto the viewport: top=40 right=1110 bottom=680 left=40\ncorner radius: 8px")
	assert.Equal(t, white, colourAt(picture, 20, 20), "one drawing replaces another")
	assert.Equal(t, teal, colourAt(picture, 70, 39))
	assert.Equal(t, outline, s.Page())
	s.Do("browser-interact", toolstest.Args{"action": "click", "target": "button"})
	assert.Equal(t, "Pressed", s.Eval("document.title"))
	s.Do("browser-highlight", toolstest.Args{"action": "clear"})
	assert.Equal(t, white, colourAt(decoded(t, s.Picture()), 70, 39))

	border := func(kind string) color.RGBA {
		s.Do("browser-vision", toolstest.Args{"type": kind})
		return colourAt(decoded(t, s.Picture()), 70, 42)
	}
	red := color.RGBA{255, 0, 0, 255}
	for _, kind := range []string{"blurred vision", "low-contrast", "deuteranopia", "protanopia", "tritanopia"} {
		assert.NotEqual(t, red, border(kind), kind)
	}
	grey := border("achromatopsia")
	assert.Equal(t, grey.R, grey.G)
	assert.Equal(t, red, border("none"))
}

func TestPinchAndAnimation(t *testing.T) {
	s, site := openSite(t, sandboxtest.Pages{"/": `<style>@keyframes fade { to { opacity: 0 } }</style><p style="animation: fade 1000s">Fading</p>`})
	assert.Regexp(t, `"fade" running.* on .*"Fading" @e\d+`, s.Do("browser-animation", nil))
	// pace is how far the animation moves for each millisecond, over some frames.
	pace := func() float64 {
		moved, err := strconv.ParseFloat(s.Eval(`(async () => {
			const now = () => new Promise(drawn => requestAnimationFrame(() => drawn([document.getAnimations()[0].currentTime, performance.now()])));
			await now();
			const [from, began] = await now();
			await new Promise(later => setTimeout(later, 100));
			const [to, ended] = await now();
			return (to - from) / (ended - began);
		})()`), 64)
		require.NoError(t, err)
		return moved
	}
	s.Do("browser-animation", toolstest.Args{"action": "pause"})
	assert.Zero(t, pace())
	s.Open(site.URL + "/?again")
	assert.Zero(t, pace(), "in a later document too")
	s.Do("browser-animation", toolstest.Args{"action": "resume"})
	assert.Positive(t, pace())
	s.Do("browser-animation", toolstest.Args{"rate": 100})
	assert.Greater(t, pace(), 5.0)

	assert.Contains(t, s.Do("browser-pinch", toolstest.Args{"scale": 2, "x": 300, "y": 200}), "zoom was 1 and is")
	assert.Equal(t, "2", s.Eval("Math.round(visualViewport.scale)"))
	s.Do("browser-pinch", toolstest.Args{"scale": 0.4})
	assert.Equal(t, "1", s.Eval("Math.round(visualViewport.scale)"))
	assert.Contains(t, s.Fail("browser-pinch", toolstest.Args{"scale": 2, "x": 5000}), "outside the viewport")
}

func TestAPDFHoldsNoSecretThatItsPageShows(t *testing.T) {
	s, _ := openSite(t, sandboxtest.Pages{"/": `<p>Key ` + hiddenValue + `, again ` + hiddenValue + `</p><input size=40 value=` + hiddenValue + `>
		<title>` + hiddenValue + `</title><a href="/?key=` + hiddenValue + `">Link</a>`}, withHiddenValue)
	s.Do("browser-pdf", nil)
	printed := s.Files.Get("page.pdf")
	assert.False(t, bytes.Contains(printed, []byte("hunter2")), "as its title, or in a link")
	pages, _, err := pdftext.Read(t.Context(), bytes.NewReader(printed), int64(len(printed)), pdftext.Limits{Text: 1 << 20, Time: time.Minute})
	require.NoError(t, err)
	assert.Contains(t, pages[0], "again ••••")
	assert.NotContains(t, pages[0], "hunter2")
	assert.Equal(t, "Key "+hiddenValue+", again "+hiddenValue, s.Eval(`document.querySelector("p").textContent`))
}
